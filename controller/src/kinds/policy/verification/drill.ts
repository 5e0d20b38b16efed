// A drill: the deep run restores into a claim, the user's pod gets that claim, and the run passes only if the pod does.
import type { Drill } from '@kopiur/shared/api';
import type { NoteKey } from '@kopiur/shared/api/notes';
import { hasSelector } from '@kopiur/shared/fan-out';
import { capJob } from '@kopiur/shared/hash';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import { labels } from '@kopiur/shared/names';
import { MIB } from '@kopiur/shared/quantity';
import { firstBytes } from '@kopiur/shared/text';
import * as v from 'valibot';
import { ledgerNote } from '../../../flows/recur/ledger.ts';
import { claimSpec } from '../../../jobs/pod/cache.ts';
import { MOVER_UID, type Security } from '../../../jobs/pod/security.ts';
import { type EndedJob, follow, ownJob, retireJob } from '../../../jobs/run/follow.ts';
import { podsOf } from '../../../jobs/run/pods.ts';
import { endOf } from '../../../kube/jobs.ts';
import type { PersistentVolumeClaim, SnapshotPolicy } from '../../../kube/objects.ts';
import { volumesOf } from '../../../model/destinations.ts';
import { type Outcome, stalled, waiting } from '../../../pass/conditions.ts';
import { type Draft, type Note, note } from '../../../pass/draft.ts';
import { isOwnedBy, managedObject } from '../../../pass/plan.ts';
import { FAULT } from '../../../pass/planner.ts';
import { isOutcome } from '../../../pass/steps.ts';
import { discardClaim } from '../../../volumes/binding.ts';
import { avoidStrangers } from '../../../volumes/strangers.ts';
import { buildDrillJob, DRILL_OP, podOf } from './drill-job.ts';
import { restoredBytes, SERIES_PREFIX, type Store } from './stores.ts';

type PolicyDraft = Draft<SnapshotPolicy>;

const NOTE_PREFIX = 'drill-';
const MAX_QUOTED_BYTES = 500;

/** Stored before the claim is made, and forgotten once the claim and the pod's Job are gone. */
const Ground = v.object({
  /** The Job that restores. */
  run: v.string(),
  /** The sources that it keeps on the claim. */
  keep: v.array(v.string()),
  owner: v.object({ runAsUser: v.optional(v.number()), runAsGroup: v.optional(v.number()) }),
  started: v.optional(v.boolean()),
  /** Its Job has been seen, so the files may no longer be as they were restored. */
  used: v.optional(v.boolean()),
});

function groundNote(tag: string): Note<v.InferOutput<typeof Ground>> {
  return note(`${NOTE_PREFIX}${tag}`, Ground);
}

function nameOf({ object }: PolicyDraft, tag: string): string {
  return capJob(`${object.metadata.name}-drill-${tag}`);
}

export interface Preparation {
  run: string;
  keep: string[];
  security: Security;
  scratch: { capacity?: string | undefined; storageClassName?: string | undefined };
}

/** Creates the claim, and gives its name. Each drill gets a new one, since the last has run on its files. */
export async function prepareDrill(draft: PolicyDraft, store: Store, wanted: Preparation): Promise<string | Outcome> {
  const { round, object: policy, namespace } = draft;
  const { run, keep, security, scratch } = wanted;
  const name = nameOf(draft, store.tag);
  if (draft.recall(groundNote(store.tag)))
    return waiting('WaitingForEarlierDrill', `The drill starts once claim ${name} of the last one is gone.`);
  if (await round.view.get('PersistentVolumeClaim', name, namespace))
    return stalled('DrillFailed', `Claim ${name} is not this drill's, so it is not written to. Rename or delete it.`);
  // A database needs room for its log, and a file system some for itself.
  const capacity = scratch.capacity ?? `${Math.ceil((restoredBytes(draft, store) * 1.5) / MIB) + 1024}Mi`;
  const claim = await avoidStrangers(round, {
    ...managedObject('PersistentVolumeClaim', { name, namespace, labels: { [labels.op]: DRILL_OP } }, policy),
    spec: claimSpec({ ...scratch, capacity }),
  });
  if (isOutcome(claim)) return claim;
  // A platform that assigns ids gives both pods the same.
  const { runAsUser = round.settings.mover.omitDefaultIds ? undefined : MOVER_UID, runAsGroup } = security.container;
  draft.remember(groundNote(store.tag), { run, keep, owner: { runAsUser, runAsGroup } });
  draft.create(claim);
  return name;
}

