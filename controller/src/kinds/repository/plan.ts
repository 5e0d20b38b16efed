// The planner of both repository kinds.
import { backendName } from '@kopiur/shared/backend';
import { admitsNamespace } from '@kopiur/shared/tenancy';
import { reportMassDeletion } from '../../flows/erase/breaker.ts';
import { LAST_CONNECT, lastConnect, type RepositoryDraft } from '../../model/connect.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import { forEach, type Planner } from '../../pass/planner.ts';
import { requireValidSpec, runSteps, type Step } from '../../pass/steps.ts';
import { connectWhenDue, discardSuperseded, followConnect, standing } from './connect.ts';
import { keepMaintenance } from './maintenance.ts';
import { changePassword } from './password.ts';
import { reportIdleAcknowledgement } from './reinitialize.ts';
import { watchErasures } from './scan/scan.ts';
import { seedFirst } from './seed/plan.ts';
import { keepServer } from './server/plan.ts';

/** The way to Ready. The first step with an outcome decides. */
const steps: Step<RepositoryDraft>[] = [
  takeStock,
  discardSuperseded,
  failInvalidSpec,
  holdSuspended,
  seedFirst,
  followConnect,
  async (draft) => ((await changePassword(draft)) ? standing(draft) : undefined),
  connectWhenDue,
];

/** These run afterwards, in every phase and while suspended. `draft.status.phase` is the new one. */
const chores: ((draft: RepositoryDraft) => void | Promise<void>)[] = [
  reportIdleAcknowledgement,
  reportMassDeletion,
  countAllowedNamespaces,
  keepMaintenance,
  keepServer,
];

async function planRepository(draft: RepositoryDraft): Promise<void> {
  draft.conclude((await runSteps(steps, draft)) ?? standing(draft));
  for (const chore of chores) await chore(draft);
}

export const planRepositories: Planner = (round) => [
  ...forEach('Repository', planRepository)(round),
  ...forEach('ClusterRepository', planRepository)(round),
];

async function takeStock(draft: RepositoryDraft): Promise<undefined> {
  // What a status of the Rust operator tells is kept before this plan overwrites it.
  draft.remember(LAST_CONNECT, lastConnect(draft));
  await watchErasures(draft);
  draft.status.phase ??= 'Pending';
  draft.status.backend = backendName(draft.object.spec.backend);
  return undefined;
}

async function failInvalidSpec(draft: RepositoryDraft): Promise<Outcome | undefined> {
  const invalid = await requireValidSpec(draft);
  if (invalid) draft.status.phase = 'Failed';
  return invalid;
}

/** The phase is left alone. */
function holdSuspended({ object }: RepositoryDraft): Outcome | undefined {
  if (!object.spec.suspend) return undefined;
  return waiting('Suspended', 'Nothing connects to this repository on its own. Remove spec.suspend to go on.');
}

async function countAllowedNamespaces({ object, round, status }: RepositoryDraft): Promise<void> {
  if (object.kind !== 'ClusterRepository') return;
  const allowed = object.spec.allowedNamespaces;
  const allowedNamespaceCount =
    'list' in allowed
      ? new Set(allowed.list).size
      : (await round.view.list('Namespace')).filter((each) => admitsNamespace(object, each.metadata.name, each)).length;
  Object.assign(status, { allowedNamespaceCount });
}
