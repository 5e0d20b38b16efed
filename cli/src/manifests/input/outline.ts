// Where things stand in a document's text. It parses the text again, so it is used only where there is something to say.

import { Path } from '@kopiur/shared/path';
import { remember } from '@kopiur/shared/remember';
import { isMergeKey } from '../../base/yaml.ts';
import { isCollection, type Step } from './steps.ts';
import { loadRaw } from './yaml.ts';

interface Node {
  start: number;
  end: number;
  value: unknown;
  children: Node[];
}

interface Entry {
  key: Node;
  value: Node;
}

export interface Place {
  /** Offsets into the text. In a list, and at the top, both are that of the value. */
  key: number;
  value: number;
  /** False if the path leads further than the text does. The place is then that of its last step that exists. */
  exact: boolean;
  isScalar: boolean;
}

export class Outline {
  readonly #text: string;
  readonly #root: Node;
  /** The node that spells out each list and map, for the aliases that point at it. */
  readonly #definitions = new Map<unknown, Node>();
  readonly #entries = new Map<Node, Map<string, Entry>>();

  /** The text must be one that `readYaml` accepts. */
  constructor(text: string) {
    this.#text = text;
    const top: Node = { start: 0, end: 0, value: null, children: [] };
    const open = [top];
    loadRaw(text, true, (event, { position, result }) => {
      if (event === 'open') open.push({ start: this.#skipSpace(position), end: 0, value: null, children: [] });
      else this.#close(open, position, result);
    });
    this.#root = top.children[0] ?? top;
  }

  #close(open: Node[], end: number, value: unknown): void {
    const node = Object.assign(open.pop() ?? this.#root, { end, value });
    // The parser first tries each node as a map's key. If it is none, that attempt stands for the node.
    const attempt = node.children.find((child) => child.value === value);
    const settled = isCollection(value) ? (attempt ?? node) : { ...node, children: [] };
    if (isCollection(value) && !this.#definitions.has(value)) this.#definitions.set(value, settled);
    open.at(-1)?.children.push(settled);
  }

  #skipSpace(from: number): number {
    const space = /\s*(?:#.*)?/y;
    let at = from;
    for (space.lastIndex = at; space.test(this.#text) && space.lastIndex > at; ) at = space.lastIndex;
    return at;
  }

  /** The entries of a map as they are written: repeated keys and merge keys too. */
  #written({ children }: Node): Entry[] {
    const entries: Entry[] = [];
    for (let index = 0; index < children.length; index += 1) {
      const [key, value] = [children[index], children[index + 1]];
      if (!key || !value || this.#text[this.#skipSpace(key.end)] !== ':') continue;
      entries.push({ key, value });
      index += 1;
    }
    return entries;
  }

  #entriesOf(map: Node): Map<string, Entry> {
    return remember(this.#entries, map, () => new Map(this.#written(map).flatMap((entry) => this.#merged(entry))));
  }

  #merged(entry: Entry): [string, Entry][] {
    if (!isMergeKey(entry.key.value)) return [[String(entry.key.value), entry]];
    const maps = [entry.value.value].flat().toReversed();
    return maps.flatMap((map) => [...this.#entriesOf(this.#definitions.get(map) ?? entry.value)]);
  }

  place(steps: readonly Step[]): Place {
    let here: Entry = { key: this.#root, value: this.#root };
    let exact = true;
    for (const step of steps) {
      const next = this.#child(here.value, step);
      exact = next !== undefined;
      if (!next) break;
      here = next;
    }
    return { key: here.key.start, value: here.value.start, exact, isScalar: typeof here.value.value !== 'object' };
  }

  #child(parent: Node, step: Step): Entry | undefined {
    const node = this.#definitions.get(parent.value);
    if (!node) return undefined;
    if (!Array.isArray(node.value)) return this.#entriesOf(node).get(String(step));
    const item = node.children[Number(step)];
    return item && { key: item, value: item };
  }

  /** Each key that repeats one above it in the same map. */
  duplicates(node = this.#root, at = Path.root): { at: Path; offset: number }[] {
    if (Array.isArray(node.value))
      return node.children.flatMap((item, index) => this.duplicates(item, at.index(index)));
    const seen = new Set<string>();
    return this.#written(node).flatMap(({ key, value }) => {
      const name = String(key.value);
      const here = isMergeKey(name) ? at : at.key(name);
      const repeats = seen.has(name) ? [{ at: here, offset: key.start }] : [];
      seen.add(name);
      return [...repeats, ...this.duplicates(value, here)];
    });
  }
}

const outlines = new WeakMap<object, Outline>();

export function outlineOf(document: { text: string }): Outline {
  return remember(outlines, document, () => new Outline(document.text));
}
