// Chooses the snapshot of a fill, once and before a byte is written. Only a look that succeeded can find "no snapshot",
// and only where it missed no history does that give an empty volume.

import { type Recorded, type ResolvedRestore, variantOf } from '@kopiur/shared/api';
import type { Reason } from '@kopiur/shared/api/reason';
import { parseDuration } from '@kopiur/shared/duration';
import { liesAhead } from '@kopiur/shared/future';
import { formatIdentity, resolveIdentity } from '@kopiur/shared/identity';
import type { Question } from '@kopiur/shared/mover/resolve';
import { isLost } from '@kopiur/shared/phase';
import { refTo } from '@kopiur/shared/repository-key';
import type { AnyRepository, Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { startEmptyCommand, startsEmpty } from '../../model/claims/start-empty.ts';
import { requireOwnIdentity } from '../../model/collision.ts';
import { stalled, waiting } from '../../pass/conditions.ts';
import { timestamp } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { ask, askAgain } from './ask.ts';
import { leavingIds, reportCaveats } from './caveats.ts';
import { type Fill, type Standing, setMemo } from './fill.ts';
import type { Origin } from './gate.ts';
import { type Missed, missedByListing, missedByName } from './missed.ts';
import { awaitRecordedIdentity, inheritsRecorded, requireRecorded, usesRecorded } from './ownership.ts';
import { derivePath, isAssumed } from './source-path.ts';

/** A choice with an id and no resolution is an older release's. */
export function resolutionOf(resolved: ResolvedRestore | undefined): string | undefined {
  return resolved?.resolution ?? (resolved?.kopiaSnapshotID ? 'Snapshot' : undefined);
}

/** Returns nothing once `record.resolved` holds the choice. */
export async function choose(fill: Fill, origin: Origin): Promise<Standing | undefined> {
  const { draft, record } = fill;
  if (resolutionOf(record.resolved)) return undefined;
  const { source, policy } = draft.object.spec;
  if (startsEmpty(fill.claim ?? draft.object))
    return recordEmpty(fill, origin.repository, 'An annotation asks to start empty.');
  if (liesAhead(record.waitStartedAt, draft.round.now)) record.waitStartedAt = undefined;
  if (policy?.waitTimeout !== undefined) record.waitStartedAt ??= timestamp(draft.round.now);
  const { type, value } = variantOf(source);
  switch (type) {
    case 'snapshotRef':
      return chooseObject(fill, origin, value.name);
    case 'identity': {
      const { username, hostname, sourcePath, snapshotID: id, asOf, offset } = value;
      const identity = { username, hostname, sourcePath };
      // A given id needs no listing, unless its absence or its recorded identity matters.
      const plain =
        id && policy?.waitTimeout === undefined && policy?.onMissingSnapshot !== 'Continue' && !usesRecorded(fill);
      return plain
        ? recordChoice(fill, origin.repository, { kopiaSnapshotID: id, identity })
        : chooseListed(fill, origin, { identity, id, asOf, offset, passOverEmpty: true });
    }
    case 'fromPolicy': {
      if (!origin.policy || !origin.repository) throw new Error('The gate let a Restore through without its policy.');
      const path = value.sourcePath ?? derivePath(origin.policy, fill.claimName);
      if (path === undefined) {
        const message = `Policy ${value.name} files its volumes in several ways, so the path of claim ${fill.claimName} is unknown. Set source.fromPolicy.sourcePath.`;
        return { ...stalled('SourcePathAmbiguous', message), phase: 'Failed' };
      }
      reportAssumedPath(fill, origin.policy, value.sourcePath === undefined ? path : undefined);
      const resolved = await resolveIdentity(origin.policy, origin.repository.spec.identityDefaults, path);
      if ('problem' in resolved)
        return stalled('InvalidSpec', `The identity of policy ${value.name} cannot be resolved: ${resolved.problem}`);
      const { identity } = resolved;
      const use = { policy: origin.policy, repository: origin.repository, identity, onlyReads: true };
      const passOverEmpty = origin.policy.spec.collapseGuard !== false;
      const collision = await requireOwnIdentity(draft.round, use);
      if (!collision)
        return chooseListed(fill, origin, { identity, asOf: value.asOf, offset: value.offset, passOverEmpty });
      setMemo(fill, {});
      return collision;
    }
  }
}

function reportAssumedPath({ draft, claimName }: Fill, policy: SnapshotPolicy, derived: string | undefined): void {
  if (derived === undefined) draft.clear('SourcePathKnown', 'SourcePathGiven', 'The spec gives the path.');
  else if (isAssumed(policy, claimName)) {
    const message = `Policy ${policy.metadata.name} has several sources, and none is claim ${claimName}, so the first, ${derived}, is restored. Set source.fromPolicy.sourcePath to choose.`;
    draft.setCondition('SourcePathKnown', false, 'SourcePathAssumed', message, 'Warning');
  }
}

function chooseObject(fill: Fill, { snapshot, repository }: Origin, name: string): Standing | undefined {
  if (!snapshot?.status?.snapshot || isLost(snapshot)) {
    const missing = `Snapshot ${name} ${lackOf(snapshot)}.`;
    if (inheritsRecorded(fill)) return awaitRecordedIdentity(missing);
    if (fill.draft.round.now >= deadlineOf(fill)) {
      const missed = missedByName(fill, snapshot);
      return holdFor(fill, missing, missed) ?? giveUp(fill, repository, 'SnapshotNotFound', missing, missed);
    }
    if (snapshot) fill.draft.lingerFor(snapshot.metadata.creationTimestamp);
    return waiting('WaitingForSnapshot', `${missing} Waiting for it until policy.waitTimeout has passed.`, {
      blocks: 'Resolved',
    });
  }
  // A scan may fill the record in later, and a chosen Snapshot is not read again.
  const hold = requireRecorded(fill, snapshot.status.recorded, `Snapshot ${name}`);
  if (hold) return hold;
  const { kopiaSnapshotID, identity } = snapshot.status.snapshot;
  reportCaveats(fill, { endTime: snapshot.status.timing?.endTime });
  const snapshotRef = { name, namespace: snapshot.metadata.namespace };
  return recordChoice(
    fill,
    repository,
    { kopiaSnapshotID, identity, snapshotRef },
    snapshot.status.timing?.startTime,
    snapshot.status.recorded,
  );
}

function lackOf(snapshot: Snapshot | undefined): string {
  if (!snapshot) return 'does not exist';
  if (isLost(snapshot)) return 'is lost: its repository no longer holds the backup';
  return `holds no backup (its phase is ${snapshot.status?.phase ?? 'Pending'})`;
}

/** The listing carries each snapshot's recorded identity, so data and identity always come from the same one. */
async function chooseListed(
  fill: Fill,
  { repository }: Origin,
  question: Omit<Question, 'key'>,
): Promise<Standing | undefined> {
  if (!repository) throw new Error('The gate let a Restore through without its repository.');
  const leaving = question.id ? undefined : await leavingIds(fill.draft.round, repository, question.identity);
  const reply = await ask(fill, repository, { ...question, leaving });
  if (isOutcome(reply)) return reply;
  if (reply.found) {
    const { id, identity, startTime, endTime, recorded, files } = reply.found.snapshot;
    const unexpectedlyEmpty = files === 0 && question.passOverEmpty && !question.id;
    reportCaveats(fill, { endTime, passedOver: reply.found.passedOver, unexpectedlyEmpty });
    return recordChoice(fill, repository, { kopiaSnapshotID: id, identity }, startTime, recorded);
  }
  const hint =
    'fromPolicy' in fill.draft.object.spec.source ? ' If the path is wrong, set source.fromPolicy.sourcePath.' : '';
  const missing = `In the repository no snapshot matched ${formatIdentity(question.identity)}.${hint}`;
  if (inheritsRecorded(fill)) return askAgain(fill, awaitRecordedIdentity(missing));
  const deadline = deadlineOf(fill);
  if (reply.askedAt >= deadline) {
    const missed = await missedByListing(fill, repository, { ...question, leaving }, reply);
    const hold = holdFor(fill, missing, missed);
    // The cause may pass unaided: a policy is applied later, an erasure ends, a mirror catches up.
    return hold ? askAgain(fill, hold) : giveUp(fill, repository, 'MoverJobFailed', missing, missed);
  }
  return askAgain(
    fill,
    waiting('WaitingForSnapshot', `${missing} Looking again until policy.waitTimeout has passed.`),
    deadline,
  );
}

/** Absolute, so that restarts do not move it. Without `waitTimeout` the first look is the last. */
function deadlineOf({ draft: { object }, record }: Fill): number {
  const timeout = parseDuration(object.spec.policy?.waitTimeout ?? '');
  if (!timeout || !record.waitStartedAt) return 0;
  return (
    Math.max(Date.parse(record.waitStartedAt), Date.parse(object.metadata.creationTimestamp ?? '')) + timeout * 1000
  );
}

function continues({ draft: { object } }: Fill): boolean {
  const { policy, source, rollback } = object.spec;
  return (policy?.onMissingSnapshot ?? ('fromPolicy' in source && !rollback ? 'Continue' : 'Fail')) === 'Continue';
}

/** `Continue` is for an app that has never been backed up. */
function holdFor(fill: Fill, missing: string, missed: Missed | undefined): Standing | undefined {
  if (!missed?.reason || !continues(fill)) return undefined;
  const message = `${missing} ${missed.message} To start empty on purpose, run: ${startEmptyCommand(fill.claim ?? fill.draft.object)}`;
  return stalled(missed.reason, message, { blocks: 'Resolved' });
}

function giveUp(
  fill: Fill,
  repository: AnyRepository | undefined,
  reason: Reason,
  missing: string,
  missed: Missed | undefined,
): Standing | undefined {
  const { draft, record } = fill;
  const message = missed ? `${missing} ${missed.message}` : missing;
  if (continues(fill)) return recordEmpty(fill, repository, message);
  setMemo(fill, {});
  record.failure = { kopiaErrorClass: 'NotFound', message, retryRecommended: false };
  draft.setCondition('Resolved', false, 'SnapshotNotFound', message);
  return { ...stalled(reason, message), phase: 'Failed' };
}

function recordEmpty(fill: Fill, repository: AnyRepository | undefined, why: string): undefined {
  const { draft, record } = fill;
  setMemo(fill, {});
  record.resolved = {
    resolution: 'NoSnapshot',
    repository: repository && refTo(repository),
    pinnedAt: timestamp(draft.round.now),
  };
  const isStream = 'streamExec' in draft.object.spec.target;
  const message = `${why} ${isStream ? 'The command does not run.' : 'The volume is provided as it is, with nothing restored.'}`;
  draft.setCondition('Resolved', true, 'NoSnapshotContinue', message, 'Warning');
}

function recordChoice(
  fill: Fill,
  repository: AnyRepository | undefined,
  choice: ResolvedRestore,
  startTime?: string,
  recorded?: Recorded,
): undefined {
  const { draft, record } = fill;
  record.resolved = {
    resolution: 'Snapshot',
    ...choice,
    repository: repository && refTo(repository),
    pinnedAt: timestamp(draft.round.now),
  };
  setMemo(fill, { startTime, recorded });
  draft.setCondition('Resolved', true, 'SourceResolved', `kopia snapshot ${choice.kopiaSnapshotID} is chosen.`);
}
