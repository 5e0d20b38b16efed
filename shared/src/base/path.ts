/** A place in an object, which prints as `spec.sources[0].nfs.path` or `spec.tags["k"]`. */
export class Path {
  static readonly root = new Path(undefined, '', false);
  static readonly spec = Path.root.key('spec');

  readonly #parent: Path | undefined;
  readonly #step: string | number;
  readonly #quoted: boolean;

  private constructor(parent: Path | undefined, step: string | number, quoted: boolean) {
    this.#parent = parent;
    this.#step = step;
    this.#quoted = quoted;
  }

  key(...names: string[]): Path {
    let path: Path = this;
    for (const name of names) path = new Path(path, name, false);
    return path;
  }

  index(position: number): Path {
    return new Path(this, position, false);
  }

  /** An entry of a map. */
  entry(key: string): Path {
    return new Path(this, key, true);
  }

  toString(): string {
    if (!this.#parent) return '';
    const [before, step] = [this.#parent.toString(), this.#step];
    if (typeof step === 'number') return `${before}[${step}]`;
    if (this.#quoted || !/^[\w$-]+$/.test(step)) return `${before}[${JSON.stringify(step)}]`;
    return before ? `${before}.${step}` : step;
  }
}

/** The keys and indexes of a printed path. */
export function pathSteps(field: string): (string | number)[] {
  return [...field.matchAll(/\[(\d+)\]|\[("(?:[^"\\]|\\.)*")\]|([^.[]+)/g)].map(([, index, quoted, name]) =>
    index ? Number(index) : quoted ? JSON.parse(quoted) : name,
  );
}
