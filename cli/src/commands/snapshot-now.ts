import { listAll } from '@kopiur/controller/kube';
import type { Snapshot, SnapshotPolicy } from '@kopiur/shared/api';
import { type Child, fanOut, hasSelector, nameStamp } from '@kopiur/shared/fan-out';
import { labels } from '@kopiur/shared/names';
import { formatBytes } from '@kopiur/shared/quantity';
import type { KubeObject } from '@kopiur/shared/reader';
import { policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { API_VERSION } from '@kopiur/shared/resources';
import type { RepositoryFlags } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import { repositoryRefOf, requireObject } from '../cluster/read.ts';
import { print } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { failurePolicyOf, type JobFlags, submit } from './submit.ts';

interface SnapshotFlags extends RepositoryFlags, WaitFlags, JobFlags {
  policy: string;
  name?: string;
  tag?: string[];
  description?: string;
  pin?: boolean;
  deletionPolicy?: string;
}

export async function snapshotNow(invocation: Invocation<SnapshotFlags>): Promise<void> {
  const { cluster, flags, io } = invocation;
  const { namespace } = cluster;
  const { description, pin, deletionPolicy } = flags;
  const settings = { tags: tagsOf(flags.tag), description, pin, deletionPolicy, failurePolicy: failurePolicyOf(flags) };
  const policy = await requireObject(cluster, 'SnapshotPolicy', flags.policy);
  if (policy.spec.suspend)
    print(io.stderr, `warning: policy ${flags.policy} is suspended. This backup is made anyway.`);

  const claims = hasSelector(policy) ? await listAll(cluster.api, 'PersistentVolumeClaim', { namespace }) : [];
  const snapshots = childrenOf(policy, claims, flags).map(
    (child): KubeObject => ({
      apiVersion: API_VERSION,
      kind: 'Snapshot',
      metadata: {
        name: child.name,
        namespace,
        labels: { ...child.labels, [labels.origin]: 'manual' },
        annotations: child.annotations,
      },
      spec: { ...child.spec, ...settings },
    }),
  );
  await submit(invocation, 'Snapshot', snapshots, describeSuccess);
}

function tagsOf(pairs: string[] | undefined): Record<string, string> | undefined {
  if (!pairs) return undefined;
  const tags = new Map<string, string>();
  for (const pair of pairs) {
    const [key = '', ...value] = pair.split('=');
    if (value.length === 0) throw new UsageError(`--tag "${pair}" has no value. Write key=value.`);
    if (tags.has(key)) throw new UsageError(`--tag gives "${key}" twice. Keep one.`);
    tags.set(key, value.join('='));
  }
  return Object.fromEntries(tags);
}

function childrenOf(policy: SnapshotPolicy, claims: readonly KubeObject[], flags: SnapshotFlags): Child[] {
  const expansion = fanOut(policy, claims, flags.name ?? `${flags.policy}-manual-${nameStamp(Date.now())}`);
  if ('refused' in expansion) throw new Error(expansion.message);
  const { children } = expansion;
  if (children.length === 0) throw new Error(`No claim matches the selector of policy ${flags.policy}. Label one.`);
  const wanted = repositoryRefOf(flags);
  if (!wanted) return children;

  const own = policyRepositories(policy);
  const [repository, second] = own.filter(
    ({ name, kind }) => name === wanted.name && kind === (flags.repositoryKind ?? kind),
  );
  if (!repository || second) {
    const keys = own.map((ref) => repositoryKey(ref)).join(', ');
    throw new Error(`--repository and --repository-kind must name exactly one of the policy's: ${keys}.`);
  }
  return children
    .filter(({ spec }) => repositoryKey(spec.repository ?? repository) === repositoryKey(repository))
    .map((child) => ({ ...child, spec: { ...child.spec, repository } }));
}

function describeSuccess({ status }: Snapshot): string {
  if (status?.phase === 'Unchanged') return 'unchanged: nothing differs from the last backup, so no snapshot was made';
  const { sizeBytes, filesFailed } = status?.stats ?? {};
  const facts = [
    status?.snapshot ? `kopia id ${status.snapshot.kopiaSnapshotID}` : 'no kopia id recorded',
    sizeBytes !== undefined && formatBytes(sizeBytes),
    status?.timing?.durationSeconds !== undefined && `took ${status.timing.durationSeconds}s`,
    filesFailed && `${filesFailed} unreadable file(s) left out`,
  ];
  return `succeeded: ${facts.filter(Boolean).join(', ')}`;
}
