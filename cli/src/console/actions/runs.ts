// Back up, restore and roll back.
import { policyNameOf, type Snapshot } from '@kopiur/controller/kube';
import { nameStamp } from '@kopiur/shared/fan-out';
import { capJob } from '@kopiur/shared/hash';
import type { KubeObject } from '@kopiur/shared/reader';
import { API_VERSION } from '@kopiur/shared/resources';
import * as v from 'valibot';
import type { Cluster } from '../../cluster/connect.ts';
import { findObject, listBuiltIn, requireObject } from '../../cluster/read.ts';
import { appsOf, preview, requireFeature } from '../../commands/rollback.ts';
import { chooseRollback } from '../../insight/rollback.ts';
import { planBackup } from '../../life-cycle/back-up.ts';
import { Name, Namespace } from '../request/fields.ts';
import { createAll, type Receipt } from './receipt.ts';

const text = v.optional(v.string());
const Ref = v.strictObject({ name: Name, namespace: v.optional(Namespace) });
const KIND = v.picklist(['Repository', 'ClusterRepository']);
export const RepositoryRef = v.pipe(
  v.union(
    [Name, v.strictObject({ ...Ref.entries, kind: v.optional(KIND) })],
    'must be a name, or {name, kind, namespace}',
  ),
  v.transform((ref) => (typeof ref === 'string' ? { name: ref, kind: undefined, namespace: undefined } : ref)),
);

export const SnapshotNow = v.strictObject({
  namespace: Namespace,
  policy: Name,
  name: v.optional(Name),
  tags: v.optional(
    v.pipe(
      v.array(v.strictTuple([v.string(), v.string()])),
      v.check((pairs) => new Map(pairs).size === pairs.length, 'must not give a key twice'),
    ),
  ),
  pin: v.optional(v.boolean()),
  description: text,
  repository: v.optional(RepositoryRef),
});

export async function snapshotNow(cluster: Cluster, body: v.InferOutput<typeof SnapshotNow>): Promise<Receipt> {
  const { name, tags, pin, description, repository } = body;
  const policy = await requireObject(cluster, 'SnapshotPolicy', body.policy);
  const settings = { tags: tags && Object.fromEntries(tags), pin, description };
  const note = policy.spec.suspend ? 'The policy is suspended. This backup is made anyway.' : undefined;
  return createAll(cluster, 'Snapshot', await planBackup(cluster, policy, { name, repository, settings }), note);
}

const moment = { sourcePath: text, asOf: text, offset: v.optional(v.number()) };

/** The shared rules see to it that `source` and `target` each have one key. */
export const RestoreBody = v.strictObject({
  namespace: Namespace,
  source: v.strictObject({
    snapshotRef: v.optional(Ref),
    fromPolicy: v.optional(v.strictObject({ ...Ref.entries, ...moment })),
    identity: v.optional(v.strictObject({ username: v.string(), hostname: v.string(), snapshotId: text, ...moment })),
  }),
  target: v.strictObject({
    pvcRef: v.optional(v.strictObject({ name: Name })),
    pvc: v.optional(v.strictObject({ name: Name, size: v.string(), storageClassName: text })),
  }),
  repository: v.optional(RepositoryRef),
  name: v.optional(Name),
  overwrite: v.optional(v.boolean()),
  sourcePath: text,
  paths: v.optional(v.array(v.string())),
});

