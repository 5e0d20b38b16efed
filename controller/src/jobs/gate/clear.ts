// The first half of the Job driver: every check ahead of a launch. Nothing starts without the Clearance made here.

import { PASSWORD_KEY } from '@kopiur/shared/mover/connection';
import type { AnyRepository } from '../../kube/objects.ts';
import type { Outcome } from '../../pass/conditions.ts';
import { type Draft, recall } from '../../pass/draft.ts';
import { type Owner, Plan } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import type { Access, Opening } from '../pod/access.ts';
import { type Mover, type MoverLayers, mergeMover } from '../pod/mover.ts';
import { openRepository } from './access.ts';
import { cachelessNote, withUsableCache } from './cacheless.ts';
import { type MoverRequest, permit, prepareMover } from './mover.ts';
import { awaitSlot, poolLabel } from './slots.ts';
import { homeNamespace, requireAdmitted } from './tenancy.ts';

/** Where a Job runs, and the object that it goes with. */
export interface Site {
  namespace: string;
  owner?: Owner | undefined;
}

/** One repository that the Job opens. */
export interface Use extends Omit<Opening, 'mover'> {
  repository: AnyRepository;
  /** The owner's `credentialProjection`. Its copies of Secrets are named after it and the suffix. */
  projection?: { enabled?: boolean | undefined; suffix: string };
  /** For other storage, which must not get the repository's own keys. */
  passwordOnly?: boolean;
}

export interface Needs extends Use {
  /** The object's own namespace, or the repository's home. */
  where: 'own' | 'home';
  /** What the mover is merged from, or one that is settled already. Either must pass the privileged gate. */
  mover?: Omit<MoverRequest, 'repository' | 'namespace'> | Mover;
  second?: Use | undefined;
  /** The Job counts against the concurrency caps. With `wait` it queues for a slot, and with `first` ahead of others. */
  slot?: 'wait' | 'first' | 'count' | undefined;
  /** Leaves the object's conditions alone. */
  quiet?: boolean;
}

/** Its constructor is not exported, and the private member keeps any look-alike from passing for it. */
class Clearance {
  declare private readonly checked: true;
  readonly site: Site;
  readonly mover: Mover;
  readonly access: readonly Access[];
  readonly labels: Record<string, string>;

  constructor(site: Site, mover: Mover, access: readonly Access[] = [], labels: Record<string, string> = {}) {
    this.site = site;
    this.mover = mover;
    this.access = access;
    this.labels = labels;
  }

  /** How the mover reaches the repository. */
  get first(): Access {
    return this.#opened(0);
  }

  get second(): Access {
    return this.#opened(1);
  }

  #opened(index: number): Access {
    const access = this.access[index];
    if (!access) throw new Error(`The Job was cleared for ${this.access.length} repositories.`);
    return access;
  }
}

export type { Clearance };

/** Checks tenancy, the mover's privileges and the credentials, and then takes the slot. */
export async function clear(draft: Draft, needs: Needs): Promise<Clearance | Outcome> {
  const { round, object: owner } = draft;
  const { repository, second, slot } = needs;
  // Whoever may make a cluster-scoped object is no tenant.
  const tenant = owner.metadata.namespace;
  for (const use of second ? [needs, second] : [needs]) {
    const refusal = tenant && (await requireAdmitted(round, use.repository, tenant));
    if (refusal) return refusal;
  }
  const namespace = needs.where === 'own' ? draft.namespace : homeNamespace(round, repository);
  const clearance = await equip(needs.quiet ? new Plan(round) : draft, { namespace, owner }, needs);
  const queues = slot === 'wait' || slot === 'first';
  return (!isOutcome(clearance) && queues && awaitSlot(draft, repository, slot === 'first')) || clearance;
}

/**
 * For a batch, which runs in the home namespace on the original Secrets. Each member must pass `couldOpen`. A hold is
 * for the members to show, and blocks none of their conditions.
 */
export async function clearBatch(
  round: Round,
  repository: AnyRepository,
  mode: 'read' | 'write',
): Promise<Clearance | Outcome> {
  const site = { namespace: homeNamespace(round, repository), owner: repository };
  const clearance = await equip(new Plan(round), site, { repository, readOnly: mode === 'read' });
  return isOutcome(clearance) ? { ...clearance, blocks: undefined } : clearance;
}

/** For a Job in the operator's namespace. It opens no repository, and no tenant's settings shape its pod. */
export function clearOperator({ settings }: Round): Clearance {
  return new Clearance({ namespace: settings.namespace }, mergeMover({ repository: undefined }));
}

/** For a Job that opens no repository and mounts nothing. It is sized and placed as movers are, but never privileged. */
export function clearErrand(site: Site, layers: MoverLayers): Clearance {
  const { security, privilegedMode } = mergeMover({ repository: undefined });
  return new Clearance(site, { ...mergeMover(layers), security, privilegedMode });
}

async function equip(
  plan: Plan,
  site: Site & { owner: Draft['object'] },
  needs: Omit<Needs, 'where'>,
): Promise<Clearance | Outcome> {
  const { repository, second, slot, mover: wanted = {} } = needs;
  const { namespace } = site;
  const permitted = await ('security' in wanted
    ? permit(plan, wanted, namespace)
    : prepareMover(plan, { ...wanted, repository, namespace }));
  if (isOutcome(permitted)) return permitted;
  const mover = withUsableCache(plan.round, permitted, recall(site.owner, cachelessNote));
  const opened: Access[] = [];
  for (const use of second ? [needs, second] : [needs]) {
    const access = await openFor(plan, site, use, mover);
    if (isOutcome(access)) return access;
    opened.push(access);
  }
  return new Clearance(site, mover, opened, slot && poolLabel(repository));
}

/** The check of the credentials alone. */
export async function openFor(plan: Plan, site: Site, use: Use, mover: Mover): Promise<Access | Outcome> {
  const { namespace, owner } = site;
  const { enabled, suffix } = use.projection ?? {};
  const projection = enabled && owner ? { owner, prefix: owner.metadata.name + suffix } : undefined;
  const access = await openRepository(plan, { ...use, namespace, mover, projection });
  if (isOutcome(access) || !use.passwordOnly) return access;
  return {
    ...access,
    env: access.env.filter(({ name }) => name.startsWith(access.connection.envPrefix + PASSWORD_KEY)),
  };
}