/** Takes the drill of a run that has restored one step on. Nothing if that run has none. */
export async function runDrill(
  draft: PolicyDraft,
  { tag }: Store,
  run: string,
  { verified }: SuccessOf<'verify'>,
): Promise<Outcome | 'passed' | undefined> {
  const { spec } = draft.object;
  const [ground, drill] = [draft.recall(groundNote(tag)), spec.verification?.deep?.drill];
  if (ground?.run !== run || !drill) return undefined;
  const name = nameOf(draft, tag);
  const running = waiting('MoverJobRunning', `Job ${name} is running.`);
  const seen = await follow(draft, { ...ownJob(draft, 'verify', { name }), ifLost: 'trust' });
  if (seen.stage === 'ended') return seen.failure ? failed(await explain(draft, drill, seen)) : 'passed';
  if (seen.stage === 'running') draft.remember(groundNote(tag), { ...ground, used: true });
  if (seen.stage !== 'absent') return running;
  if (ground.used) return failed(`Job ${name} was deleted before it ended.`);

  const fault = ground.started && draft.condition(FAULT);
  if (fault) return failed(`Its Job was refused: ${fault.message}`);
  const restored = ground.keep
    .map((sourcePath, index) => ({ sourcePath, index }))
    .filter(({ sourcePath }) => verified.some(({ path }) => path === sourcePath));
  if (restored.length === 0) return failed('No volume that the policy backs up now has a backup.');
  // The rules know only the claims that a policy names.
  const mounted = podOf(drill).volumes?.flatMap(({ persistentVolumeClaim: each }) => each?.claimName ?? []);
  const live = (await volumesOf(draft.round, draft.object)).find(({ claim }) => claim && mounted?.includes(claim));
  if (live)
    return failed(`Its podSpec mounts the live claim ${live.claim}, so it was not started. Remove that volume.`);
  draft.remember(groundNote(tag), { ...ground, started: true });
  const isNested = hasSelector(draft.object) || (spec.sources?.length ?? 0) > 1;
  draft.create(buildDrillJob(draft.object, drill, { name, claim: name, restored, isNested, owner: ground.owner }));
  return running;
}

function failed(why: string): Outcome {
  return stalled('DrillFailed', `The backup was restored, but the drill failed. ${why}`);
}

/** The pod's log may hold the app's data, so only what it wrote as its termination message is quoted. */
async function explain(draft: PolicyDraft, drill: Drill, { job, cause, failure }: EndedJob<'verify'>): Promise<string> {
  const logs = `kubectl -n ${draft.namespace} logs job/${job.metadata.name}`;
  if (cause === 'DeadlineExceeded')
    return `It did not end within its timeout of ${drill.timeout ?? '10m'}. See: ${logs}`;
  const [pod] = await podsOf(draft.round.view, job);
  // A sidecar is killed when the rest has ended, so its exit code comes last.
  const statuses = [...(pod?.status?.containerStatuses ?? []), ...(pod?.status?.initContainerStatuses ?? [])];
  const culprit = statuses.find(({ state }) => state?.terminated?.exitCode);
  const { exitCode, reason, message } = culprit?.state?.terminated ?? {};
  if (!culprit || cause !== 'MoverJobFailed') return failure?.message ?? '';
  const said = message?.trim() ? `: ${firstBytes(message.trim(), MAX_QUOTED_BYTES)}` : '';
  const how = reason && reason !== 'Error' ? ` (${reason})` : '';
  return `Container ${culprit.name} exited with code ${exitCode}${how}${said}. See: ${logs} -c ${culprit.name}`;
}

/**
 * Removes what each drill that has ended leaves. One that failed keeps its pod and claim for a person to look at, until
 * its Job expires or the next drill is due.
 */
export async function clearDrills(draft: PolicyDraft, dueAgain: readonly Store[]): Promise<void> {
  const { round, object: policy, namespace } = draft;
  const keys = Object.keys(draft.status.pass ?? {}).filter((key) => key.startsWith(NOTE_PREFIX));
  for (const tag of keys.map((key) => key.slice(NOTE_PREFIX.length))) {
    const series: NoteKey = `${SERIES_PREFIX}${tag}`;
    if (draft.recall(ledgerNote(series))?.run?.job === draft.recall(groundNote(tag))?.run) continue;
    const name = nameOf(draft, tag);
    const job = ours(round.view.job(name, namespace));
    if (job && endOf(job)?.type === 'Failed' && !dueAgain.some((store) => store.tag === tag)) {
      retireJob(draft, job);
      continue;
    }
    const claim = ours<PersistentVolumeClaim>(await round.view.get('PersistentVolumeClaim', name, namespace));
    if (job) draft.delete(job);
    if (claim) await discardClaim(draft, claim);
    if (job || claim) draft.lingerFor(claim?.metadata.deletionTimestamp);
    else draft.remember(groundNote(tag), undefined);
  }

  function ours<T extends Parameters<typeof isOwnedBy>[0]>(object: T | undefined): T | undefined {
    return object && isOwnedBy(object, policy) ? object : undefined;
  }
}
