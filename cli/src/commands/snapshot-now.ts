import type { Snapshot } from '@kopiur/shared/api';
import { formatBytes } from '@kopiur/shared/quantity';
import type { KubeObject } from '@kopiur/shared/reader';
import { checkNeeds, type RepositoryFlags } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import { repositoryRefOf, requireObject } from '../cluster/read.ts';
import { type BackupRequest, planBackup, planBackupOfAll } from '../life-cycle/back-up.ts';
import { print, proseStream } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { failurePolicyOf, type JobFlags, submit } from './submit.ts';

interface SnapshotFlags extends RepositoryFlags, WaitFlags, JobFlags {
  policy?: string;
  all?: boolean;
  name?: string;
  tag?: string[];
  description?: string;
  pin?: boolean;
  deletionPolicy?: string;
}

export async function snapshotNow(invocation: Invocation<SnapshotFlags>): Promise<void> {
  const { cluster, flags, io } = invocation;
  checkNeeds(flags, ['allNamespaces', 'all']);
  const { name, description, pin, deletionPolicy } = flags;
  const settings = { tags: tagsOf(flags.tag), description, pin, deletionPolicy, failurePolicy: failurePolicyOf(flags) };
  const ref = repositoryRefOf(flags);
  const request = { name, settings, repository: ref && { name: ref.name, kind: flags.repositoryKind } };
  if (flags.all) return submit(invocation, 'Snapshot', await snapshotsOfAll(invocation, request), describeSuccess);
  if (flags.policy === undefined) throw new UsageError('Pass --policy NAME, or --all.');
  const policy = await requireObject(cluster, 'SnapshotPolicy', flags.policy);
  if (policy.spec.suspend)
    print(io.stderr, `warning: policy ${flags.policy} is suspended. This backup is made anyway.`);
  await submit(invocation, 'Snapshot', await planBackup(cluster, policy, request), describeSuccess);
}

async function snapshotsOfAll(
  { cluster, flags, io }: Invocation<SnapshotFlags>,
  request: BackupRequest,
): Promise<KubeObject[]> {
  const namespace = flags.allNamespaces ? undefined : cluster.namespace;
  const { snapshots, suspended, problems } = await planBackupOfAll(cluster, namespace, request);
  print(io.stderr, ...suspended.map((name) => `note: ${name} is suspended, and is left out.`));
  print(io.stderr, ...problems.map((problem) => `error: ${problem}`));
  if (problems.length > 0) io.exitCode = 1;
  if (snapshots.length === 0) throw new Error('No policy can be backed up here. Check -n, or pass -A.');
  const effect = flags.pin
    ? 'Each is pinned.'
    : "Each counts for its policy's retention, which may then prune an older one.";
  print(proseStream(flags, io), `Starting ${snapshots.length} backup(s). ${effect}`);
  return snapshots;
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
