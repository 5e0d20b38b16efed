import { listAll } from '@kopiur/controller/kube';
import { checkNeeds, type GlobalFlags, outputOf } from '../base/flags.ts';
import { listKind } from '../cluster/read.ts';
import { type Coverage, coverageOf, STATES } from '../insight/coverage.ts';
import { type Columns, printTable, relativeTime } from '../report/columns.ts';
import { DATA_FORMATS, isProse, print, printData } from '../report/print.ts';
import { proofColumns } from '../report/proof.ts';
import type { Invocation } from './flags/on-cluster.ts';
import { warnOfUnreadable } from './output.ts';

interface CoverageFlags extends GlobalFlags {
  /** In seconds. */
  maxAge?: number;
  ignoreUnprotected?: boolean;
}

export async function coverage({ cluster, flags, io }: Invocation<CoverageFlags>): Promise<void> {
  const format = outputOf(flags, DATA_FORMATS);
  const { namespace, maxAge, ignoreUnprotected } = flags;
  checkNeeds(flags, ['ignoreUnprotected', 'maxAge']);
  const [claims, policies, snapshots] = await Promise.all([
    listAll(cluster.api, 'PersistentVolumeClaim', { namespace }),
    listKind(cluster, 'SnapshotPolicy', namespace),
    listKind(cluster, 'Snapshot', namespace),
  ]);
  const now = Date.now();
  const staleBefore = maxAge === undefined ? 0 : now - maxAge * 1000;
  const rows = coverageOf(claims, policies.objects, snapshots.objects, staleBefore, now);
  warnOfUnreadable(io, [...policies.unreadable, ...snapshots.unreadable]);

  if (isProse(format)) {
    const columns: Columns<Coverage> = {
      NAMESPACE: (row) => row.namespace,
      CLAIM: (row) => row.claim,
      STATE: (row) => row.state,
      POLICY: (row) => row.policy && row.policy + (row.suspended ? ' (suspended)' : ''),
      'LAST-BACKUP': (row) => relativeTime(row.lastBackup, now),
      'LAST-VERIFIED': (row) => relativeTime(row.lastVerified, now),
      ...proofColumns(rows, (row) => row),
      ...(rows.some(({ lost }) => lost) && { LOST: (row: Coverage) => row.lost }),
      ...(rows.some(({ holds }) => holds) && { HOLDS: (row: Coverage) => row.holds?.join(',') }),
    };
    if (rows.length > 0) printTable(io, columns, rows, format === 'wide' ? [] : ['LAST-VERIFIED', 'RESTORE-TOOK']);
    const counts = STATES.map((state) => `${rows.filter((row) => row.state === state).length} ${state}`);
    print(io.stdout, counts.filter((count) => count !== '0 lost').join(', '));
  } else printData(io, format, rows);

  // An unreadable policy makes its claims look unprotected, so that excuse does not hold beside one.
  const excused = ignoreUnprotected && policies.unreadable.length === 0 ? ['ok', 'unprotected'] : ['ok'];
  if (maxAge !== undefined && rows.some(({ state }) => !excused.includes(state))) io.exitCode = 1;
}
