// snapshots delete, and forget.
import { endTimeOf, timestamp } from '@kopiur/controller/kube';
import { formatIdentity } from '@kopiur/shared/identity';
import { formatBytes } from '@kopiur/shared/quantity';
import { checkNeeds, outputOf, type RepositoryFlags } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import { startPass } from '../cluster/operator.ts';
import { repositoryRefOf } from '../cluster/read.ts';
import {
  carryOutDeletion,
  listSnapshots,
  planDeletion,
  standingOfDeletion,
  type Verdict,
} from '../life-cycle/deletion.ts';
import { beginForgetting, forget, gapsIn, planForgetting } from '../life-cycle/forget.ts';
import { chooseRepository, readAgain } from '../life-cycle/repositories.ts';
import { lookAtScan, requestScan } from '../life-cycle/scan.ts';
import { type Columns, printTable } from '../report/columns.ts';
import { DATA_FORMATS, isProse, print, printData } from '../report/print.ts';
import { type ConsentFlags, hasConsent, printEffects } from './consent.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { announce } from './output.ts';
import { awaitRuns } from './wait.ts';

interface EraseFlags extends ConsentFlags, WaitFlags {
  includePinned?: boolean;
}

interface DeleteFlags extends EraseFlags {
  manual?: boolean;
  policy?: string;
  /** In seconds. */
  olderThan?: number;
  keepData?: boolean;
}

export async function snapshotsDelete(invocation: Invocation<DeleteFlags>): Promise<void> {
  const { cluster, flags, args: names, io } = invocation;
  if (names.length > 0 === Boolean(flags.manual))
    throw new UsageError('Pass either the names of Snapshots or --manual.');
  checkNeeds(flags, ['policy', 'manual'], ['olderThan', 'manual']);
  const { policy, includePinned, keepData, olderThan } = flags;
  const endedBefore = olderThan === undefined ? undefined : Date.now() - olderThan * 1000;
  const request = { names, policy, includePinned, keepData, endedBefore };
  const plan = planDeletion(await listSnapshots(cluster), request);
  const wanted = preview(invocation, plan);
  // Whoever names a Snapshot expects it to go.
  if (names.length > 0 && wanted < plan.length) io.exitCode = 1;
  if (wanted === 0 || !(await hasConsent(invocation))) return;

  const deleted = await carryOutDeletion(cluster, plan, request);
  for (const snapshot of deleted) announce(invocation, snapshot, 'deleted');
  if (deleted.length < wanted) {
    print(
      io.stderr,
      `error: ${wanted - deleted.length} Snapshot(s) changed after they were shown, and were left alone.`,
    );
    io.exitCode = 1;
  }
  await startPass(cluster, io);
  if (flags.wait)
    await awaitRuns(invocation, [
      { label: 'deletion', look: async () => standingOfDeletion(deleted, await listSnapshots(cluster)) },
    ]);
}

export async function forgetApp(
  invocation: Invocation<EraseFlags & RepositoryFlags & { includeOtherWriters?: boolean }>,
): Promise<void> {
  const { cluster, flags, args, io } = invocation;
  outputOf(flags, DATA_FORMATS);
  const repository = await chooseRepository(cluster, repositoryRefOf(flags));
  const { includePinned, includeOtherWriters } = flags;
  const forgetting = {
    ...(await beginForgetting(cluster, repository, args[0] ?? '')),
    includePinned,
    includeOtherWriters,
  };
  const token = await requestScan(cluster, repository);
  await startPass(cluster, io);
  await awaitRuns(invocation, [{ label: 'scan', look: () => lookAtScan(cluster, repository, token) }]);
  if (io.exitCode) return;

  const plan = planForgetting(await listSnapshots(cluster), forgetting);
  if (plan.length === 0) {
    const where = `namespace ${cluster.namespace}. kopiur snapshots list -A -o wide shows each identity and its namespace`;
    throw new Error(`No backup of ${formatIdentity(forgetting.identity)} shows in ${where}.`);
  }
  const wanted = preview(invocation, plan);
  printEffects(invocation, gapsIn(await readAgain(cluster, repository)));
  if (wanted === 0 || !(await hasConsent(invocation))) return;
  const look = forget(cluster, forgetting, plan);
  await look();
  await startPass(cluster, io);
  await awaitRuns(invocation, [{ label: 'forget', look }]);
  if (io.exitCode) print(io.stderr, 'Run this again to see what is left, and to go on.');
}

/** Returns how many Snapshots would go. */
function preview(invocation: Invocation<EraseFlags>, plan: readonly Verdict[]): number {
  const format = outputOf(invocation.flags, DATA_FORMATS);
  const rows = plan.map(({ snapshot, fate, why }) => ({
    snapshot: snapshot.metadata.name,
    path: snapshot.status?.snapshot?.identity.sourcePath,
    ended: timestamp(endTimeOf(snapshot)),
    sizeBytes: snapshot.status?.stats?.sizeBytes,
    fate,
    why,
  }));
  if (!isProse(format)) printData(invocation.io, format, rows);
  else if (rows.length > 0) {
    const columns: Columns<(typeof rows)[number]> = {
      SNAPSHOT: ({ snapshot }) => snapshot,
      PATH: ({ path }) => path,
      ENDED: ({ ended }) => ended,
      SIZE: ({ sizeBytes }) => (sizeBytes === undefined ? undefined : formatBytes(sizeBytes)),
      FATE: ({ fate }) => fate,
      NOTE: ({ why }) => why,
    };
    printTable(invocation.io, columns, rows, format === 'wide' ? [] : ['SIZE', 'PATH']);
  }
  const count = (fate: Verdict['fate']): number => rows.filter((row) => row.fate === fate).length;
  const effects = [
    `${count('ERASE')} to erase for good, ${count('release')} to delete with no data erased, ${count('keep')} to keep.`,
  ];
  if (count('ERASE') > 0)
    effects.push('Mirrors, and copies under mirrorSource, follow at their next run. Maintenance frees the space.');
  printEffects(invocation, effects);
  return rows.length - count('keep');
}
