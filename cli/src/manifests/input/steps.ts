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

export function valueAt(root: unknown, steps: readonly Step[]): unknown {
  return steps.reduce<unknown>(
    (value, step) =>
      typeof value === 'object' && value !== null && Object.hasOwn(value, step) ? Reflect.get(value, step) : undefined,
    root,
  );
}

/** Replaces a value that exists. */
export function setAt(root: unknown, steps: readonly Step[], value: unknown): void {
  const [parent, last] = [valueAt(root, steps.slice(0, -1)), steps.at(-1)];
  if (typeof parent === 'object' && parent !== null && last !== undefined && Object.hasOwn(parent, last)) {
    Reflect.set(parent, last, value);
  }
}

export function shapeAt(root: Shape | undefined, steps: readonly Step[]): Shape | undefined {
  return steps.reduce((shape, step) => shape?.fields?.get(String(step)) ?? shape?.item, root);
}

export function takesText(shape: Shape | undefined): boolean {
  return shape?.type === 'string' || shape?.type === 'picklist';
}

/** Every scalar in a value, with the steps that lead to it. */
export function* scalarsOf(value: unknown, steps: Step[] = []): Generator<[unknown, Step[]]> {
  if (typeof value !== 'object' || value === null) return yield [value, steps];
  for (const [step, each] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    yield* scalarsOf(each, [...steps, step]);
  }
}
