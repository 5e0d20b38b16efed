// Deletes Snapshot objects. What that does to their data is the controller's to decide, and is only foretold here.
import {
  addressOf,
  conditionOf,
  endTimeOf,
  isPinned,
  newestFirst,
  policyNameOf,
  repositoryKeyOfSnapshot,
  type Snapshot,
} from '@kopiur/controller/kube';
import { decideDeletion } from '@kopiur/controller/plan';
import { groupBy } from '@kopiur/shared/group';
import { formatIdentity } from '@kopiur/shared/identity';
import { annotations } from '@kopiur/shared/names';
import { statedOrigin } from '@kopiur/shared/origin';
import { isLost, isUnfinished } from '@kopiur/shared/phase';
import type { Cluster } from '../cluster/connect.ts';
import { findObject, listKind, onStatus, whyUnreadable } from '../cluster/read.ts';
import { explain } from '../cluster/work.ts';
import { type Standing, standing } from './standing.ts';

export interface Verdict {
  snapshot: Snapshot;
  /** `release`: the object goes, and no data does. */
  fate: 'ERASE' | 'release' | 'keep';
  why?: string | undefined;
}

export interface DeletionRequest {
  /** Of any origin. Without names, the manual ones are meant. */
  names: string[];
  policy?: string | undefined;
  endedBefore?: number | undefined;
  includePinned?: boolean | undefined;
  keepData?: boolean | undefined;
}

export const LOST_RECORD = 'lost, and its record guards any mirror';

export async function listSnapshots(cluster: Cluster, namespace = cluster.namespace): Promise<Snapshot[]> {
  const { objects, unreadable } = await listKind(cluster, 'Snapshot', namespace);
  if (unreadable[0]) throw new Error(whyUnreadable(unreadable[0]));
  return objects;
}

/** Newest first. */
export function planDeletion(snapshots: readonly Snapshot[], request: DeletionRequest): Verdict[] {
  const { names, policy, endedBefore = Number.POSITIVE_INFINITY } = request;
  const absent = names.find((name) => !snapshots.some(({ metadata }) => metadata.name === name));
  if (absent !== undefined) throw new Error(`There is no Snapshot "${absent}". Check the name, or pass -n.`);
  const isMeant = (each: Snapshot): boolean =>
    names.length > 0
      ? names.includes(each.metadata.name)
      : statedOrigin(each) === 'manual' &&
        (policy ?? policyNameOf(each)) === policyNameOf(each) &&
        endTimeOf(each) < endedBefore;
  const verdicts = newestFirst(snapshots.filter(isMeant)).map((each) => verdictOn(each, request));
  const erased = new Set(verdicts.flatMap(({ snapshot, fate }) => (fate === 'ERASE' ? snapshot : [])));
  const backups = snapshots.filter(
    (each) => each.status?.snapshot && !isLost(each) && !each.metadata.deletionTimestamp,
  );
  const remarks = new Map<Snapshot | undefined, string>();
  for (const history of groupBy(backups, historyOf).values()) {
    const isAll = history.every((each) => erased.has(each));
    remarks.set(newestFirst(history)[0], isAll ? 'no backup of its volume is left' : 'the newest backup of its volume');
  }
  return verdicts.map((each) => (each.fate === 'ERASE' ? { ...each, why: remarks.get(each.snapshot) } : each));
}

function historyOf(snapshot: Snapshot): string {
  const identity = snapshot.status?.snapshot?.identity;
  return `${identity && formatIdentity(identity)} in ${repositoryKeyOfSnapshot(snapshot)}`;
}

function verdictOn(snapshot: Snapshot, { names, includePinned, keepData }: DeletionRequest): Verdict {
  const verdict = (fate: Verdict['fate'], why?: string): Verdict => ({ snapshot, fate, why });
  if (snapshot.metadata.deletionTimestamp) return verdict('keep', 'it is being deleted already');
  if (isUnfinished(snapshot)) return verdict('keep', 'it has not ended');
  if (!snapshot.status?.snapshot) return verdict('release', 'it holds no backup');
  if (isLost(snapshot)) return names.length > 0 ? verdict('release', 'lost') : verdict('keep', LOST_RECORD);
  if (isPinned(snapshot) && !includePinned) return verdict('keep', 'pinned: see --include-pinned');
  if (keepData) return verdict('release', '--keep-data');
  const decision = decideDeletion(snapshot, {
    namespaceTerminating: false,
    onNamespaceDelete: undefined,
    scheduleGone: false,
  });
  if (decision.outcome === 'erase') return verdict('ERASE');
  return verdict(
    'release',
    statedOrigin(snapshot) === 'discovered' ? 'discovered: see kopiur forget' : decision.because,
  );
}

/** Returns those that it deleted. One whose fate is no longer the one that was shown is left alone. */
export async function carryOutDeletion(
  cluster: Cluster,
  plan: readonly Verdict[],
  request: DeletionRequest,
): Promise<Snapshot[]> {
  const patch = request.keepData
    ? { metadata: { annotations: { [annotations.skipSnapshotCleanup]: 'true' } } }
    : undefined;
  const deleted: Snapshot[] = [];
  for (const { snapshot, fate } of plan.filter((each) => each.fate !== 'keep')) {
    const isAsShown = (current: Snapshot): boolean => verdictOn(current, request).fate === fate;
    if (await deleteIf(cluster, snapshot, isAsShown, patch)) deleted.push(snapshot);
  }
  return deleted;
}

const ATTEMPTS = 5;

/** Patches and deletes the very version that `wanted` has seen, so that a pin which is set meanwhile holds. */
export async function deleteIf(
  cluster: Cluster,
  { metadata: { name, namespace, uid } }: Snapshot,
  wanted: (current: Snapshot) => boolean,
  patch?: { metadata: object; spec?: object },
): Promise<boolean> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const current = await findObject(cluster, 'Snapshot', name, namespace);
    if (current?.metadata.uid !== uid || !wanted(current)) return false;
    const [address, { resourceVersion }] = [addressOf(current), current.metadata];
    const write = async (): Promise<boolean> => {
      const seen = patch
        ? await cluster.api.patch(address, { ...patch, metadata: { ...patch.metadata, resourceVersion } })
        : current;
      await cluster.api.delete(address, { uid, resourceVersion: seen.metadata.resourceVersion });
      return true;
    };
    if (await write().catch(onStatus([404, 409], false))) return true;
  }
  return false;
}

/** `present` are the Snapshots as they are now. */
export function standingOfDeletion(deleted: readonly Snapshot[], present: readonly Snapshot[]): Standing {
  const uids = new Set(deleted.map(({ metadata }) => metadata.uid));
  const left = present.filter(({ metadata }) => uids.has(metadata.uid));
  const held = left.find(
    (each) => each.status?.phase === 'Deleting' && conditionOf(each, 'Stalled')?.status === 'True',
  );
  if (held) return standing('failed', `${left.length} deletion(s) wait for you. ${explain(held)}`);
  if (!left[0]) return standing('succeeded', `${deleted.length} Snapshot(s) are gone`);
  return standing(
    'running',
    `${left.length} left${left[0].status?.phase === 'Deleting' ? ` (${explain(left[0])})` : ''}`,
  );
}
