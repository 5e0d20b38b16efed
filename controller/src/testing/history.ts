// Finished Snapshots, as a backup leaves them.
import { finalizers, labels } from '@kopiur/shared/names';
import { object } from './objects.ts';

export const IDENTITY = { username: 'app', hostname: 'shop', sourcePath: '/pvc/data' };

/** A Succeeded Snapshot of policy `app` in Repository `main`, whose kopia id is `id-<name>`. */
export function backup(name, endTime = '2026-03-01T00:00:00Z', { spec, metadata, status } = {}) {
  return object(
    'Snapshot',
    name,
    { policyRef: { name: 'app' }, deletionPolicy: 'Delete', ...spec },
    {
      metadata: {
        finalizers: [finalizers.snapshotCleanup],
        ...metadata,
        labels: { [labels.config]: 'app', ...metadata?.labels },
      },
      status: {
        phase: 'Succeeded',
        origin: 'manual',
        snapshot: { kopiaSnapshotID: `id-${name}`, identity: IDENTITY },
        timing: { startTime: endTime, endTime },
        resolved: { repository: { kind: 'Repository', name: 'main', namespace: 'shop' } },
        ...status,
      },
    },
  );
}

/** One backup a day, the newest first: `day1` ended on 1 March 2026. */
export function dailyBackups(count, options, prefix = 'day') {
  return Array.from({ length: count }, (_, index) =>
    backup(`${prefix}${index + 1}`, new Date(Date.UTC(2026, 2, 1 - index)).toISOString(), options),
  );
}
