// Renames a policy, its namespace or its claims. No backup moves: the new policy states the old identity, and adopts them.
import {
  type AnyRepository,
  addressOf,
  isPinned,
  newestFirst,
  policyNameOf,
  type Snapshot,
  type SnapshotPolicy,
  type SnapshotSchedule,
} from '@kopiur/controller/kube';
import type { Source } from '@kopiur/shared/api';
import { resolveIdentity, sourcePathOf } from '@kopiur/shared/identity';
import { annotations } from '@kopiur/shared/names';
import { schedulesOf } from '@kopiur/shared/overdue';
import { isLost, isUnfinished } from '@kopiur/shared/phase';
import type { KubeObject } from '@kopiur/shared/reader';
import { isMultiRepository, policyRepositories } from '@kopiur/shared/repository-key';
import { resources } from '@kopiur/shared/resources';
import { UsageError } from '../base/io.ts';
import { recordOf } from '../base/values.ts';
import type { Cluster } from '../cluster/connect.ts';
import { asStored, findObject, listKind, nameOf, onStatus, requireObject } from '../cluster/read.ts';
import { serverSideApply } from '../cluster/write.ts';
import { adoptionRefusal } from './adoption.ts';
import { listSnapshots } from './deletion.ts';
import { managerOf } from './managers.ts';
import { lookAtScan, requestScan } from './scan.ts';
import { type Standing, standing } from './standing.ts';

export interface NewNames {
  name: string;
  namespace: string;
  /** By the old name of each claim. */
  claims: ReadonlyMap<string, string>;
}

export interface Before {
  policy: SnapshotPolicy;
  repositories: AnyRepository[];
  schedules: SnapshotSchedule[];
  snapshots: Snapshot[];
}

export interface Renaming extends Before {
  to: NewNames;
  /** Whether another policy takes its place. Otherwise only claims are renamed. */
  replaces: boolean;
  /** The policy, and then its schedules. */
  manifests: KubeObject[];
  effects: string[];
}

export async function readForRenaming(cluster: Cluster, name: string): Promise<Before> {
  const policy = await requireObject(cluster, 'SnapshotPolicy', name);
  const repositories = policyRepositories(policy).map((ref) =>
    requireObject(cluster, ref.kind, ref.name, ref.namespace),
  );
  return {
    policy,
    repositories: await Promise.all(repositories),
    schedules: schedulesOf(policy, (await listKind(cluster, 'SnapshotSchedule', cluster.namespace)).objects),
    snapshots: (await listSnapshots(cluster)).filter((each) => policyNameOf(each) === name),
  };
}

export async function planRenaming(before: Before, to: NewNames): Promise<Renaming> {
  const { policy, schedules, snapshots } = before;
  const { name, namespace } = policy.metadata;
  const moves = to.namespace !== namespace;
  const replaces = moves || to.name !== name;
  if (!replaces && to.claims.size === 0)
    throw new UsageError('Nothing would change. Give a new name, --to-namespace or --claim.');
  const unknown = [...to.claims.keys()].find((claim) => !policy.spec.sources?.some(({ pvc }) => pvc?.name === claim));
  if (unknown) throw new UsageError(`Policy ${name} names no claim "${unknown}" in its sources.`);
  const obstacle = obstacleTo(before, replaces);
  if (obstacle) throw new Error(obstacle);

  const identity = await identityOf(before);
  const refs = policyRepositories(policy);
  const successor = copyOf(policy, to, {
    ...(replaces && { identity }),
    ...(moves && (isMultiRepository(policy) ? { repositories: refs } : { repository: refs[0] })),
    sources: policy.spec.sources?.map((source) => renamedSource(source, to, moves)),
  });
  const followers = schedules
    .filter(({ spec }) => moves || (replaces && spec.policyRef))
    .map((each) => {
      const own = each.spec.policyRef ? each.metadata.name : `${each.metadata.name}-${to.name}`;
      // A schedule in another namespace is a new one, and would back the claim up before it is filled.
      const { runOnCreate: _, ...schedule } = recordOf(recordOf(asStored(each).spec).schedule);
      const changes = { policyRef: { name: to.name }, policySelector: undefined, ...(moves && { schedule }) };
      return copyOf(each, { ...to, name: own }, changes);
    });
  for (const { metadata } of replaces ? [successor, ...(moves ? followers : [])] : [])
    metadata.annotations = { ...metadata.annotations, [annotations.renamedFrom]: `${namespace}/${name}` };
  const backups = snapshots.filter(({ status }) => status?.snapshot).length;
  const effects = [
    `No backup is erased or moved. The ${backups} on record stay under ${identity.username}@${identity.hostname}, where new ones join them.`,
    replaces &&
      `${nameOf(policy)} is deleted. ${nameOf(successor)} adopts its backups, with their pins, under new Snapshot names. Change any Restore that names the old ones.`,
    followers.length > 0 && `It is run by ${followers.map(nameOf).join(', ')}.`,
    (moves || to.claims.size > 0) &&
      `No volume is moved. Fill each new claim before its first backup, with a Restore fromPolicy ${to.name}.`,
    moves && `Namespace ${to.namespace} needs the repository's Secrets, or credentialProjection.`,
    moves &&
      before.repositories.some(({ kind, spec }) => kind === 'ClusterRepository' && !spec.catalog?.fallbackNamespace) &&
      `Set catalog.fallbackNamespace before you delete namespace ${namespace}, or no later scan can show these backups.`,
  ].filter((effect) => effect !== false);
  return { ...before, to, replaces, manifests: [successor, ...followers], effects };
}

