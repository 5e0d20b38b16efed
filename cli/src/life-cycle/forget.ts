// Erases the history of an app that is gone. Only a Snapshot that owns its backup can erase it, so a policy that exists
// for a moment adopts the discovered ones. The checks of adoption, and then those of any deletion, all apply.
import {
  type AnyRepository,
  isPinned,
  newestFirst,
  repositoryKeyOfSnapshot,
  type Snapshot,
  type SnapshotPolicy,
} from '@kopiur/controller/kube';
import type { ResolvedIdentity } from '@kopiur/shared/api';
import { hasSelector, membersOf } from '@kopiur/shared/fan-out';
import { h8 } from '@kopiur/shared/hash';
import { formatIdentity, readHost, resolveIdentity } from '@kopiur/shared/identity';
import { PINS } from '@kopiur/shared/mover/stored';
import { annotations, labels } from '@kopiur/shared/names';
import { statedOrigin } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';
import { keyOfRepository, policyRepositories, refTo, repositoryKey } from '@kopiur/shared/repository-key';
import { API_VERSION, resources } from '@kopiur/shared/resources';
import { UsageError } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import { findController, settingsOf } from '../cluster/operator.ts';
import { findObject, nameOf, onStatus, whyUnreadable } from '../cluster/read.ts';
import { serverSideApply } from '../cluster/write.ts';
import { adoptionRefusal } from './adoption.ts';
import { deleteIf, LOST_RECORD, listSnapshots, standingOfDeletion, type Verdict } from './deletion.ts';
import {
  listVisible,
  readAgain,
  requireActive,
  requireWritable,
  storeOf,
  visibleRepositories,
} from './repositories.ts';
import { lookAtScan, requestScan } from './scan.ts';
import { type Standing, standing } from './standing.ts';

export interface Forgetting {
  repository: AnyRepository;
  /** Without a path, all of the app's volumes. */
  identity: ResolvedIdentity;
  /** This one's, if the user may read it. */
  installation: string | undefined;
  includePinned?: boolean | undefined;
  includeOtherWriters?: boolean | undefined;
}

/** `app` is the name that its policy had, or `user@host[:path]`. It is refused while a policy still writes there. */
export async function beginForgetting(cluster: Cluster, repository: AnyRepository, app: string): Promise<Forgetting> {
  requireWritable(repository);
  requireActive(repository);
  const identity = await identityOf(app, cluster.namespace, repository);
  if (readHost(identity.hostname, repository.spec.identityDefaults?.cluster).kind === 'foreign')
    throw new Error(`${formatIdentity(identity)} is another cluster's. Forget it there.`);
  const installation = await installationOf(cluster).catch(onStatus([403], undefined));
  const forgetting = { repository, identity, installation };
  await requireRetired(cluster, forgetting);
  return forgetting;
}

async function identityOf(app: string, namespace: string, { spec }: AnyRepository): Promise<ResolvedIdentity> {
  const [, username, hostname, sourcePath] = /^([^@:]+)(?:@([^@:]+)(?::(.+))?)?$/.exec(app) ?? [];
  if (!username)
    throw new UsageError(`"${app}" names no app. Write the name that its policy had, or user@host[:path].`);
  if (hostname) return { username, hostname, sourcePath };
  // Only its metadata and its lack of an identity are read.
  const policy = { metadata: { name: app, namespace }, spec: {} } as SnapshotPolicy;
  const resolved = await resolveIdentity(policy, spec.identityDefaults);
  if ('problem' in resolved) throw new UsageError(`Write user@host in place of "${app}". ${resolved.problem}`);
  return resolved.identity;
}

async function installationOf(cluster: Cluster): Promise<string | undefined> {
  const controller = await findController(cluster);
  const address = { name: settingsOf(controller).leaseName, namespace: controller.metadata.namespace };
  return (await cluster.api.get({ kind: 'Lease', ...address }))?.metadata.uid;
}

function covers({ identity: wanted }: Forgetting, { username, hostname, sourcePath }: ResolvedIdentity): boolean {
  const [ours, theirs] = [wanted.sourcePath, sourcePath].map((path) => path?.replace(/\/+$/, ''));
  const isPath = ours === undefined || theirs === undefined || ours === theirs;
  return username === wanted.username && hostname === wanted.hostname && isPath;
}

