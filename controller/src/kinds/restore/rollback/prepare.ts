// All that a rollback does while the app still runs. Whatever can be known to fail, fails here.

import { isUnfinished } from '@kopiur/shared/phase';
import { owe } from '../../../flows/undo/debt.ts';
import { failed } from '../../../flows/undo/ending.ts';
import { isBlock, type PersistentVolumeClaim, type Snapshot } from '../../../kube/objects.ts';
import { appsIn, whyUnstoppable } from '../../../model/claims/apps.ts';
import { isAdmittedTo } from '../../../model/claims/rollbacks.ts';
import { conditionOf, type Outcome, stalled, waiting } from '../../../pass/conditions.ts';
import { FAULT } from '../../../pass/planner.ts';
import { isOutcome, requireValidSpec } from '../../../pass/steps.ts';
import { choose, resolutionOf } from '../choose.ts';
import { requireOwnNamespace } from '../direct.ts';
import type { Fill, RestoreDraft, Standing } from '../fill.ts';
import { passGate } from '../gate.ts';
import { userOf } from '../ownership.ts';
import { prepareRun } from '../run.ts';
import { requireFirstLife, requireNewRequest } from '../target.ts';
import { podsOnClaim, START_APPS } from './apps.ts';
import { awaitTurn } from './queue.ts';
import { buildSafety, nameFor, safetyOf } from './safety.ts';
import { enter, isOverdue, underWay } from './state.ts';

export async function begin(fill: Fill): Promise<Standing> {
  const { draft, claimName: name, record } = fill;
  const { round, object, namespace } = draft;
  const hold = (await requireValidSpec(draft)) ?? requireOwnNamespace(draft) ?? requireFeature(draft);
  if (hold) return hold;
  const claim = await round.view.get('PersistentVolumeClaim', name, namespace);
  // It does not wait for the claim. One that was left in git would undo the recovery of a rebuilt cluster.
  if (claim?.status?.phase !== 'Bound' || claim.metadata.deletionTimestamp)
    return failed(
      'MissingDependency',
      `Claim ${name} is missing, not bound or being deleted, so it is not rolled back.`,
    );
  const origin = requireNewRequest(fill, claim) ?? requireFirstLife(fill) ?? (await passGate(fill));
  if (isOutcome(origin)) return origin;
  const undecided = await choose(fill, origin);
  if (undecided) return undecided;
  if (resolutionOf(record.resolved) === 'NoSnapshot')
    return failed('SnapshotNotFound', 'No snapshot is chosen, so there is nothing to roll back to.');
  const obstacle = awaitTurn(fill) ?? (await requireStoppable(draft, claim)) ?? (await buildSafety(draft, claim));
  if (isOutcome(obstacle)) return obstacle;
  const prepared = await prepareRun(fill, origin.repository, { blank: false }, isBlock(claim));
  if (isOutcome(prepared)) return prepared;

  const { uid, gid } = userOf((await podsOnClaim(draft, name))[0], name);
  owe(draft, START_APPS, {
    claim: { name, uid: claim.metadata.uid },
    generation: object.metadata.generation,
    since: round.now,
    apps: [],
    user: uid ? { uid, gid: gid ?? uid } : undefined,
    volume: 'untouched',
  });
  // From here on a fault ends the rollback, so an old one must not be mistaken for it.
  draft.removeCondition(FAULT);
  draft.status.target = { pvcRef: { name, namespace } };
  draft.status.rollback = { safetySnapshot: nameFor(object, 'safety') };
  enter(draft, 'Preparing');
  return waiting('PreparingRollback', `No new backup of claim ${name} starts until the rollback has ended.`);
}

export async function prepare({ draft, claimName }: Fill, claim: PersistentVolumeClaim): Promise<Standing> {
  const safety = await safetyOf(draft);
  if (!safety) {
    const busy = draft.round.view
      .live()
      .find(
        (each) => each.metadata.namespace === draft.namespace && isUnfinished(each) && isAdmittedTo(each, claimName),
      );
    if (busy) return waiting('PreparingRollback', `Waiting for Snapshot ${busy.metadata.name}, which has begun.`);
    const wanted = await buildSafety(draft, claim);
    if (isOutcome(wanted)) return failed(wanted.reason, wanted.message);
    draft.create(wanted);
    return waiting('PreparingRollback', `Snapshot ${wanted.metadata.name} is to take the safety backup.`);
  }
  if (!isUnfinished(safety)) return safetyFailed(safety);
  const ready = conditionOf(safety, 'Ready');
  if (ready?.reason !== 'StoppingApp') {
    const needsPerson = conditionOf(safety, 'Stalled')?.status === 'True';
    // The claim's other backups are held meanwhile.
    if (needsPerson && isOverdue(draft)) return safetyFailed(safety);
    const hold = needsPerson ? stalled : waiting;
    return hold('PreparingRollback', `Snapshot ${safety.metadata.name} cannot start yet. ${ready?.message ?? ''}`);
  }
  const obstacle = await requireStoppable(draft, claim);
  if (obstacle) return failed(obstacle.reason, obstacle.message);
  enter(draft, 'Stopping');
  return underWay('StoppingApp', `New pods are being kept off claim ${claimName}.`);
}

export function safetyFailed(safety: Snapshot | undefined): Standing {
  if (!safety || safety.metadata.deletionTimestamp)
    return failed('SafetyBackupFailed', 'The safety backup was deleted.');
  const why = conditionOf(safety, 'Ready')?.message;
  return failed('SafetyBackupFailed', `Snapshot ${safety.metadata.name} holds no safety backup. ${why}`);
}

function requireFeature({ round }: RestoreDraft): Outcome | undefined {
  if (round.settings.features.stopApps) return undefined;
  const message =
    'spec.rollback stops the app, which this install may not. Set the chart value features.stopApps.enabled.';
  return stalled('StopAppsDisabled', message);
}

async function requireStoppable(draft: RestoreDraft, claim: PersistentVolumeClaim): Promise<Outcome | undefined> {
  const apps = await appsIn(draft.round.view, draft.namespace);
  const why = whyUnstoppable(claim, apps, await podsOnClaim(draft, claim.metadata.name));
  return why === undefined ? undefined : stalled('CannotStopApp', why);
}
