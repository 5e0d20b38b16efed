// The Snapshots that back up one policy, or every policy, now.
import { listAll, type SnapshotPolicy } from '@kopiur/controller/kube';
import type { RepositoryRef } from '@kopiur/shared/api';
import { type Child, fanOut, hasSelector, nameStamp } from '@kopiur/shared/fan-out';
import { messageOf } from '@kopiur/shared/log';
import { labels } from '@kopiur/shared/names';
import type { KubeObject } from '@kopiur/shared/reader';
import { policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { API_VERSION } from '@kopiur/shared/resources';
import type { Cluster } from '../cluster/connect.ts';
import { listKind, nameOf, whyUnreadable } from '../cluster/read.ts';

export interface BackupRequest {
  name?: string | undefined;
  /** Only into this one of a policy's repositories. */
  repository?: { name: string; kind?: string | undefined } | undefined;
  /** For each Snapshot's spec. */
  settings: object;
}

export async function planBackup(
  { api }: Cluster,
  policy: SnapshotPolicy,
  request: BackupRequest,
): Promise<KubeObject[]> {
  const { namespace } = policy.metadata;
  const claims = hasSelector(policy) ? await listAll(api, 'PersistentVolumeClaim', { namespace }) : [];
  return childrenOf(policy, claims, request).map((child) => ({
    apiVersion: API_VERSION,
    kind: 'Snapshot',
    metadata: {
      name: child.name,
      namespace,
      labels: { ...child.labels, [labels.origin]: 'manual' },
      annotations: child.annotations,
    },
    spec: { ...child.spec, ...request.settings },
  }));
}

/** A policy that cannot be backed up stops no other. */
export async function planBackupOfAll(
  cluster: Cluster,
  namespace: string | undefined,
  request: BackupRequest,
): Promise<{ snapshots: KubeObject[]; suspended: string[]; problems: string[] }> {
  const { objects, unreadable } = await listKind(cluster, 'SnapshotPolicy', namespace);
  const policies = objects.filter((each) => !each.metadata.deletionTimestamp && matching(each, request).length > 0);
  const snapshots: KubeObject[] = [];
  const problems = unreadable.map(whyUnreadable);
  for (const policy of policies.filter(({ spec }) => !spec.suspend)) {
    try {
      snapshots.push(...(await planBackup(cluster, policy, request)));
    } catch (failure) {
      problems.push(`${nameOf(policy)} is not backed up: ${messageOf(failure)}`);
    }
  }
  return { snapshots, suspended: policies.filter(({ spec }) => spec.suspend).map(nameOf), problems };
}

function matching(policy: SnapshotPolicy, { repository: wanted }: BackupRequest): RepositoryRef[] {
  return policyRepositories(policy).filter(
    ({ name, kind }) => !wanted || (name === wanted.name && kind === (wanted.kind ?? kind)),
  );
}

function childrenOf(policy: SnapshotPolicy, claims: readonly KubeObject[], request: BackupRequest): Child[] {
  const { name } = policy.metadata;
  const expansion = fanOut(policy, claims, request.name ?? `${name}-manual-${nameStamp(Date.now())}`);
  if ('refused' in expansion) throw new Error(expansion.message);
  const { children } = expansion;
  if (children.length === 0) throw new Error(`No claim matches the selector of policy ${name}. Label one.`);
  if (!request.repository) return children;

  const [repository, second] = matching(policy, request);
  if (!repository || second) {
    const keys = policyRepositories(policy).map((ref) => repositoryKey(ref));
    throw new Error(`--repository and --repository-kind must name exactly one of the policy's: ${keys.join(', ')}.`);
  }
  return children
    .filter(({ spec }) => repositoryKey(spec.repository ?? repository) === repositoryKey(repository))
    .map((child) => ({ ...child, spec: { ...child.spec, repository } }));
}
