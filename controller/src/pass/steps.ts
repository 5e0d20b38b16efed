import type { Finding } from '@kopiur/shared/finding';
import { checkStored } from '@kopiur/shared/validate/stored';
import type { KopiurObject } from '../kube/objects.ts';
import { type Outcome, stalled } from './conditions.ts';
import type { Draft } from './draft.ts';

/** One step of a planner. It returns an outcome to stop there, or nothing to go on. */
export type Step<Context, Result = Outcome> = (context: Context) => Result | undefined | Promise<Result | undefined>;

/** Runs steps in order, and returns the first result. */
export async function runSteps<Context, Result = Outcome>(
  steps: readonly Step<Context, Result>[],
  context: Context,
): Promise<Result | undefined> {
  for (const step of steps) {
    const result = await step(context);
    if (result !== undefined) return result;
  }
  return undefined;
}

/** For a step that only follows the finished Snapshots beside its object. What it last wrote stands until they change. */
export function unlessSettled<D extends Pick<Draft, 'round' | 'namespace'>>(step: Step<D>): Step<D> {
  return (draft) => (draft.round.view.hasRead({ namespace: draft.namespace }) ? step(draft) : undefined);
}

/** Tells a hold from the value that a lookup returns when nothing holds it. */
export function isOutcome(value: unknown): value is Outcome {
  return typeof value === 'object' && value !== null && 'state' in value && 'reason' in value && 'message' in value;
}

const checked = new WeakMap<KopiurObject, Promise<Finding[]>>();

/** What the shared rules say against a stored object. The webhook may have been off, so the pass asks them itself. */
export async function specProblem(object: KopiurObject): Promise<string | undefined> {
  const findings = checked.get(object) ?? checkStored(object);
  checked.set(object, findings);
  const errors = await findings;
  return errors.length > 0 ? errors.map(({ field, message }) => `${field}: ${message}`).join(' ') : undefined;
}

/** The step that stops an object which breaks a shared rule. */
export async function requireValidSpec({ object }: Pick<Draft, 'object'>): Promise<Outcome | undefined> {
  const problem = await specProblem(object);
  return problem === undefined ? undefined : stalled('InvalidSpec', problem);
}
