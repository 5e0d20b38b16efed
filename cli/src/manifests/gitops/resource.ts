// An object on its way through a build, which remembers where each of its fields was written.

import { isRecord } from '@kopiur/shared/record';
import { remember } from '@kopiur/shared/remember';
import { groupOf } from '@kopiur/shared/resources';
import { countLines, type Document, splitDocuments } from '../input/documents.ts';
import type { Manifest, UnknownField } from '../input/manifest.ts';
import { outlineOf } from '../input/outline.ts';
import { isCollection, overlaps, type Step, startsWith, valueAt } from '../input/steps.ts';
import { readYaml, tryYaml, YamlError } from '../input/yaml.ts';

/** A place in a file. If the steps lead further than the text does, it is that of the last one which exists. */
export interface Spot {
  document: Document;
  steps: Step[];
}

export interface Variable {
  name: string;
  /** `null` if it is encrypted, or made outside git. */
  value: string | null;
  /** Absent for one from the command line. */
  spot?: Spot | undefined;
  /** It comes from a Secret that git holds in the clear. */
  isSecret?: boolean | undefined;
}

export interface Id {
  name: string;
  namespace: string | undefined;
}

export class Resource implements Manifest {
  readonly document: Document;
  readonly base: Step[];
  value: Record<string, unknown>;
  readonly unknown: UnknownField[] = [];
  /** The files that led to it, its own first. */
  readonly trail: string[];
  /** Patches and replacements find it under these too. */
  readonly formerIds: Id[] = [];
  /** The variable that gave each substituted field its value. */
  readonly substitutions: { steps: Step[]; variable: Variable }[] = [];
  /** The variables from Secrets that went into it. */
  readonly secrets = new Set<Variable>();
  /** The Flux Kustomization or Argo CD Application that applies it. */
  app: Resource | undefined;
  readonly #edits: { steps: Step[]; spot: Spot }[] = [];

  constructor({ document, steps }: Spot, value: Record<string, unknown>, trail: string[] = []) {
    this.document = document;
    this.base = steps;
    this.value = structuredClone(value);
    this.trail = trail;
  }

  get kind(): string {
    return this.at('kind').text ?? '';
  }

  get name(): string {
    return this.at('metadata', 'name').text ?? '';
  }

  get namespace(): string | undefined {
    return this.at('metadata', 'namespace').text;
  }

  /** Empty for the core group. */
  get group(): string {
    return groupOf(this.at('apiVersion').text ?? '');
  }

  get ids(): Id[] {
    return [...this.formerIds, { name: this.name, namespace: this.namespace }];
  }

  at(...steps: Step[]): Field {
    return new Field(this, steps);
  }

  /** Sets a field, and makes the maps above it. */
  write(steps: Step[], value: unknown, spot: Spot): void {
    const [above, key] = [steps.slice(0, -1), steps.at(-1) ?? ''];
    if (key === '__proto__') return;
    if (!isCollection(valueAt(this.value, above))) this.write(above, {}, spot);
    const parent = valueAt(this.value, above);
    if (!isCollection(parent)) return;
    if (above.length === 1 && above[0] === 'metadata' && (key === 'name' || key === 'namespace'))
      this.formerIds.push({ name: this.name, namespace: this.namespace });
    Reflect.set(parent, key, structuredClone(value));
    this.#edits.push({ steps, spot });
  }

  /** Makes room in a list. The items after it keep their origins. */
  insert(steps: Step[], value: unknown, spot: Spot): void {
    this.#splice(steps, 0, null);
    this.write(steps, value, spot);
  }

  remove(steps: Step[], spot: Spot): void {
    const parent = valueAt(this.value, steps.slice(0, -1));
    if (Array.isArray(parent)) this.#splice(steps, 1);
    else if (isRecord(parent) && Reflect.deleteProperty(parent, steps.at(-1) ?? '')) this.#edits.push({ steps, spot });
  }

  #splice(steps: Step[], count: number, ...items: unknown[]): void {
    const [list, from] = [this.at(...steps.slice(0, -1)), Number(steps.at(-1))];
    const moved = list.items.slice(from + count).map(({ origin }) => origin);
    if (Array.isArray(list.value)) list.value.splice(from, count, ...items);
    for (const [index, spot] of moved.entries())
      this.#edits.push({ steps: [...list.steps, from + items.length + index], spot });
  }

  originOf(steps: Step[]): Spot {
    const edit = this.#edits.findLast((each) => startsWith(steps, each.steps));
    const { document, steps: above } = edit?.spot ?? { document: this.document, steps: this.base };
    return { document, steps: [...above, ...steps.slice(edit?.steps.length ?? 0)] };
  }
}

/** A field of a resource, whether or not it exists. */
export class Field {
  readonly resource: Resource;
  readonly steps: Step[];

  constructor(resource: Resource, steps: Step[]) {
    this.resource = resource;
    this.steps = steps;
  }

  get value(): unknown {
    return valueAt(this.resource.value, this.steps) ?? undefined;
  }

  get text(): string | undefined {
    const { value } = this;
    return typeof value === 'string' && value !== '' ? value : undefined;
  }

  get items(): Field[] {
    return Array.isArray(this.value) ? this.value.map((_, index) => this.at(index)) : [];
  }

  get entries(): [string, Field][] {
    return isRecord(this.value) ? Object.keys(this.value).map((key) => [key, this.at(key)]) : [];
  }

  /** Where it is written, perhaps as a placeholder. */
  get origin(): Spot {
    return this.resource.originOf(this.steps);
  }

  get variable(): Variable | undefined {
    return this.resource.substitutions.find(({ steps }) => startsWith(this.steps, steps))?.variable;
  }

  get isUnknown(): boolean {
    return this.resource.unknown.some(({ steps }) => overlaps(this.steps, steps));
  }

  at(...steps: Step[]): Field {
    return new Field(this.resource, [...this.steps, ...steps]);
  }
}

/** The documents of YAML that stands in a string, as a patch does. Throws a `YamlError`. */
export function embeddedIn(field: Field): Field[] {
  const { origin, text = '' } = field;
  const written = blockAt(origin);
  return splitDocuments(origin.document.source, text).map((document, index) => {
    const own = written[index];
    return rootField(own ? { document: own, steps: [] } : origin, readYaml(document.text).value);
  });
}

/** A field for a value of any type, such as the list of a JSON patch. */
export function rootField(spot: Spot, value: unknown): Field {
  const holder = new Resource(spot, {});
  holder.write(['root'], value, spot);
  return holder.at('root');
}

const blocks = new WeakMap<Document, Map<number, Document[]>>();

/** The lines of a `|` block as a document of their own. None for a string in another style. */
function blockAt({ document, steps }: Spot): Document[] {
  const { value: start, exact } = outlineOf(document).place(steps);
  const known = remember(blocks, document, () => new Map());
  return remember(known, start, () => {
    const text = exact && /^\|.*\n(\n*( +).*(?:\n(?:\2.*| *$))*)/my.exec(document.text.slice(start))?.[1];
    if (!text || tryYaml(text) instanceof YamlError) return [];
    const line = document.line + countLines(document.text.slice(0, start)) + 1;
    return [{ source: document.source, text: `${text}\n`, line }];
  });
}
