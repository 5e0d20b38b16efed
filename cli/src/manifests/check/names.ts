import { isVague } from './stand-ins.ts';

export interface Name {
  name: string;
  /** `undefined` if it is not known, or the kind has none. */
  namespace: string | undefined;
}

/** A set of names that errs towards "yes" wherever a name or a namespace is not known. */
export class Names {
  readonly #namespaces = new Map<string, Set<string | undefined>>();
  #hasVague = false;

  constructor(names: Iterable<Name>) {
    for (const { name, namespace } of names) {
      this.#namespaces.set(name, (this.#namespaces.get(name) ?? new Set()).add(namespace));
      this.#hasVague ||= isVague(name);
    }
  }

  mayHave({ name, namespace }: Name): boolean {
    if (this.#hasVague || (isVague(name) && this.#namespaces.size > 0)) return true;
    const where = this.#namespaces.get(name);
    return where !== undefined && (namespace === undefined || where.has(namespace) || where.has(undefined));
  }
}
