// Chooses the snapshot of a fill, once and before a byte is written. Only a look that succeeded can find "no snapshot",
// and only where it missed no history does that give an empty volume.

import type { ResolvedRestore } from '@kopiur/shared/api';
import type { Reason } from '@kopiur/shared/api/reason';
import { parseDuration } from '@kopiur/shared/duration';
import { liesAhead } from '@kopiur/shared/future';
import { formatIdentity, resolveIdentity } from '@kopiur/shared/identity';
import type { Question } from '@kopiur/shared/mover/resolve';
import { isLost } from '@kopiur/shared/phase';
import { refTo } from '@kopiur/shared/repository-key';
import type { AnyRepository, Restore, Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { startEmptyCommand, startsEmpty } from '../../model/claims/start-empty.ts';
import { requireOwnIdentity } from '../../model/collision.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { timestamp } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { ask, askAgain, type Reply } from './ask.ts';
import { leavingIds, reportCaveats } from './caveats.ts';
import { type Fill, type Memo, type Standing, setMemo } from './fill.ts';
import { type Origin, originAhead } from './gate.ts';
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
  if ('snapshotRef' in source) return chooseObject(fill, origin, source.snapshotRef.name);
  const question = await questionOf(fill, origin, source);
  if (isOutcome(question)) return question;
  return needsListing(fill, question)
    ? chooseListed(fill, origin, question)
    : recordChoice(fill, origin.repository, { kopiaSnapshotID: question.id, identity: question.identity });
}

/**
 * Leaves the question for the repository's first connect, if `hold` waits for that. It decides nothing: `choose` poses
 * the question again, and takes the answer only if it is the same.
 */
export async function askAhead(fill: Fill, hold: Outcome): Promise<void> {
  const { source } = fill.draft.object.spec;
  if ('snapshotRef' in source || resolutionOf(fill.record.resolved) || startsEmpty(fill.claim ?? fill.draft.object))
    return;
  const origin = await originAhead(fill, hold);
  if (!origin?.repository) return;
  const question = await questionOf(fill, origin, source);
  if (!isOutcome(question) && needsListing(fill, question)) await askLeaving(fill, origin.repository, question);
}

type Wanted = Omit<Question, 'key'>;
type ListedSource = Exclude<Restore['spec']['source'], { snapshotRef: unknown }>;

async function questionOf(fill: Fill, origin: Origin, source: ListedSource): Promise<Wanted | Standing> {
  if ('identity' in source) {
    const { username, hostname, sourcePath, snapshotID: id, asOf, offset } = source.identity;
    return { identity: { username, hostname, sourcePath }, id, asOf, offset, passOverEmpty: true };
  }
  const { policy, repository } = origin;
  const { name, sourcePath, asOf, offset } = source.fromPolicy;
  if (!policy || !repository) throw new Error('The gate let a Restore through without its policy.');
  const path = sourcePath ?? derivePath(policy, fill.claimName);
  if (path === undefined) {
    const message = `Policy ${name} files its volumes in several ways, so the path of claim ${fill.claimName} is unknown. Set source.fromPolicy.sourcePath.`;
    return { ...stalled('SourcePathAmbiguous', message), phase: 'Failed' };
  }
  reportAssumedPath(fill, policy, sourcePath === undefined ? path : undefined);
  const resolved = await resolveIdentity(policy, repository.spec.identityDefaults, path);
  if ('problem' in resolved)
    return stalled('InvalidSpec', `The identity of policy ${name} cannot be resolved: ${resolved.problem}`);
  const { identity } = resolved;
  const collision = await requireOwnIdentity(fill.draft.round, { policy, repository, identity, onlyReads: true });
  if (!collision) return { identity, asOf, offset, passOverEmpty: policy.spec.collapseGuard !== false };
  setMemo(fill, {});
  return collision;
}

/** A given id needs none, unless its absence or its recorded identity matters. */
function needsListing(fill: Fill, { id }: Wanted): boolean {
  const { policy } = fill.draft.object.spec;
  return !id || policy?.waitTimeout !== undefined || policy?.onMissingSnapshot === 'Continue' || usesRecorded(fill);
}

async function askLeaving(
  fill: Fill,
  repository: AnyRepository,
  question: Wanted,
): Promise<{ leaving: string[] | undefined; reply: Reply | Standing }> {
  const leaving = question.id ? undefined : await leavingIds(fill.draft.round, repository, question);
  return { leaving, reply: await ask(fill, repository, { ...question, leaving }) };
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
  const memo = { startTime: snapshot.status.timing?.startTime, recorded: snapshot.status.recorded };
  return recordChoice(fill, repository, { kopiaSnapshotID, identity, snapshotRef }, memo);
}

function lackOf(snapshot: Snapshot | undefined): string {
  if (!snapshot) return 'does not exist';
  if (isLost(snapshot)) return 'is lost: its repository no longer holds the backup';
  return `holds no backup (its phase is ${snapshot.status?.phase ?? 'Pending'})`;
}

/** The listing carries each snapshot's recorded identity, so data and identity always come from the same one. */
async function chooseListed(fill: Fill, { repository }: Origin, question: Wanted): Promise<Standing | undefined> {
  if (!repository) throw new Error('The gate let a Restore through without its repository.');
  const { leaving, reply } = await askLeaving(fill, repository, question);
  if (isOutcome(reply)) return reply;
  if (reply.found) {
    const { snapshot, rootObject } = reply.found;
    const { id, identity, startTime, endTime, recorded, files } = snapshot;
    const unexpectedlyEmpty = files === 0 && question.passOverEmpty && !question.id;
    reportCaveats(fill, { endTime, passedOver: reply.found.passedOver, unexpectedlyEmpty });
    const known = rootObject ? { snapshot, rootObject } : undefined;
    return recordChoice(fill, repository, { kopiaSnapshotID: id, identity }, { startTime, recorded, known });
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
  memo: Memo = {},
): undefined {
  const { draft, record } = fill;
  record.resolved = {
    resolution: 'Snapshot',
    ...choice,
    repository: repository && refTo(repository),
    pinnedAt: timestamp(draft.round.now),
  };
  setMemo(fill, memo);
  draft.setCondition('Resolved', true, 'SourceResolved', `kopia snapshot ${choice.kopiaSnapshotID} is chosen.`);
}
