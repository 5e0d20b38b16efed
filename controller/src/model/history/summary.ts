// A policy's runs in one line, for `kubectl get` and the morning check.
import { groupBy } from '@kopiur/shared/group';
import { hasSucceeded, isLost } from '@kopiur/shared/phase';
import type { Snapshot } from '../../kube/objects.ts';
import { countedRuns, currentVolumes, neverRan } from './freshness.ts';
import { namedHistory } from './policy.ts';
import { holdsBackup, newestFirst } from './records.ts';

export interface Summary {
  /** The worst of its volumes' last runs. Absent if none has ended. */
  result: 'Failed' | 'Lost' | 'Succeeded' | 'Unchanged' | undefined;
  /** The last runs that failed. */
  failed: Snapshot[];
  /** The last success of the volume that is furthest behind. Absent if one has had none. */
  time: number | undefined;
  sizeBytes: number | undefined;
  durationSeconds: number;
}

export function summarize(snapshots: readonly Snapshot[], now: number): Summary {
  const staying = snapshots.filter((each) => !each.metadata.deletionTimestamp && !neverRan(each));
  const volumes = currentVolumes([
    ...groupBy(countedRuns(staying, now), ({ snapshot }) => namedHistory(snapshot)).values(),
  ]);
  const last = volumes.flatMap(([newest]) => newest?.snapshot ?? []);
  const failed = last.filter(({ status }) => status?.phase === 'Failed');
  const times = volumes.map((runs) => runs.find(({ snapshot }) => hasSucceeded(snapshot))?.time ?? 0);
  const backups = volumes.flatMap((runs) => runs.find(({ snapshot }) => holdsBackup(snapshot))?.snapshot ?? []);
  // A volume counts once, however many repositories it goes to.
  const sizes = new Map(backups.map(({ status }) => [status?.snapshot?.identity.sourcePath, status?.stats?.sizeBytes]));
  const known = [...sizes.values()].filter((size) => size !== undefined);
  const [newestBackup] = newestFirst(staying.filter(({ status }) => status?.snapshot));
  const results = [
    ['Failed', failed.length > 0],
    ['Lost', newestBackup && isLost(newestBackup)],
    ['Succeeded', last.some(holdsBackup)],
    ['Unchanged', last.length > 0],
  ] as const;
  return {
    result: results.find(([, applies]) => applies)?.[0],
    failed,
    time: (times.length > 0 && Math.min(...times)) || undefined,
    sizeBytes: known.length > 0 ? known.reduce((sum, size) => sum + size) : undefined,
    durationSeconds: Math.max(0, ...backups.map(({ status }) => status?.timing?.durationSeconds ?? 0)),
  };
}
