// A populator serves every claim that names it, for as long as it exists. A claim that is made again starts clean, and
// so gets the newest snapshot.

import type { RestoreClaim } from '@kopiur/shared/api';
import { type Reason, readReason } from '@kopiur/shared/api/reason';
import { groupBy } from '@kopiur/shared/group';
import { labels } from '@kopiur/shared/names';
import { claimsOfJob, hasFinished } from '../../kube/jobs.ts';
import type { PersistentVolumeClaim } from '../../kube/objects.ts';
import { isInService } from '../../model/claims/unfilled.ts';
import { conditionOf, ready, stalled, waiting } from '../../pass/conditions.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import { requireValidSpec } from '../../pass/steps.ts';
import { discardUnlessKept } from '../../volumes/binding.ts';
import { AS_EXPECTED } from './caveats.ts';
import {
  claimsOf,
  endHandover,
  HIJACKED,
  HIJACKED_REASON,
  handedVolume,
  isBound,
  markHijacked,
  POPULATE,
  primeName,
} from './claims.ts';
import { conclude, memoOf, memos, type Phase, type RestoreDraft, type Standing, setMemo } from './fill.ts';
import { advanceClaim, type ClaimFill, type Move } from './handshake.ts';

export async function planPopulator(draft: RestoreDraft): Promise<void> {
  const { round, object: restore, status } = draft;
  if (round.settings.scope === 'namespaced') {
    const message =
      'A populator needs access to PersistentVolumes. Use target.pvc or target.pvcRef, or install with installScope: cluster.';
    return conclude(draft, stalled('InvalidSpec', message));
  }
  const { claims, primes } = await claimsOf(round, restore);
  const fills = claims.map((claim): ClaimFill => {
    const key = claim.metadata.uid;
    const prime = primes.find(({ metadata }) => metadata.name === primeName(key));
    return {
      draft,
      key,
      claim,
      prime,
      claimName: claim.metadata.name,
      record: recordFor(draft, claim, claims.length === 1),
      alone: claims.length === 1,
    };
  });
  status.claims =
    fills.length > 0 ? Object.fromEntries(fills.map(({ claimName, record }) => [claimName, record])) : undefined;
  // A new claim must never show under the old claim's Completed, even for the length of a write.
  if (status.phase === 'Completed' && !claims.every(isBound))
    conclude(draft, waiting('ClaimRecreated', 'A new claim asks to be filled.'));
  await reapLeftovers(draft, claims, primes);

  const moves: Move[] = [];
  for (const fill of fills) {
    const move = settled(fill) ?? (await advanceClaim(fill));
    Object.assign(fill.record, { phase: move.phase, reason: move.standing.reason, message: move.standing.message });
    fill.record.sourcePath = fill.record.resolved?.identity?.sourcePath;
    moves.push(move);
  }
  const standing =
    moves.length > 0
      ? summarize(moves)
      : ((await requireValidSpec(draft)) ?? waiting('AwaitingPvcDataSourceRef', UNCLAIMED));
  mirror(draft, fills, standing);
  conclude(draft, standing);
  for (const { afterwards } of moves) await afterwards?.();
}

const UNCLAIMED = 'No claim names this Restore in its spec.dataSourceRef yet.';

function recordFor({ status }: RestoreDraft, claim: PersistentVolumeClaim, alone: boolean): RestoreClaim {
  const { name, uid } = claim.metadata;
  const known = status.claims && Object.hasOwn(status.claims, name) ? status.claims[name] : undefined;
  if (known && known.uid === uid) return known;
  // The Rust operator kept an only claim's outcome at the top level. A success there stands, and so does a hijack.
  const earlier = !status.claims && alone && isBound(claim) ? conditionOf({ status }, 'Ready') : undefined;
  if (!earlier) return { uid };
  const outcome = { uid, reason: earlier.reason, message: earlier.message, resolved: status.resolved };
  if (earlier.reason === HIJACKED_REASON) return { ...outcome, phase: 'Failed' };
  return status.phase === 'Completed' && earlier.reason !== 'TargetAlreadyBound'
    ? { ...outcome, phase: 'Populated' }
    : { uid };
}

/** A claim that is done with costs no request. A failed one keeps its Job and prime until it is made again. */
function settled(fill: ClaimFill): Move | undefined {
  const { phase, message = '' } = fill.record;
  const reason = reasonOf(fill);
  const mended = phase === 'Failed' && isBound(fill.claim) && isInService(fill.draft.round, fill.claim);
  if (mended) Object.assign(fill.record, { failure: undefined, logTail: undefined });
  else if (phase === 'Failed') return { phase, standing: stalled(reason, message), afterwards: () => stopAsking(fill) };
  const done =
    (phase === 'Populated' || phase === 'AlreadyBound') && isBound(fill.claim) && !memoOf(fill) && !isLive(fill.prime);
  return done ? { phase, standing: ready(reason, message) } : undefined;
}