export async function restore(cluster: Cluster, body: v.InferOutput<typeof RestoreBody>): Promise<Receipt> {
  const { source, target, repository, overwrite, sourcePath, paths } = body;
  const { snapshotRef, fromPolicy } = source;
  if (snapshotRef && sourcePath) throw new Error('sourcePath has no effect with a snapshotRef. Remove it.');
  const { snapshotId: snapshotID, ...identity } = source.identity ?? {};
  const volume = sourcePath ? { sourcePath } : {};
  const spec = {
    source: {
      snapshotRef,
      fromPolicy: fromPolicy && { ...fromPolicy, ...volume },
      identity: source.identity && { ...identity, snapshotID, ...volume },
    },
    target: {
      pvcRef: target.pvcRef,
      pvc: target.pvc && {
        name: target.pvc.name,
        capacity: target.pvc.size,
        storageClassName: target.pvc.storageClassName,
      },
    },
    repository,
    selection: paths && { paths },
    options: overwrite === undefined ? undefined : { overwriteFiles: overwrite },
    // Under a policy's default, a restore that finds no backup would complete with an empty volume.
    policy: { onMissingSnapshot: 'Fail' },
    credentialProjection: await projectionOf(cluster, source),
  };
  const name = body.name ?? stamped(`restore-${snapshotRef?.name ?? fromPolicy?.name ?? source.identity?.username}`);
  return createAll(cluster, 'Restore', [restoreOf(cluster, name, spec)]);
}

/** A namespace whose backups need the repository's Secrets copied in needs them for a restore too. */
async function projectionOf(
  cluster: Cluster,
  { snapshotRef, fromPolicy }: v.InferOutput<typeof RestoreBody>['source'],
): Promise<object | undefined> {
  if (fromPolicy)
    return (await requireObject(cluster, 'SnapshotPolicy', fromPolicy.name, fromPolicy.namespace)).spec
      .credentialProjection;
  if (!snapshotRef) return undefined;
  const snapshot = await requireObject(cluster, 'Snapshot', snapshotRef.name, snapshotRef.namespace);
  const name = policyNameOf(snapshot);
  const policy = name ? await findObject(cluster, 'SnapshotPolicy', name, snapshotRef.namespace) : undefined;
  return policy?.spec.credentialProjection ?? snapshot.status?.resolved?.credentialProjection;
}

function stamped(name: string): string {
  return capJob(`${name}-${nameStamp(Date.now())}`.toLowerCase().replace(/[^a-z0-9]+/g, '-'));
}

function restoreOf({ namespace }: Cluster, name: string, spec: object): KubeObject {
  return { apiVersion: API_VERSION, kind: 'Restore', metadata: { name, namespace }, spec };
}

export const Rollback = v.strictObject({ namespace: Namespace, snapshot: Name, pvc: v.optional(Name) });

/** The claim that goes back, and what will happen, in the words of `kopiur rollback`. */
export async function planRollback(
  client: Cluster,
  snapshot: Snapshot,
  pvc?: string,
): Promise<{ policy: string; claim: string; lines: string[] }> {
  const { name, namespace } = snapshot.metadata;
  const cluster = { ...client, namespace };
  const policyName = policyNameOf(snapshot);
  if (!policyName) throw new Error(`Snapshot ${name} has no policy that could take the safety backup.`);
  const policy = await requireObject(cluster, 'SnapshotPolicy', policyName);
  await requireFeature(cluster);
  const claims = await listBuiltIn(cluster, 'PersistentVolumeClaim', { namespace });
  const { claim } = chooseRollback(policy, claims, [snapshot], { snapshot: name, pvc });
  const target = claims.find(({ metadata }) => metadata.name === claim);
  const lines = preview(`${namespace}/${claim}`, snapshot, target && (await appsOf(cluster, target)));
  return { policy: policyName, claim, lines };
}

export async function rollback(cluster: Cluster, body: v.InferOutput<typeof Rollback>): Promise<Receipt> {
  const snapshot = await requireObject(cluster, 'Snapshot', body.snapshot);
  const { policy, claim } = await planRollback(cluster, snapshot, body.pvc);
  const spec = {
    source: { snapshotRef: { name: body.snapshot } },
    target: { pvcRef: { name: claim } },
    rollback: { safetyPolicy: policy },
    credentialProjection: await projectionOf(cluster, { snapshotRef: { name: body.snapshot } }),
  };
  return createAll(cluster, 'Restore', [restoreOf(cluster, stamped(`rollback-${policy}`), spec)]);
}
