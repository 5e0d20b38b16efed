import type { KopiurKind } from '@kopiur/shared/api';
import type { KubeObject } from '@kopiur/shared/reader';
import { addressOf, describe } from '../kube/api.ts';
import type { KopiurObject, ObjectOf } from '../kube/objects.ts';
import { Draft } from './draft.ts';
import { Plan, type Planned } from './plan.ts';
import type { Round } from './round.ts';

/** One unit of planning. It succeeds or fails alone. */
export interface Task {
  name: string;
  /** The object that is told when the task fails. */
  subject?: KubeObject;
  plan(): Promise<Planned>;
}

export type Planner = (round: Round) => Task[];

/** Plans each object of a kind. `wants` passes over those that need nothing, such as most of the history. */
export function forEach<Kind extends KopiurKind>(
  kind: Kind,
  plan: (draft: Draft<ObjectOf<Kind>>) => Promise<void> | void,
  wants: (object: ObjectOf<Kind>, round: Round) => boolean = () => true,
): Planner {
  return (round) =>
    round.view
      .lastSeen(kind)
      .filter((object) => wanted(object, () => wants(object, round)))
      .map((object) => ({
        name: describe(addressOf(object)),
        subject: object,
        plan: () => planned(new Draft(round, object), plan),
      }));
}

/** Plans work that belongs to no single object. */
export function once(name: string, plan: (plan: Plan) => Promise<void> | void): Planner {
  return (round) => [task(name, round, plan)];
}

export function task(name: string, round: Round, plan: (plan: Plan) => Promise<void> | void): Task {
  return { name, plan: () => planned(new Plan(round), plan) };
}

async function planned<P extends Plan>(collector: P, plan: (plan: P) => Promise<void> | void): Promise<Planned> {
  await plan(collector);
  return collector.finish();
}

/** An object that carries a fault, or on which the filter trips, is planned: there it can recover, or fail alone. */
function wanted(object: KopiurObject, wants: () => boolean): boolean {
  try {
    return wants() || (object.status?.conditions?.some(({ type }) => type === FAULT) ?? false);
  } catch {
    return true;
  }
}

/** The condition of an object whose last plan could not be made or applied. */
export const FAULT = 'Reconciled';