async function requireRetired(cluster: Cluster, forgetting: Forgetting): Promise<void> {
  const visible = await visibleRepositories(cluster);
  const same = [forgetting.repository, ...visible.filter((each) => storeOf(each) === storeOf(forgetting.repository))];
  const { objects: policies, unreadable } = await listVisible(cluster, 'SnapshotPolicy');
  const doubtful = unreadable.find(({ object }) =>
    JSON.stringify(object).includes(`"${forgetting.identity.username}"`),
  );
  if (doubtful) throw new Error(`The app may still be there. ${whyUnreadable(doubtful)}`);
  for (const policy of policies) {
    if (policy.metadata.name === adopterName(forgetting)) continue;
    const keys = policyRepositories(policy).map((ref) => repositoryKey(ref));
    const paths = hasSelector(policy) ? [undefined] : membersOf(policy, []).map(({ path }) => path);
    for (const { spec } of same.filter((each) => keys.includes(keyOfRepository(each)))) {
      const resolved = await resolveIdentity(policy, spec.identityDefaults);
      if (
        'identity' in resolved &&
        paths.some((sourcePath) => covers(forgetting, { ...resolved.identity, sourcePath }))
      )
        throw new Error(
          `${nameOf(policy)} still backs up as ${formatIdentity(forgetting.identity)}. If the app is retired, delete that policy first.`,
        );
    }
  }
}

/** Newest first. Scan the repository before, since only what has a Snapshot is seen. */
export function planForgetting(snapshots: readonly Snapshot[], forgetting: Forgetting): Verdict[] {
  const key = keyOfRepository(forgetting.repository);
  const own = snapshots.filter((each) => {
    const identity = each.status?.snapshot?.identity;
    return identity && covers(forgetting, identity) && repositoryKeyOfSnapshot(each) === key;
  });
  return newestFirst(own).map((snapshot) => {
    const why = reasonToKeep(snapshot, forgetting);
    return { snapshot, fate: why ? 'keep' : 'ERASE', why };
  });
}

function reasonToKeep(snapshot: Snapshot, forgetting: Forgetting): string | undefined {
  const { metadata, spec, status } = snapshot;
  const origin = statedOrigin(snapshot);
  if (metadata.deletionTimestamp) return 'it is being deleted already';
  if (isLost(snapshot)) return LOST_RECORD;
  if (annotations.skipSnapshotCleanup in (metadata.annotations ?? {})) return 'skip-snapshot-cleanup';
  const isRetained =
    status?.snapshot?.pins?.includes(PINS.deletionPolicy) ||
    (origin !== 'discovered' && (spec.deletionPolicy ?? 'Delete') !== 'Delete');
  if ((isPinned(snapshot) || isRetained) && !forgetting.includePinned)
    return 'pinned or retained: see --include-pinned';
  const isOurs =
    origin === 'manual' ||
    origin === 'scheduled' ||
    (forgetting.installation && status?.snapshot?.writer === forgetting.installation);
  return isOurs || forgetting.includeOtherWriters
    ? undefined
    : 'not known to be made here: see --include-other-writers';
}

function adopterName({ repository, identity }: Forgetting): string {
  return `forget-${h8(`${keyOfRepository(repository)} ${formatIdentity(identity)}`)}`;
}

function idOf({ status }: Snapshot): string | undefined {
  return status?.snapshot?.kopiaSnapshotID;
}

