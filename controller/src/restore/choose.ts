// Pins the snapshot of a fill, once and before a byte is written. Only a look that succeeded can find "no snapshot".
import {
  type AnyRepository,
  type Recorded,
  type ResolvedRestore,
  type SnapshotPolicy,
  variantOf,
} from '@kopiur/shared/api';
import { parseDuration } from '@kopiur/shared/duration';
import { formatIdentity, resolveIdentity } from '@kopiur/shared/identity';
import type { Question } from '@kopiur/shared/mover/resolve';
import { refTo } from '@kopiur/shared/repository-key';
import { stalled, waiting } from '../pass/conditions.ts';
import { timestamp } from '../pass/round.ts';
import { isOutcome } from '../pass/steps.ts';
import { ask, askAgain } from './ask.ts';
import { type Fill, type Standing, setMemo } from './fill.ts';
import type { Origin } from './gate.ts';
import { awaitRecordedIdentity, inheritsRecorded, requireRecorded } from './ownership.ts';
import { derivePath, isAssumed } from './source-path.ts';

/** A pin with an id and no resolution is an older release's. */
export function resolutionOf(resolved: ResolvedRestore | undefined): string | undefined {
  return resolved?.resolution ?? (resolved?.kopiaSnapshotID ? 'Snapshot' : undefined);
}

/** Returns nothing once `record.resolved` holds the choice. */
export async function choose(fill: Fill, origin: Origin): Promise<Standing | undefined> {
  const { draft, record } = fill;
  if (resolutionOf(record.resolved)) return undefined;
  const { source, policy } = draft.object.spec;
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
        id && policy?.waitTimeout === undefined && policy?.onMissingSnapshot !== 'Continue' && !inheritsRecorded(fill);
      return plain
        ? pin(fill, origin.repository, { kopiaSnapshotID: id, identity })
        : chooseListed(fill, origin, { identity, id, asOf, offset });
    }
    case 'fromPolicy': {
      if (!origin.policy) throw new Error('The gate let a Restore through without its policy.');
      const path = value.sourcePath ?? derivePath(origin.policy, fill.claimName);
      if (path === undefined) {
        const message = `Policy ${value.name} files its volumes in several ways, so the path of claim ${fill.claimName} is unknown. Set source.fromPolicy.sourcePath.`;
        return { ...stalled('SourcePathAmbiguous', message), phase: 'Failed' };
      }
      reportAssumedPath(fill, origin.policy, value.sourcePath === undefined ? path : undefined);
      const resolved = await resolveIdentity(origin.policy, origin.repository?.spec.identityDefaults, path);
      if ('problem' in resolved)
        return stalled('InvalidSpec', `The identity of policy ${value.name} cannot be resolved: ${resolved.problem}`);
      return chooseListed(fill, origin, { identity: resolved.identity, asOf: value.asOf, offset: value.offset });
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
  if (!snapshot?.status?.snapshot) {
    const missing = snapshot
      ? `Snapshot ${name} holds no backup (its phase is ${snapshot.status?.phase ?? 'Pending'}).`
      : `Snapshot ${name} does not exist.`;
    if (inheritsRecorded(fill)) return awaitRecordedIdentity(missing);
    if (fill.draft.round.now >= deadlineOf(fill)) return giveUp(fill, repository, 'SnapshotNotFound', missing);
    if (snapshot) fill.draft.lingerFor(snapshot.metadata.creationTimestamp);
    return waiting('WaitingForSnapshot', `${missing} Waiting for it until policy.waitTimeout has passed.`, {
      blocks: 'Resolved',
    });
  }
  // A scan may fill the record in later, and a pinned Snapshot is not read again.
  const hold = requireRecorded(fill, snapshot.status.recorded, `Snapshot ${name}`);
  if (hold) return hold;
  const { kopiaSnapshotID, identity } = snapshot.status.snapshot;
  const snapshotRef = { name, namespace: snapshot.metadata.namespace };
  return pin(
    fill,
    repository,
    { kopiaSnapshotID, identity, snapshotRef },
    snapshot.status.timing?.startTime,
    snapshot.status.recorded,
  );
}

/** The listing carries each snapshot's recorded identity, so data and identity always come from the same one. */
async function chooseListed(
  fill: Fill,
  { repository }: Origin,
  question: Omit<Question, 'key'>,
): Promise<Standing | undefined> {
  if (!repository) throw new Error('The gate let a Restore through without its repository.');
  const reply = await ask(fill, repository, question);
  if (isOutcome(reply)) return reply;
  if (reply.snapshot) {
    const { id, identity, startTime, recorded } = reply.snapshot;
    return pin(fill, repository, { kopiaSnapshotID: id, identity }, startTime, recorded);
  }
  const hint =
    'fromPolicy' in fill.draft.object.spec.source ? ' If the path is wrong, set source.fromPolicy.sourcePath.' : '';
  const missing = `In the repository no snapshot matched ${formatIdentity(question.identity)}.${hint}`;
  if (inheritsRecorded(fill)) return askAgain(fill, awaitRecordedIdentity(missing));
  const deadline = deadlineOf(fill);
  if (reply.askedAt >= deadline) return giveUp(fill, repository, 'MoverJobFailed', missing);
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

function giveUp(
  fill: Fill,
  repository: AnyRepository | undefined,
  reason: string,
  missing: string,
): Standing | undefined {
  const { draft, record } = fill;
  const { policy, source } = draft.object.spec;
  setMemo(fill, {});
  switch (policy?.onMissingSnapshot ?? ('fromPolicy' in source ? 'Continue' : 'Fail')) {
    case 'Continue':
      record.resolved = {
        resolution: 'NoSnapshot',
        repository: repository && refTo(repository),
        pinnedAt: timestamp(draft.round.now),
      };
      draft.setCondition(
        'Resolved',
        true,
        'NoSnapshotContinue',
        `${missing} The volume is provided as it is, with nothing restored.`,
        'Warning',
      );
      return undefined;
    case 'Fail':
      record.failure = { kopiaErrorClass: 'NotFound', message: missing, retryRecommended: false };
      draft.setCondition('Resolved', false, 'SnapshotNotFound', missing);
      return { ...stalled(reason, missing), phase: 'Failed' };
  }
}

function pin(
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
