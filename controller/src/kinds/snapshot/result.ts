// From a finished backup Job to the Snapshot's status.

import type { Failure, ResolvedIdentity } from '@kopiur/shared/api';
import { failedAtConnect } from '@kopiur/shared/mover/failure';
import type { StoredSnapshot, Warning } from '@kopiur/shared/mover/stored';
import { firstBytes } from '@kopiur/shared/text';
import { type Ending, failed, succeeded } from '../../flows/undo/ending.ts';
import type { EndedJob } from '../../jobs/run/follow.ts';
import type { Snapshot } from '../../kube/objects.ts';
import { takeOnPins } from '../../model/history/pins.ts';
import type { Draft } from '../../pass/draft.ts';
import { timestamp } from '../../pass/round.ts';
import { reportSkippedEntries } from './advice.ts';
import { compareWithRecords } from './drift.ts';

const MAX_LOG_TAIL_BYTES = 4096;

export function readResult(draft: Draft<Snapshot>, ended: EndedJob<'backup'>): Ending {
  const { job, order, result, failure, cause, attempts } = ended;
  const { status } = draft;
  if (failure && cause === 'MoverResultLost') return failed(cause, failure.message);
  // A repeated order finds the manifest of its first run, which may have been pinned since.
  if (result) takeOnPins(draft, draft.object, result.snapshot?.pins, order);
  status.job = { ...status.job, attempts };
  status.timing ??= timing(
    job.status?.startTime ?? job.metadata.creationTimestamp ?? '',
    ended.endedAt || timestamp(draft.round.now),
  );
  if (failure && cause) {
    status.failure ??= failure;
    status.logTail ??= firstBytes([failure.message, failure.stderrTail].filter(Boolean).join('\n'), MAX_LOG_TAIL_BYTES);
    const ending = failed(cause === 'Reported' ? 'SnapshotFailed' : cause, failure.message);
    return { ...ending, doubtsRepository: cause !== 'Reported' || blamesRepository(failure) };
  }
  if (!order || !result) {
    const message = `Job ${job.metadata.name} of the previous operator completed. If no kopia snapshot is recorded here, a catalog scan finds it.`;
    return succeeded('Succeeded', 'SnapshotCreated', message);
  }
  compareWithRecords(draft, order.identity, result);
  reportWarnings(draft, result.warnings ?? []);
  const { files, dirs } = result.excluded ?? {};
  if (files || dirs) status.stats = { filesExcluded: files || undefined, dirsExcluded: dirs || undefined };
  if (!result.snapshot) {
    status.logTail = 'Nothing changed since the last snapshot.';
    return succeeded(
      'Unchanged',
      'SnapshotUnchanged',
      'Nothing changed since the last snapshot, so kopia kept no new one.',
    );
  }
  // The result comes from a tenant's pod. Deletion trusts the identity, so that is taken from the order.
  recordSnapshot(draft, result.snapshot, order.identity);
  return succeeded('Succeeded', 'SnapshotCreated', 'The source is backed up.');
}

function recordSnapshot(draft: Draft<Snapshot>, stored: StoredSnapshot, identity: ResolvedIdentity): void {
  const { status } = draft;
  const { id: kopiaSnapshotID, writer, pins, orderTime } = stored;
  status.snapshot = { kopiaSnapshotID, identity, description: stored.description || undefined, writer, pins };
  status.timing = { ...timing(stored.startTime, stored.endTime), orderTime };
  status.stats = {
    ...status.stats,
    sizeBytes: stored.sizeBytes,
    filesNew: stored.files,
    filesFailed: stored.filesFailed || undefined,
  };
  status.logTail = `Snapshot created: ${stored.id}`;
  if (stored.pinned) {
    status.pinned = true;
    draft.setCondition('Pinned', true, 'Pinned', 'The kopia snapshot carries the pin.');
  }
  reportSkippedEntries(draft, stored.filesFailed);
}

function reportWarnings(draft: Draft<Snapshot>, warnings: readonly Warning[]): void {
  const [first] = warnings;
  if (!first) return;
  // The reason comes from a tenant's pod, and the API server takes only a word.
  const reason = /^[A-Z][A-Za-z]{0,62}$/.test(first.reason) ? first.reason : 'BackupNotFaithful';
  draft.setCondition('BackupFaithful', false, reason, warnings.map(({ message }) => message).join(' '), 'Warning');
}

/** `startTime` is kept to the letter: it finds the snapshot again once a pin has changed its id. */
function timing(startTime: string, endTime: string): { startTime: string; endTime: string; durationSeconds: number } {
  return { startTime, endTime, durationSeconds: Math.round((Date.parse(endTime) - Date.parse(startTime)) / 1000) || 0 };
}

function blamesRepository(failure: Failure): boolean {
  return failedAtConnect(failure) || failure.kopiaErrorClass === 'RepositoryUnavailable';
}
