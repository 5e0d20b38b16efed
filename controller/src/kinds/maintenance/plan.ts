// The planner of a Maintenance: quick and full runs on their crons, under the repository's lease.

import { kopiaOwner } from '@kopiur/shared/maintenance-lease';
import { labels } from '@kopiur/shared/names';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { recur } from '../../flows/recur/recur.ts';
import type { Standing } from '../../flows/recur/series.ts';
import { clear } from '../../jobs/gate/clear.ts';
import { awaitPasswordChange, requireReady } from '../../jobs/gate/ready.ts';
import { requireAdmitted } from '../../jobs/gate/tenancy.ts';
import type { Launch } from '../../jobs/run/launch.ts';
import type { AnyRepository, Maintenance } from '../../kube/objects.ts';
import { conditionOf, type Outcome, ready, stalled, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { forEach, type Planner } from '../../pass/planner.ts';
import { isOutcome, requireValidSpec } from '../../pass/steps.ts';
import { reportLocks } from './locks.ts';
import { anchorOf, MODES, type Mode, recordRun, reportLease } from './record.ts';
import { awaitTurn, turnLabel } from './turn.ts';

type MaintenanceDraft = Draft<Maintenance>;

export const planMaintenance: Planner = forEach('Maintenance', async (draft) => {
  const { round, object, namespace, status } = draft;
  const { schedule } = object.spec;
  const repository = round.view.repository(object.spec.repository, namespace);
  const defaults = repository?.spec.scheduleDefaults;
  const hold = (await requireValidSpec(draft)) ?? (await requireMaintainable(draft, repository));
  const standing = await recur({
    draft,
    op: 'maintain',
    key: 'runs',
    component: 'maintenance',
    ownerLabel: labels.maintenance,
    tiers: MODES.map((mode) => ({
      name: mode,
      schedule: schedule[mode],
      infix: mode.charAt(0),
      anchor: () => anchorOf(draft, mode),
      coversLesser: true,
    })),
    defaults: { ...defaults, timezone: schedule.timezone ?? defaults?.timezone },
    manual: { status, hasModes: true },
    hold,
    probe: repository ? [repository] : [],
    failureReason: 'MaintenanceFailed',
    prepare: async (mode) => (repository ? prepareRun(draft, repository, mode) : awaiting(draft, 'does not exist')),
    record: (result, run) => recordRun(draft, result, run),
  });
  showSchedule(draft, standing);
  if (repository && !hold) await reportLocks(draft, repository);
  const yielding = reportLease(draft, standing);
  const news = standing.state === 'refused' ? (yielding ?? standing.outcome) : (standing.outcome ?? yielding);
  draft.conclude(news ?? ready('Reconciled', 'Maintenance runs on its schedule.'));
});

/** A repository that is Degraded because it opens slowly is maintained all the same: that is the cure. */
async function requireMaintainable(draft: MaintenanceDraft, repository?: AnyRepository): Promise<Outcome | undefined> {
  if (!repository) return awaiting(draft, 'does not exist');
  const { spec, status } = repository;
  if (spec.suspend) return requireReady(repository);
  if (spec.mode === 'ReadOnly') {
    return stalled(
      'RepositoryReadOnly',
      'Maintenance writes to the repository, which is ReadOnly. Change its spec.mode.',
    );
  }
  if (!status?.uniqueId) return awaiting(draft, 'has not been Ready yet');
  const reachable = conditionOf(repository, 'BackendReachable');
  const down = reachable?.status === 'False' && reachable.reason !== 'ProbeDeadlineExceeded';
  if (down || (status.phase !== 'Ready' && status.phase !== 'Degraded')) return awaiting(draft, 'cannot be used now');
  return awaitPasswordChange(repository) ?? requireAdmitted(draft.round, repository, draft.namespace);
}

function awaiting({ object, namespace }: MaintenanceDraft, state: string): Outcome {
  const message = `${repositoryKey(object.spec.repository, namespace)} ${state}.`;
  return waiting('WaitingForRepository', message);
}

async function prepareRun(draft: MaintenanceDraft, repository: AnyRepository, mode: Mode): Promise<Launch | Outcome> {
  const { ownership, mover, failurePolicy, credentialProjection } = draft.object.spec;
  const clearance = await clear(draft, {
    where: 'own',
    repository,
    mover: { recipes: [mover], access: 'write' },
    projection: { ...credentialProjection, suffix: '-maint' },
  });
  if (isOutcome(clearance)) return clearance;
  const busy = await awaitTurn(draft, repository);
  if (busy) return busy;
  return {
    order: {
      op: 'maintain',
      repository: clearance.first.connection,
      mode,
      owner: kopiaOwner(ownership.owner),
      aliases: (ownership.ownerAliases ?? []).map(kopiaOwner),
      force: ownership.takeoverPolicy === 'Force',
    },
    clearance,
    labels: turnLabel(repository),
    failurePolicy,
  };
}

function showSchedule({ status }: MaintenanceDraft, { tiers }: Standing): void {
  for (const mode of MODES) {
    const { nextAt, consecutiveFailures } = tiers[mode] ?? {};
    status[mode] = { ...status[mode], nextScheduledAt: nextAt, consecutiveFailures };
  }
}
