// The Snapshot object that mirrors one kopia snapshot.

import { clip } from '@kopiur/shared/hash';
import type { StoredSnapshot } from '@kopiur/shared/mover/stored';
import { labels } from '@kopiur/shared/names';
import type { KubeObject } from '@kopiur/shared/reader';
import { refTo } from '@kopiur/shared/repository-key';
import type { AnyRepository, Snapshot } from '../../kube/objects.ts';
import { ready, withOutcome } from '../../pass/conditions.ts';
import { managedObject } from '../../pass/plan.ts';

export function discoveredRow(repository: AnyRepository, id: string, namespace: string): KubeObject {
  const { name, uid } = repository.metadata;
  const metadata = {
    name: `${clip(name, 230)}-disc-${id.slice(0, 16)}`,
    namespace,
    labels: { [labels.origin]: 'discovered', [labels.repositoryUid]: uid, [labels.snapshotId]: id },
  };
  return { ...managedObject('Snapshot', metadata, repository), spec: { deletionPolicy: 'Retain', pin: false } };
}

export function discoveredStatus(
  repository: AnyRepository,
  stored: StoredSnapshot,
  now: number,
): NonNullable<Snapshot['status']> {
  const { id, identity, description, startTime, endTime, sizeBytes, files, filesFailed, recorded, pinned } = stored;
  const outcome = ready('Discovered', 'Found in the repository. Deleting this object leaves the data alone.');
  const seconds = Math.round((Date.parse(endTime) - Date.parse(startTime)) / 1000);
  return {
    phase: 'Discovered',
    origin: 'discovered',
    observedGeneration: 1,
    conditions: withOutcome([], outcome, { now, generation: 1 }),
    snapshot: { kopiaSnapshotID: id, identity, description, writer: stored.writer, pins: stored.pins },
    timing: { startTime, endTime, orderTime: stored.orderTime, durationSeconds: seconds >= 0 ? seconds : undefined },
    stats: { sizeBytes, filesNew: files, filesFailed: filesFailed || undefined },
    resolved: { repository: refTo(repository) },
    recorded,
    pinned: pinned || undefined,
  };
}
