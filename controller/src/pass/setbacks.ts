// What the tasks of one pass have run into, and which of them are tried again.
import type { Fault } from './faults.ts';
import type { Planned } from './plan.ts';

/** A plan that is stale this often is not losing a race: something that the planner cannot see is in its way. */
const MAX_STALE_PLANS = 5;
/** Before what failed with something at stake is tried again. */
export const RETRY_MS = 2000;

/** By the name of the task. One with a fault waits for the next pass, unless the fault may pass and an app waits too. */
export class Setbacks {
  readonly #faults = new Map<string, Fault>();
  readonly #stalePlans = new Map<string, number>();
  /** As of the last plan that each could make. */
  readonly #atStake = new Set<string>();
  readonly #retryAt = new Map<string, number>();

  get faults(): Fault[] {
    return [...this.#faults.values()];
  }

  /** They stand in for the plans of the tasks that will be tried again, so that the pass stays for those. */
  get retries(): Planned[] {
    return [...this.#retryAt.values()].map((recheckAt) => ({ actions: [], recheckAt, atStake: true }));
  }

  holdsBack(task: string): boolean {
    return this.#faults.has(task);
  }

  /** Lets the tasks whose time has come be planned again. */
  release(now: number): void {
    for (const [task, time] of this.#retryAt) {
      if (time > now) continue;
      this.#retryAt.delete(task);
      this.#faults.delete(task);
    }
  }

  planned(task: string, { atStake }: Planned): void {
    if (atStake) this.#atStake.add(task);
    else this.#atStake.delete(task);
  }

  applied(task: string): void {
    this.#stalePlans.delete(task);
  }

  /** Counts a stale plan, and says whether the task may make another. */
  mayPlanAgain(task: string): boolean {
    const stale = (this.#stalePlans.get(task) ?? 0) + 1;
    this.#stalePlans.set(task, stale);
    return stale < MAX_STALE_PLANS;
  }

  failed(fault: Fault, now: number): void {
    this.#faults.set(fault.task, fault);
    if (fault.transient && this.#atStake.has(fault.task)) this.#retryAt.set(fault.task, now + RETRY_MS);
  }
}
