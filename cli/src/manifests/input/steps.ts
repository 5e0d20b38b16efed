// Reaching into plain values by a list of keys and indexes.
import type { Shape } from '@kopiur/shared/api/shape';
import { Path } from '@kopiur/shared/path';

export type Step = string | number;

export function pathOf(steps: readonly Step[]): Path {
  return steps.reduce((path, step) => (typeof step === 'number' ? path.index(step) : path.key(step)), Path.root);
}

export function startsWith(steps: readonly Step[], prefix: readonly Step[]): boolean {
  return prefix.every((step, index) => steps[index] === step);
}

/** Whether one field is at, above or below the other. */
export function overlaps(one: readonly Step[], other: readonly Step[]): boolean {
  return startsWith(one, other) || startsWith(other, one);
}

export function isCollection(value: unknown): value is object {
  return typeof value === 'object' && value !== null;
}

export function childrenOf(collection: object): Iterable<[Step, unknown]> {
  return Array.isArray(collection) ? collection.entries() : Object.entries(collection);
}

export function valueAt(root: unknown, steps: readonly Step[]): unknown {
  return steps.reduce<unknown>(
    (value, step) => (isCollection(value) && Object.hasOwn(value, step) ? Reflect.get(value, step) : undefined),
    root,
  );
}

/** Replaces a value that exists. */
export function setAt(root: unknown, steps: readonly Step[], value: unknown): void {
  const [parent, last] = [valueAt(root, steps.slice(0, -1)), steps.at(-1)];
  if (isCollection(parent) && last !== undefined && Object.hasOwn(parent, last)) Reflect.set(parent, last, value);
}

export function shapeAt(root: Shape | undefined, steps: readonly Step[]): Shape | undefined {
  return steps.reduce((shape, step) => shape?.fields?.get(String(step)) ?? shape?.item, root);
}

export function takesText(shape: Shape | undefined): boolean {
  return shape?.type === 'string' || shape?.type === 'picklist';
}

/** Every scalar in a value, with the steps that lead to it. */
export function* scalarsOf(value: unknown, steps: Step[] = []): Generator<[unknown, Step[]]> {
  if (!isCollection(value)) return yield [value, steps];
  for (const [step, each] of childrenOf(value)) yield* scalarsOf(each, [...steps, step]);
}