/** Returns the function to call until it has ended. It erases nothing but what `plan` showed, and can be begun again. */
export function forget(cluster: Cluster, forgetting: Forgetting, plan: readonly Verdict[]): () => Promise<Standing> {
  const approved = new Set(plan.flatMap(({ snapshot, fate }) => (fate === 'ERASE' ? idOf(snapshot) : [])));
  const adopter = { kind: 'SnapshotPolicy', name: adopterName(forgetting), namespace: cluster.namespace } as const;
  const isDoomed = (snapshot: Snapshot): boolean => approved.has(idOf(snapshot)) && !reasonToKeep(snapshot, forgetting);
  // Without its label, the deletion of a policy cannot turn this one into one that keeps the data.
  const patch = { metadata: { labels: { [labels.config]: null } }, spec: { deletionPolicy: 'Delete' } };
  let deleted: Snapshot[] | undefined;
  let scan: string | undefined;

  return async () => {
    const present = planForgetting(await listSnapshots(cluster), forgetting).map(({ snapshot }) => snapshot);
    if (!deleted) {
      const rows = present.filter((each) => isDoomed(each) && statedOrigin(each) === 'discovered');
      const adoption = rows.length > 0 ? await adopt(cluster, forgetting, rows) : undefined;
      if (adoption?.state === 'failed') await cluster.api.delete(adopter);
      if (adoption) return adoption;
      await requireRetired(cluster, forgetting);
      // All in one wave, so that the breaker sees its size.
      for (const snapshot of present.filter(isDoomed)) await deleteIf(cluster, snapshot, isDoomed, patch);
      await cluster.api.delete(adopter).catch(onStatus([404], undefined));
      deleted = present.filter(
        (each) => approved.has(idOf(each)) && (isDoomed(each) || each.metadata.deletionTimestamp),
      );
    }
    const deletion = standingOfDeletion(deleted, present);
    if (deletion.state !== 'succeeded') return deletion;
    if (await cluster.api.get(adopter)) return standing('running', 'Releasing what is kept');
    // An object can go and leave its data, so only another listing tells.
    scan ??= await requestScan(cluster, forgetting.repository);
    const listing = await lookAtScan(cluster, forgetting.repository, scan);
    return listing.state === 'succeeded' ? outcomeOf(cluster, forgetting, approved) : listing;
  };
}

async function adopt(cluster: Cluster, forgetting: Forgetting, rows: readonly Snapshot[]): Promise<Standing> {
  const name = adopterName(forgetting);
  const paths = [...new Set(rows.map(({ status }) => status?.snapshot?.identity.sourcePath ?? ''))];
  const policy = await findObject(cluster, 'SnapshotPolicy', name);
  const known = policy?.spec.sources?.map(({ sourcePathOverride }) => sourcePathOverride) ?? [];
  if (!policy?.metadata.deletionTimestamp && paths.some((path) => !known.includes(path))) {
    const { username, hostname } = forgetting.identity;
    const spec = {
      repository: refTo(forgetting.repository),
      identity: { username, hostname },
      sources: paths.map((path) => ({ pvc: { name: `forgotten-${h8(path)}` }, sourcePathOverride: path })),
      copyMethod: 'Direct',
      adoption: 'Adopt',
    };
    const object = { apiVersion: API_VERSION, kind: 'SnapshotPolicy', metadata: { name }, spec };
    await serverSideApply(cluster, resources.SnapshotPolicy, object, { force: true });
  } else if (policy) {
    const refusal = adoptionRefusal(policy);
    if (refusal) return standing('failed', `Nothing was erased: ${refusal}`);
  }
  return standing('running', `Policy ${name} is adopting ${rows.length} backup(s)`);
}

async function outcomeOf(
  cluster: Cluster,
  forgetting: Forgetting,
  approved: Set<string | undefined>,
): Promise<Standing> {
  const left = planForgetting(await listSnapshots(cluster), forgetting);
  const survivors = left.filter(({ snapshot }) => approved.has(idOf(snapshot)));
  const name = formatIdentity(forgetting.identity);
  if (survivors.length > 0)
    return standing('failed', `${survivors.length} backup(s) of ${name} are still there. kubectl get events says why.`);
  const gaps = gapsIn(await readAgain(cluster, forgetting.repository));
  return standing(
    'succeeded',
    `${approved.size} backup(s) of ${name} are erased, and ${left.length} are left`,
    ...gaps,
  );
}

export function gapsIn({ spec, status }: AnyRepository): string[] {
  if (status?.catalog?.coverage === 'Complete' && !spec.catalog?.retain) return [];
  return ['The catalog does not show every backup of this repository, so older ones may appear afterwards.'];
}