/** Each would let the old policy take something with it. */
function obstacleTo({ policy, repositories, schedules, snapshots }: Before, replaces: boolean): string | undefined {
  const running = snapshots.find(isUnfinished);
  if (running) return `${nameOf(running)} has not ended. Wait for it.`;
  if (!replaces) return undefined;
  if (policy.spec.deletion?.onPolicyDelete === 'Delete')
    return 'Deleting the old policy would erase its backups. Set its deletion.onPolicyDelete to Retain first.';
  const erasing = schedules.find(({ spec }) => spec.deletion?.onScheduleDelete === 'Delete');
  if (erasing)
    return `Deleting ${nameOf(erasing)} would erase backups. Set its deletion.onScheduleDelete to Retain first.`;
  const deleting = snapshots.find(({ metadata }) => metadata.deletionTimestamp);
  if (deleting) return `${nameOf(deleting)} is being deleted. Wait for that.`;
  const lost = snapshots.find(isLost);
  if (lost) return `${nameOf(lost)} is lost, and that would be forgotten. Get its data back, or delete it.`;
  const unstored = snapshots.find(
    (each) => each.status?.snapshot && isPinned(each) && !isPinned({ ...each, spec: {} }),
  );
  if (unstored) return `The pin of ${nameOf(unstored)} has not reached the repository. Wait for that.`;
  const ignoring = repositories.find(({ spec }) => (policy.spec.adoption ?? spec.catalog?.adoption) === 'Ignore');
  return (
    ignoring && `The new policy would adopt nothing from ${nameOf(ignoring)}. Set adoption: Adopt on the old one first.`
  );
}

async function identityOf({ policy, repositories }: Before): Promise<{ username: string; hostname: string }> {
  const found = new Map<string, { username: string; hostname: string }>();
  for (const { spec } of repositories) {
    const resolved = await resolveIdentity(policy, spec.identityDefaults);
    if ('problem' in resolved) throw new Error(resolved.problem);
    const { username, hostname } = resolved.identity;
    found.set(`${username}@${hostname}`, { username, hostname });
  }
  const [only, second] = found.values();
  if (only && !second) return only;
  throw new Error(
    `A policy can state one identity, and this has ${[...found.keys()].join(' and ')}. Split it by repository first.`,
  );
}

function renamedSource(source: Source, { claims }: NewNames, moves: boolean): Source {
  if (moves && source.pvcSelector && source.sourcePathStrategy !== 'PvcName')
    throw new Error(
      'The paths of this pvcSelector hold its namespace. List its claims as sources first, each with sourcePathOverride.',
    );
  const name = source.pvc && claims.get(source.pvc.name);
  return name ? { ...source, pvc: { ...source.pvc, name }, sourcePathOverride: sourcePathOf(source) } : source;
}

/** What git or kubectl has noted on an original is not true of its copy. */
const BOOKKEEPING =
  /(fluxcd\.io\/name(space)?|argoproj\.io\/(tracking-id|instance)|helm\.sh\/release-.*|\/last-applied-configuration)$/;

