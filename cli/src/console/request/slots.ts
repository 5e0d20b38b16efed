import { Problem } from './problem.ts';

/** Counts the work that is under way in this process. */
export class Slots {
  readonly #taken = new Map<string, number>();

  /** Refuses at once if `limit` of these are running. `what` is a plural, and tells one count from another. */
  async hold<T>(what: string, limit: number, work: () => Promise<T>): Promise<T> {
    if ((this.#taken.get(what) ?? 0) >= limit)
      throw new Problem('too-many-requests', `${limit} ${what} are under way.`, 'Try again when one has ended.');
    this.#add(what, 1);
    try {
      return await work();
    } finally {
      this.#add(what, -1);
    }
  }

  #add(what: string, step: number): void {
    const count = (this.#taken.get(what) ?? 0) + step;
    if (count === 0) this.#taken.delete(what);
    else this.#taken.set(what, count);
  }
}
