// The safeguards that `npm run sim -- --break` removes, each with the scenario that should notice. Where two guard the
// same thing, both go. `search` marks those that show only at some crash point or under some seed.

const edit = (folder) => (file, safeguard, without) => [`${folder}/src/${file}`, safeguard, without];
const [pass, mover, shared] = ['controller', 'mover', 'shared'].map(edit);
const breakage = (name, scenario, ...edits) => ({ name, scenario, edits });
const searched = (...args) => ({ ...breakage(...args), search: true });

const moverIgnoresPins = mover('ops/delete.ts', 'member.unlessPinned && snapshot.pins', 'false');
const moverIgnoresWitnesses = mover('ops/delete.ts', 'if (absent[0])', 'if (false)');
const moverIgnoresOtherWriters = mover('ops/delete.ts', 'history.some(isNews)', 'false');
const mirrorIgnoresLost = mover('ops/sync/mirror-loss.ts', 'if (!first) return undefined;', 'return undefined;');
const nothingIsLost = pass('kinds/repository/scan/reconcile.ts', 'else markLost(draft, record);', 'else writes -= 1;');

export const breakages = [
  breakage(
    'retention ignores pins',
    'a pin by hand',
    pass('model/history/judge.ts', 'pinned: isPinned(snapshot)', 'pinned: false'),
    moverIgnoresPins,
  ),
  breakage('the mover ignores pins', 'a pin by hand', moverIgnoresPins),
  breakage(
    'deleting a schedule erases its history',
    'deleted in the end',
    pass('flows/erase/pending.ts', 'if (!owner) return false;', 'return false;'),
  ),
  breakage(
    'the fence falls before the volume is written',
    'under a sync',
    pass('kinds/restore/rollback/state.ts', "stage !== 'Starting'", "stage !== 'Starting' && stage !== 'Writing'"),
  ),
  breakage(
    'a rollback that broke off puts nothing back',
    'fails halfway',
    pass('kinds/restore/rollback/plan.ts', '!succeeded && mayHaveWritten(draft)', 'false'),
  ),
  breakage('hints are ignored', 'bulk', pass('pass/reader.ts', 'if (!view.shows(change))', 'if (false)')),
  breakage('the breaker never holds', 'bulk', pass('flows/erase/breaker.ts', 'pending.length < threshold', 'true')),
  searched(
    'a slot is named after the clock',
    'deleted in the end',
    pass('kinds/schedule/fire.ts', 'slotName(draft, slot)', 'slotName(draft, draft.round.now)'),
  ),
  breakage(
    'after-hooks are skipped on deletion',
    'policy deleted',
    pass(
      'kinds/snapshot/close.ts',
      'await THAW.pay(draft)',
      'draft.object.metadata.deletionTimestamp ? undefined : await THAW.pay(draft)',
    ),
  ),
  breakage(
    'the first claim to end thaws the app for all',
    'frozen once',
    pass('flows/hooks/thaw.ts', 'awaitMembers(draft) ??', 'draft.remember({ key: "hooksLead" }) ??'),
  ),
  breakage(
    "a Job's name may have 63 characters",
    'the longest names',
    pass('jobs/run/names.ts', 'capJob(wanted)', 'cap(wanted)'),
  ),
  searched(
    'a failed listing reads as no snapshot',
    'rebuilt from git',
    pass('kinds/restore/ask.ts', "answer?.outcome === 'none'", "answer?.outcome !== 'error'"),
  ),
  breakage(
    'a volume is handed over before it is filled',
    'rebuilt from git',
    pass('kinds/restore/handshake.ts', 'if (isEmpty(fill)) return offerVolume(', 'return offerVolume('),
  ),
  breakage(
    'two repositories share a history',
    'a move',
    pass('model/history/records.ts', 'stores.get(repository) ??', "'one' ??"),
    moverIgnoresWitnesses,
  ),
  breakage(
    'a history that nothing writes to is pruned',
    'a dormant history',
    pass('model/history/policy.ts', '!written.has(key)', 'false'),
  ),
  breakage('the mover erases without its witnesses', 'lost between', moverIgnoresWitnesses),
  breakage('records of lost backups go on counting', 'lost manifests', nothingIsLost),
  breakage('a fail-over is not noticed', 'a fail-over', nothingIsLost, moverIgnoresWitnesses),
  breakage(
    'a backup does not notice that the records are out of date',
    'etcd rolled back',
    pass('kinds/snapshot/drift.ts', 'requestScan(draft, repository);', ';'),
  ),
  breakage(
    'a mirror follows its source back in time',
    'storage rolled back',
    mover('ops/sync/mirror-loss.ts', 'if (!newest) return undefined;', 'return undefined;'),
    mirrorIgnoresLost,
  ),
  breakage('a mirror takes over a loss', 'lost manifests', mirrorIgnoresLost),
  breakage(
    'a copy goes with an original that vanished',
    'lost manifests',
    pass('kinds/replication/follow-source.ts', 'isOrphan && isOriginalDeleted(copy)', 'isOrphan'),
  ),
  breakage(
    'a deletionPolicy is not stored with the backup',
    'protection through a rebuild',
    pass('model/history/pins.ts', 'return keepsData(snapshot) && !hasKeepPin(snapshot)', 'return false'),
  ),
  breakage(
    'an exported Snapshot runs again',
    'exported Snapshots',
    pass('kinds/snapshot/earlier-life.ts', '!showsEarlierLife(round, object)', 'true'),
  ),
  breakage(
    "a live cluster's backups are adopted and pruned",
    'two clusters',
    pass('kinds/policy/adoption/plan.ts', 'madeElsewhere(row, installation) || strangers.has(id)', 'false'),
  ),
  breakage('the mover ignores a writer that has come back', 'a cluster that comes back', moverIgnoresOtherWriters),
  breakage(
    'adopted history is never pruned',
    'protection through a rebuild',
    pass('model/history/writers.ts', 'if (!last || !ours ||', 'if (true ||'),
  ),
  breakage('backups are ordered by the clock', "a node's clock", shared('domain/place.ts', 'last >= now', 'false')),
  breakage(
    'a schedule waits for a time that a wrong clock set',
    "the pass's clock",
    pass('kinds/schedule/plan.ts', '  rewind,\n', ''),
  ),
  breakage(
    'empty backups age out the history',
    'a collapse',
    pass('model/history/judge.ts', 'rules.collapseGuard !== false', 'false'),
  ),
  breakage(
    "a stranger's volume is taken for ours",
    'a stranger',
    pass('volumes/binding.ts', "wasProvisionedFor(volume, claim) ? 'own' : 'foreign'", "'own'"),
  ),
  breakage(
    'a clone is trusted where the provisioner makes none',
    'a plain provisioner',
    pass(
      'kinds/snapshot/staging/storage-class.ts',
      'await driverOf(view, source);',
      "(await driverOf(view, source)) ?? 'folders.test';",
    ),
  ),
  breakage(
    'two namespaces share an identity',
    'a neighbour',
    pass('kinds/snapshot/recipe.ts', '(await requireOwnIdentity(round, recipe)) ?? recipe', 'recipe'),
  ),
  breakage(
    'a Restore that is applied again overwrites newer data',
    'a Restore applied again',
    pass('kinds/restore/direct.ts', 'requireNewRequest(fill, existing) ??', ''),
  ),
  breakage(
    'an older etcd removes a pin',
    'a pin that etcd forgets',
    pass('kinds/snapshot/result.ts', 'if (result) takeOnPins(', 'if (false) takeOnPins('),
  ),
  breakage(
    'a backup trusts lost packs',
    'lost packs',
    mover('ops/backup.ts', 'isDamaged: damage !== undefined', 'isDamaged: false'),
  ),
  breakage(
    'a restore that missed its history starts empty',
    'a restore that misses',
    pass('kinds/restore/choose.ts', 'if (!missed?.reason || !continues(fill)) return undefined;', 'return undefined;'),
  ),
  breakage(
    'the latest backup may be one of nothing',
    'a collapse',
    mover('ops/resolve.ts', 'passOverEmpty ? candidates.find(holdsFiles) : undefined', 'undefined'),
  ),
  breakage(
    'a claim that was bound unfilled counts as restored',
    'bound unfilled',
    pass('kinds/restore/handshake.ts', '!(await bypassedPopulator(round, claim))', 'true'),
  ),
  breakage(
    'a pod on a dead node is waited for',
    'a node dies, at a staged backup',
    pass('jobs/run/stuck.ts', 'abandon(plan, job, stranded);', 'return;'),
  ),
  breakage(
    'a lost pod keeps the claim that a Restore must replace',
    'a node dies, at a restore',
    pass('jobs/run/release-claims.ts', 'plan.forceDelete(pod);', ';'),
  ),
  breakage(
    'an injected container is waited for',
    'a container is injected, at a staged backup',
    pass('jobs/run/stuck.ts', 'isSingle && hasInjectedContainers(job, pod)', 'false'),
  ),
  breakage(
    'storage that hangs is waited for',
    'storage hangs, at a staged backup',
    mover('kopia/patience.ts', 'noProgressSeconds === 0', 'true'),
  ),
  breakage(
    'a run whose Job is refused keeps its slot',
    'a quota refuses Jobs, at a backup',
    pass('jobs/gate/slots.ts', 'return conditionOf(object, FAULT) !== undefined;', 'return false;'),
  ),
  breakage(
    'a Restore fails for good on words that it does not know',
    'a proxy answers for storage, at a restore',
    pass('kinds/restore/handshake.ts', 'run.failure && !isKnownFinal(run.failure)', 'false'),
  ),
  breakage(
    'a slow copy is taken for a pod that is wedged',
    'a copy is bound before it is filled',
    pass('kinds/snapshot/run.ts', 'return awaitAttach(draft, job);', 'return undefined;'),
  ),
];