function copyOf(object: KubeObject, { name, namespace }: NewNames, changes: object): KubeObject {
  const own = (marks: Record<string, string> = {}): Record<string, string> | undefined => {
    const kept = Object.entries(marks).filter(([key]) => !BOOKKEEPING.test(key));
    return kept.length > 0 ? Object.fromEntries(kept) : undefined;
  };
  const { apiVersion, kind, metadata, spec } = asStored(object);
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, labels: own(metadata.labels), annotations: own(metadata.annotations) },
    spec: { ...recordOf(spec), ...changes },
  };
}

export async function requireRenamable(cluster: Cluster, { policy, schedules, manifests }: Renaming): Promise<void> {
  const originals = [policy, ...schedules.filter(({ spec }) => spec.policyRef)];
  const managed = originals.find(managerOf);
  if (managed)
    throw new Error(
      `${nameOf(managed)} belongs to ${managerOf(managed)}. Commit what --dry-run -o yaml prints in its place.`,
    );
  for (const manifest of manifests.filter((each) => !originals.some((own) => nameOf(own) === nameOf(each)))) {
    const existing = await cluster.api.get(addressOf(manifest));
    const from = `${policy.metadata.namespace}/${policy.metadata.name}`;
    // An earlier attempt may have made it.
    const isOurs = existing?.metadata.annotations?.[annotations.renamedFrom] === from;
    if (existing && !isOurs) throw new Error(`${nameOf(existing)} exists already. Choose another name, or delete it.`);
  }
}

/** The old policy goes last, so that this can be repeated if it is cut off. */
export async function carryOutRenaming(
  cluster: Cluster,
  { policy, schedules, manifests, replaces, to }: Renaming,
): Promise<void> {
  for (const manifest of manifests) {
    const resource = manifest.kind === 'SnapshotPolicy' ? resources.SnapshotPolicy : resources.SnapshotSchedule;
    await serverSideApply(cluster, resource, manifest, { force: true });
  }
  if (!replaces) return;
  const { uid, namespace } = policy.metadata;
  const current = await requireObject(cluster, 'SnapshotPolicy', policy.metadata.name, namespace);
  if (current.metadata.generation !== policy.metadata.generation)
    throw new Error(`${nameOf(policy)} was edited meanwhile. Run this again.`);
  await cluster.api.delete(addressOf(policy), { uid });
  for (const schedule of schedules.filter(({ spec }) => spec.policyRef && to.namespace !== namespace))
    await cluster.api.delete(addressOf(schedule)).catch(onStatus([404], undefined));
}

/** Returns the function to call until the newest backup is seen to be the new policy's. */
export function followRenaming(cluster: Cluster, renaming: Renaming): () => Promise<Standing> {
  const { policy, repositories, snapshots, to } = renaming;
  const [newest] = newestFirst(snapshots.filter(({ status }) => status?.snapshot));
  const scans = new Map<AnyRepository, string>();
  return async () => {
    if (renaming.replaces && (await cluster.api.get(addressOf(policy))))
      return standing('running', 'The old policy is letting go');
    const successor = await findObject(cluster, 'SnapshotPolicy', to.name, to.namespace);
    if (!successor) return standing('failed', `Policy ${to.name} was deleted. The backups are kept.`);
    for (const repository of renaming.replaces ? repositories : []) {
      const token = scans.get(repository) ?? (await requestScan(cluster, repository));
      scans.set(repository, token);
      const scan = await lookAtScan(cluster, repository, token);
      if (scan.state !== 'succeeded') return scan;
    }
    const held = (await listSnapshots(cluster, to.namespace)).filter(
      (each) => policyNameOf(each) === to.name && each.status?.snapshot,
    );
    if (
      !newest ||
      held.some((each) => each.status?.snapshot?.kopiaSnapshotID === newest.status?.snapshot?.kopiaSnapshotID)
    )
      return standing('succeeded', `${nameOf(successor)} has ${held.length} backup(s) so far`);
    if (successor.spec.suspend)
      return standing('succeeded', `${nameOf(successor)} adopts its backups once it is resumed`);
    const refusal = adoptionRefusal(successor);
    return refusal
      ? standing('failed', `The backups are kept, but not adopted: ${refusal}`)
      : standing('running', 'Adopting');
  };
}