function isLive(prime: PersistentVolumeClaim | undefined): boolean {
  return prime !== undefined && !prime.metadata.deletionTimestamp && !prime.metadata.annotations?.[HIJACKED];
}

function stopAsking(fill: ClaimFill): void {
  const job =
    fill.record.job === undefined ? undefined : fill.draft.round.view.job(fill.record.job, fill.draft.namespace);
  if (job && (!hasFinished(job) || reasonOf(fill) === 'MoverPodWedged')) fill.draft.delete(job);
  if (reasonOf(fill) === HIJACKED_REASON) markHijacked(fill.draft, fill.prime);
  setMemo(fill, undefined);
}

/** Removes what was made for claims that are gone. */
async function reapLeftovers(
  draft: RestoreDraft,
  claims: PersistentVolumeClaim[],
  primes: PersistentVolumeClaim[],
): Promise<void> {
  const { round, object: restore } = draft;
  const uids = new Set(claims.map(({ metadata }) => metadata.uid));
  const wanted = new Set([...uids].map(primeName));
  for (const job of round.view.jobs()) {
    const ours = job.metadata.labels?.[labels.op] === POPULATE && isOwnedBy(job, restore);
    if (ours && !claimsOfJob(job).some((name) => wanted.has(name))) draft.delete(job);
  }
  for (const prime of primes)
    if (!wanted.has(prime.metadata.name) && !prime.metadata.annotations?.[HIJACKED])
      await discardUnlessKept(draft, prime);
  for (const key of Object.keys(draft.recall(memos) ?? {}).filter((uid) => !uids.has(uid))) {
    const volume = await handedVolume(round, key);
    if (volume) endHandover(draft, volume, 'original');
    setMemo({ draft, key }, undefined);
  }
}

const PHASES: [Phase, Move['phase'][]][] = [
  ['Failed', ['Failed']],
  ['Restoring', ['Populating', 'Rebinding']],
  ['Pending', ['Pending']],
  ['Completed', ['Populated', 'AlreadyBound']],
];

/** The Restore stands where its worst claim does. */
function summarize(moves: readonly Move[]): Standing {
  for (const [phase, claimPhases] of PHASES) {
    const alike = moves.filter((move) => claimPhases.includes(move.phase));
    // One claim's data must not hide that another started empty.
    const empty =
      phase === 'Completed' ? alike.find(({ standing }) => standing.reason === 'NoSnapshotContinue') : undefined;
    const worst = empty ?? alike[0];
    if (!worst) continue;
    if (moves.length === 1) return { phase, ...worst.standing };
    const tally = [...groupBy(moves, (move) => move.phase)].map(([name, some]) => `${some.length} ${name}`).join(', ');
    const reason = phase === 'Failed' ? 'ClaimFailed' : worst.standing.reason;
    return {
      ...worst.standing,
      phase,
      reason,
      message: `Of ${moves.length} claims: ${tally}. ${worst.standing.message}`,
    };
  }
  throw new Error('A claim has a phase that no phase of the Restore covers.');
}

/** The top level of the status describes an only claim, and nothing when there are several. */
function mirror(draft: RestoreDraft, fills: readonly ClaimFill[], { reason }: Standing): void {
  const { status, namespace } = draft;
  const only = fills.length === 1 ? fills[0] : undefined;
  const { resolved, waitStartedAt, failure, logTail, pvcPrime } = only?.record ?? {};
  Object.assign(status, structuredClone({ resolved, waitStartedAt, failure, logTail }));
  status.target = only
    ? { pvcRef: { name: only.claimName, namespace }, pvcPrime }
    : fills.length === 0
      ? { pvcPrime: 'awaiting-claim' }
      : undefined;
  if (only && !resolved) for (const type of ['RestoredInFull', AS_EXPECTED]) draft.removeCondition(type);
  if (fills.length === 0) draft.setCondition('AwaitingClaim', true, 'AwaitingPvcDataSourceRef', UNCLAIMED);
  else if (reason === 'AwaitingPodSchedule')
    draft.setCondition('AwaitingClaim', true, reason, 'A claim waits for its first pod.');
  else draft.setCondition('AwaitingClaim', false, 'ClaimsObserved', 'A claim names this Restore.');
  if (!fills.some(({ record }) => record.resolved) && draft.condition('Resolved')?.status === 'True')
    draft.removeCondition('Resolved');
}

function reasonOf({ record }: ClaimFill): Reason {
  return readReason(record.reason ?? '');
}
