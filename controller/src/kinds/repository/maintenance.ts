// The Maintenance that the operator keeps for each repository: a chore of the repository planner.
import type { MaintenanceSchedule, MaintenanceSpec } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { managedLease } from '@kopiur/shared/maintenance-lease';
import { keyOfRepository, repositoryKey } from '@kopiur/shared/repository-key';
import * as v from 'valibot';
import { couldOpen, homeNamespace, mayProject, requireAdmitted } from '../../jobs/gate/tenancy.ts';
import { addressOf, describe } from '../../kube/api.ts';
import type { AnyRepository, Maintenance } from '../../kube/objects.ts';
import type { RepositoryDraft } from '../../model/connect.ts';
import { note } from '../../pass/draft.ts';
import { mergePatch } from '../../pass/merge-patch.ts';
import { isOwnedBy, managedObject } from '../../pass/plan.ts';
import { perRound, type Round } from '../../pass/round.ts';
import { specProblem } from '../../pass/steps.ts';

const CONFIGURED = 'MaintenanceConfigured';
const APPLY_FAILED = 'MaintenanceApplyFailed';

const DEFAULT_SCHEDULE: MaintenanceSchedule = {
  quick: { cron: '0 */6 * * *', jitter: '30m' },
  full: { cron: '0 3 * * *', jitter: '1h' },
};

/** Set around the write. If a plan finds it, the write failed. */
const APPLYING = note('applyingMaintenance', v.literal(true));

const live = perRound(({ view }) => view.all('Maintenance').filter(({ metadata }) => !metadata.deletionTimestamp));
const byOwner = perRound((round) => groupBy(live(round), ({ metadata }) => metadata.ownerReferences?.[0]?.uid));
const byRepository = perRound((round) =>
  groupBy(live(round), ({ spec, metadata }) => repositoryKey(spec.repository, metadata.namespace)),
);

export async function keepMaintenance(draft: RepositoryDraft): Promise<void> {
  const { round, object: repository } = draft;
  const { spec, metadata } = repository;
  if (!draft.status.uniqueId || spec.suspend || metadata.deletionTimestamp || (await specProblem(repository))) return;
  const users = await usersMaintenance(round, repository);
  const wanted = !users && spec.mode !== 'ReadOnly' && spec.maintenance?.enabled !== false;
  const namespace = metadata.namespace ?? (spec.maintenance?.namespace || round.settings.namespace);
  for (const own of byOwner(round).get(metadata.uid) ?? []) {
    if (!wanted || own.metadata.namespace !== namespace) draft.delete(own);
  }
  if (wanted) return keepInStep(draft, namespace);
  draft.remember(APPLYING, undefined);
  if (users && spec.mode !== 'ReadOnly') return reportConfigured(draft, users);
  const cause = spec.mode === 'ReadOnly' ? 'the repository is ReadOnly' : 'spec.maintenance.enabled is false';
  draft.setCondition(CONFIGURED, false, 'MaintenanceDisabled', `No maintenance runs from here, as ${cause}.`);
}

/** One that could never run must not put an end to the managed one. */
async function usersMaintenance(round: Round, repository: AnyRepository): Promise<Maintenance | undefined> {
  for (const each of byRepository(round).get(keyOfRepository(repository)) ?? []) {
    if (isOwnedBy(each, repository) || (await specProblem(each))) continue;
    if (await couldOpen(round, repository, each.metadata.namespace)) return each;
  }
  return undefined;
}

async function keepInStep(draft: RepositoryDraft, namespace: string): Promise<void> {
  const { round, object: repository } = draft;
  const { name } = repository.metadata;
  const fail = (cause: string): void => {
    const message = `Maintenance ${namespace}/${name} cannot be kept. ${cause}`;
    draft.setCondition(CONFIGURED, false, APPLY_FAILED, message, 'Warning');
  };
  const refusal = await requireAdmitted(round, repository, namespace);
  if (refusal) return fail(`${refusal.message} Or set spec.maintenance.namespace.`);
  const existing = round.view.find('Maintenance', name, namespace);
  if (existing?.metadata.deletionTimestamp) return;
  if (existing && !isOwnedBy(existing, repository)) {
    return fail('One for another repository has that name. Rename it, or write a Maintenance for this repository.');
  }
  const spec = managedSpec(round, repository, namespace);
  const wanted = { ...managedObject('Maintenance', { name, namespace }, repository), spec };
  const drift = existing && mergePatch(existing.spec, spec);
  if (!existing || drift) {
    // A failed write ends a plan before its Events, so the failure is told in a plan of its own.
    if (draft.recall(APPLYING) && draft.condition(CONFIGURED)?.reason !== APPLY_FAILED) {
      return fail(
        "The API server refused it; this object's Reconciled condition and Events say why. It is tried again.",
      );
    }
    draft.remember(APPLYING, true);
    if (existing) draft.patch(existing, { spec: drift });
    else draft.create(wanted);
  }
  draft.remember(APPLYING, undefined);
  reportConfigured(draft, wanted);
}

function managedSpec(round: Round, repository: AnyRepository, namespace: string): MaintenanceSpec {
  const {
    schedule = DEFAULT_SCHEDULE,
    mover,
    failurePolicy,
    takeoverPolicy = 'Never',
  } = repository.spec.maintenance ?? {};
  const { owner, ownerAliases } = managedLease(repository);
  const projected = namespace !== homeNamespace(round, repository) && mayProject(round, repository);
  return {
    repository: { kind: repository.kind, name: repository.metadata.name },
    schedule,
    ownership: { owner, ownerAliases: ownerAliases.length > 0 ? ownerAliases : undefined, takeoverPolicy },
    mover,
    failurePolicy,
    credentialProjection: projected ? { enabled: true } : undefined,
  };
}

function reportConfigured(draft: RepositoryDraft, maintenance: Parameters<typeof addressOf>[0]): void {
  draft.setCondition(CONFIGURED, true, CONFIGURED, `${describe(addressOf(maintenance))} maintains this repository.`);
}
