// Suspend, resume, and ask for a run or a scan.
import { addressOf, type KopiurObject } from '@kopiur/controller/kube';
import * as v from 'valibot';
import type { Cluster } from '../../cluster/connect.ts';
import { requireObject } from '../../cluster/read.ts';
import { SUSPENDABLE } from '../../commands/flags/suspendable.ts';
import { maintenanceOf, replicationOf, runRequest } from '../../commands/request-run.ts';
import { isSuspended, writeSuspension } from '../../commands/suspend.ts';
import { managerOf } from '../../life-cycle/managers.ts';
import { requestScan, SCAN_EFFECTS } from '../../life-cycle/scan.ts';
import { Name, Namespace } from '../request/fields.ts';
import { hurried, type Receipt } from './receipt.ts';
import { RepositoryRef } from './runs.ts';

/** A kind, by its own name or by one of these words. */
function kindAmong<const Kind extends string>(words: Record<string, Kind>) {
  const kinds = Object.values(words);
  const expected = `must be one of ${Object.keys(words).join(', ')}`;
  return v.pipe(
    v.string(),
    v.transform((word): string => (Object.hasOwn(words, word) && words[word]) || word),
    v.picklist(kinds, expected),
  );
}

const Placed = { namespace: v.optional(Namespace), name: Name };

/** Otherwise the client's own namespace would be taken, which the user never chose. */
function requirePlace({ kind, namespace }: { kind: string; namespace?: string | undefined }): void {
  if (!namespace && kind !== 'ClusterRepository') throw new Error(`A ${kind} needs a namespace.`);
}

export const Suspend = v.strictObject({
  ...Placed,
  kind: kindAmong(Object.fromEntries(SUSPENDABLE)),
  suspend: v.boolean(),
});

export function mayBeUndone(object: KopiurObject): string {
  const manager = managerOf(object);
  return manager
    ? `${manager} manages this object, and its next apply may undo this. Change it in Git too.`
    : 'If Flux or Argo CD applies this object, its next apply may undo this.';
}

export async function suspend(cluster: Cluster, body: v.InferOutput<typeof Suspend>): Promise<Receipt> {
  requirePlace(body);
  const object = await requireObject(cluster, body.kind, body.name);
  const receipt = { kind: body.kind, created: [], note: mayBeUndone(object) };
  if (isSuspended(object) === body.suspend) return { ...receipt, note: 'It was so already.' };
  await writeSuspension(cluster, object, body.suspend);
  return body.suspend ? receipt : hurried(cluster, receipt);
}

async function requestRun(
  cluster: Cluster,
  object: Parameters<typeof runRequest>[0] & KopiurObject,
  mode?: string,
): Promise<Receipt> {
  const { requestedAt, patch } = runRequest(object, mode);
  await cluster.api.patch(addressOf(object), patch);
  const note = isSuspended(object) ? 'It is suspended, so the run waits until it is resumed.' : undefined;
  return hurried(cluster, { kind: object.kind, created: [], requestedAt, note });
}

export const MaintenanceRun = v.strictObject({
  namespace: Namespace,
  name: v.optional(Name),
  repository: v.optional(RepositoryRef),
  mode: v.picklist(['quick', 'full']),
});

export async function maintenanceRun(
  cluster: Cluster,
  { name, repository, mode }: v.InferOutput<typeof MaintenanceRun>,
): Promise<Receipt> {
  if (!name === !repository) throw new Error('Give either name or repository.');
  const ref = repository && { ...repository, kind: repository.kind ?? 'Repository' };
  const { metadata } = ref
    ? await maintenanceOf(cluster, ref)
    : { metadata: { name: name ?? '', namespace: undefined } };
  return requestRun(cluster, await requireObject(cluster, 'Maintenance', metadata.name, metadata.namespace), mode);
}

export const ReplicationRun = v.strictObject({
  namespace: Namespace,
  name: Name,
  kind: v.optional(
    kindAmong({
      repository: 'RepositoryReplication',
      replication: 'RepositoryReplication',
      snapshot: 'SnapshotReplication',
      'snapshot-replication': 'SnapshotReplication',
    }),
  ),
});

export async function replicationRun(
  cluster: Cluster,
  { name, kind }: v.InferOutput<typeof ReplicationRun>,
): Promise<Receipt> {
  const found = await replicationOf(cluster, name, kind);
  return requestRun(cluster, await requireObject(cluster, found.kind, name));
}

export const ScanCatalog = v.strictObject({
  ...Placed,
  kind: kindAmong({ repository: 'Repository', 'cluster-repository': 'ClusterRepository' }),
});

export async function scanCatalog(cluster: Cluster, body: v.InferOutput<typeof ScanCatalog>): Promise<Receipt> {
  requirePlace(body);
  const requestedAt = await requestScan(cluster, await requireObject(cluster, body.kind, body.name));
  return hurried(cluster, { kind: body.kind, created: [], requestedAt, note: SCAN_EFFECTS[0] });
}
