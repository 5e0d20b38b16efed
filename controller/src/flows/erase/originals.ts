import { h8 } from '@kopiur/shared/hash';
import { formatIdentity } from '@kopiur/shared/identity';
import { statedOrigin } from '@kopiur/shared/origin';
import { GROUP } from '@kopiur/shared/resources';
import { orderOf } from '../../jobs/run/follow.ts';
import { isRetired } from '../../kube/jobs.ts';
import type { AnyRepository, Job, Snapshot } from '../../kube/objects.ts';
import { cameFrom, REPLICATION_LABEL, sourceIdOf } from '../../model/catalog/copies.ts';
import { idOf } from '../../model/catalog/holdings.ts';
import type { Plan } from '../../pass/plan.ts';
import { snapshotIndex } from '../../pass/records.ts';
import { perRound, timestamp } from '../../pass/round.ts';

/** On a copy: when the operator erased its original. */
const ORIGINAL_DELETED = `${GROUP}/original-deleted`;
/** An object's annotations may take 256 KiB together. */
const MAX_MARKS_ON_JOB = 2000;

const copiesByStart = snapshotIndex((each) => (statedOrigin(each) === 'replicated' ? startKey(each) : undefined));

const openMigrations = perRound(({ view }) =>
  view.jobs().filter((job) => job.metadata.labels?.[REPLICATION_LABEL] !== undefined && !isRetired(job)),
);

/** Call it when a mover reports that it erased `original`, before that object goes. It is safe to repeat. */
export function markCopies(plan: Plan, original: Snapshot, repository: AnyRepository): void {
  const { round } = plan;
  const [key, uniqueId] = [startKey(original), repository.status?.uniqueId];
  if (key === undefined || uniqueId === undefined) return;
  for (const copy of copiesByStart(round.view.records('everywhere'), key)) {
    const isFromThere = sourceIdOf(copy) === uniqueId || cameFrom(copy, repository);
    if (isFromThere && isCopyOf(copy, original)) markCopy(plan, copy);
  }
  // A run that is under way may have made a copy that has no object yet.
  const mark = jobMark(original);
  for (const job of openMigrations(round)) {
    const noted = job.metadata.annotations ?? {};
    const hasRoom = !(mark in noted) && Object.keys(noted).length < MAX_MARKS_ON_JOB;
    if (hasRoom && orderOf(job, 'migrate')?.source.uniqueId === uniqueId) plan.annotate(job, mark, 'true');
  }
}

/** Hands what was noted on a run's Job to its copies. Returns whether all of them had it already. */
export function handOnMarks(plan: Plan, job: Job, copies: readonly Snapshot[]): boolean {
  const noted = job.metadata.annotations ?? {};
  const due = copies.filter((copy) => !isOriginalDeleted(copy) && jobMark(copy) in noted);
  for (const copy of due) markCopy(plan, copy);
  return due.length === 0;
}

export function isOriginalDeleted({ metadata }: Snapshot): boolean {
  return metadata.annotations?.[ORIGINAL_DELETED] !== undefined;
}

/** A pin changes the original's id, and the Rust operator wrote some times with fewer digits. */
export function isCopyOf(copy: Snapshot, original: Snapshot): boolean {
  const sameStart = copy.status?.timing?.startTime === original.status?.timing?.startTime;
  const sameId = copy.status?.copiedFrom?.sourceManifestId === idOf(original);
  return (sameStart || sameId) && startKey(copy) !== undefined && startKey(copy) === startKey(original);
}

function markCopy(plan: Plan, copy: Snapshot): void {
  if (!isOriginalDeleted(copy)) plan.annotate(copy, ORIGINAL_DELETED, timestamp(plan.round.now));
}

function jobMark(snapshot: Snapshot): string {
  return `${GROUP}/erased-${h8(startKey(snapshot) ?? '')}${h8(snapshot.status?.timing?.startTime ?? '')}`;
}

/** The identity, and the second in which the backup began. */
function startKey({ status }: Snapshot): string | undefined {
  const second = Math.floor(Date.parse(status?.timing?.startTime ?? '') / 1000);
  return status?.snapshot && !Number.isNaN(second)
    ? `${second} ${formatIdentity(status.snapshot.identity)}`
    : undefined;
}
