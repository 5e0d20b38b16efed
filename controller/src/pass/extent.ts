import type { Scope } from './records.ts';

/** Some namespaces, or all. A policy's scope counts as its namespace. */
export class Extent {
  readonly #namespaces = new Set<string>();
  #isAll = false;

  constructor(scopes: Iterable<Scope> = []) {
    for (const scope of scopes) this.add(scope);
  }

  add(scope: Scope): void {
    if (scope === 'everywhere') this.#isAll = true;
    else this.#namespaces.add(scope.namespace);
  }

  has(scope: Scope): boolean {
    return this.#isAll || (scope !== 'everywhere' && this.#namespaces.has(scope.namespace));
  }

  get scopes(): Scope[] {
    return this.#isAll ? ['everywhere'] : [...this.#namespaces].map((namespace) => ({ namespace }));
  }

  get isEmpty(): boolean {
    return !this.#isAll && this.#namespaces.size === 0;
  }
}
