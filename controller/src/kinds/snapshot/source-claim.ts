// Only a claim that holds its data is backed up: an empty or half-restored one would become the newest snapshot.

import type { Reason } from '@kopiur/shared/api/reason';
import { liesAhead } from '@kopiur/shared/future';
import { failed } from '../../flows/undo/ending.ts';
import type { PersistentVolumeClaim, Restore, Snapshot } from '../../kube/objects.ts';
import { rollbackAhead } from '../../model/claims/rollbacks.ts';
import {
  bypassedPopulator,
  isInService,
  leavesClaimAlone,
  populatorOf,
  restoresInto,
  UNFINISHED,
  unfilledAdvice,
} from '../../model/claims/unfilled.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import type { Round } from '../../pass/round.ts';

export const SOURCE_AVAILABLE = 'SourcePvcAvailable';

/** After this the run fails, so that a schedule which forbids overlaps goes on with its other volumes. */
const PATIENCE_MS = 30 * 60_000;

interface Obstacle {
  reason: Reason;
  message: string;
}

/** The source claim once it is fit to be backed up, or what holds or ends the run. */
export async function awaitSourceClaim(draft: Draft<Snapshot>, name: string): Promise<PersistentVolumeClaim | Outcome> {
  const claim = await draft.round.view.get('PersistentVolumeClaim', name, draft.namespace);
  if (!claim || claim.metadata.deletionTimestamp) {
    const message = `Claim ${name} ${claim ? 'is being deleted' : 'does not exist'}. Create it, or correct the policy's sources.`;
    return hold(draft, { reason: 'SourcePvcMissing', message });
  }
  const obstacle = unfinishedRestore(draft, claim) ?? unbound(claim) ?? (await unpopulated(draft.round, claim));
  if (obstacle) {
    draft.lingerFor(claim.metadata.creationTimestamp);
    return hold(draft, obstacle);
  }
  draft.clear(SOURCE_AVAILABLE, 'SourcePvcFound', `Claim ${name} is bound.`);
  return claim;
}

function hold(draft: Draft<Snapshot>, { reason, message }: Obstacle): Outcome {
  const shown = draft.condition(SOURCE_AVAILABLE);
  // After a pass with a wrong clock, the wait would have no end.
  if (liesAhead(shown?.lastTransitionTime, draft.round.now)) return failed(reason, message, SOURCE_AVAILABLE);
  const waited = shown?.status === 'False' ? draft.round.now - Date.parse(shown.lastTransitionTime) : 0;
  if (waited > PATIENCE_MS) return failed(reason, `Gave up after 30m. ${message}`, SOURCE_AVAILABLE);
  return waiting(reason, message, { blocks: SOURCE_AVAILABLE, event: 'Warning' });
}

function unbound(claim: PersistentVolumeClaim): Obstacle | undefined {
  const { metadata, status } = claim;
  if (status?.phase === 'Bound') return undefined;
  const populator = populatorOf(claim);
  if (populator) return beingRestored(metadata.name, populator);
  return {
    reason: 'SourcePvcNotBound',
    message: `Claim ${metadata.name} is not bound to a volume, so it holds no data to back up. Start the workload that uses it.`,
  };
}

/** A bound claim need not hold its data: some provisioners ignore `dataSourceRef`, and so does a free volume. */
async function unpopulated(round: Round, claim: PersistentVolumeClaim): Promise<Obstacle | undefined> {
  const { name, namespace, uid } = claim.metadata;
  const populator = populatorOf(claim);
  if (!populator) return undefined;
  const restore = round.view.find('Restore', populator, namespace);
  const record = Object.values(restore?.status?.claims ?? {}).find((each) => each.uid === uid);
  if (record?.phase === 'Populated' || record?.phase === 'AlreadyBound' || isInService(round, claim)) return undefined;
  if (!record && !(await bypassedPopulator(round, claim))) return undefined;
  if (restore && round.settings.scope !== 'namespaced' && record?.phase !== 'Failed')
    return beingRestored(name, populator);
  const message = `Claim ${name} was bound to a volume that Restore ${populator} did not fill. ${unfilledAdvice(claim)}`;
  return { reason: 'SourcePvcRestoreFailed', message };
}

function unfinishedRestore({ round, object }: Draft<Snapshot>, claim: PersistentVolumeClaim): Obstacle | undefined {
  const { name, namespace, annotations } = claim.metadata;
  // A Restore of this very Snapshot waits for it, so waiting in turn would stop both.
  const restores = restoresInto(round, claim).filter((each) => !reads(each, object) && !leavesClaimAlone(each));
  const active =
    rollbackAhead(round, object, name) ??
    restores.find(({ status }) => status?.phase !== 'Completed' && status?.phase !== 'Failed');
  if (active) return beingRestored(name, active.metadata.name);
  const [only, ...others] = restores;
  const half = annotations?.[UNFINISHED];
  const neverFilled = only && 'pvc' in only.spec.target && [only, ...others].every(hasFailed);
  const culprit = half ?? (neverFilled ? only.metadata.name : undefined);
  if (culprit === undefined) return undefined;
  const steps = [
    ...(neverFilled ? [`delete Restore ${restores.map(({ metadata }) => metadata.name).join(' and ')}`] : []),
    ...(half === undefined ? [] : [`run: kubectl annotate pvc ${name} -n ${namespace} ${UNFINISHED}-`]),
  ];
  return {
    reason: 'SourcePvcRestoreFailed',
    message: `Restore ${culprit} did not finish, so claim ${name} may hold half of a backup. Restore it again. To back it up as it is, ${steps.join(', and ')}`,
  };
}

function beingRestored(claim: string, restore: string): Obstacle {
  const message = `Claim ${claim} is not backed up until Restore ${restore} has filled it. Its status says what it waits for.`;
  return { reason: 'SourcePvcBeingRestored', message };
}

function hasFailed({ status }: Restore): boolean {
  return status?.phase === 'Failed';
}

function reads({ metadata, spec: { source } }: Restore, snapshot: Snapshot): boolean {
  if (!('snapshotRef' in source)) return false;
  const { name, namespace } = source.snapshotRef;
  return name === snapshot.metadata.name && (namespace || metadata.namespace) === snapshot.metadata.namespace;
}
