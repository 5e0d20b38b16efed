import { distance } from 'fastest-levenshtein';
import { derivedFrom } from '../base/remember.ts';
import type { Shape } from './shape.ts';

/** The candidate that `word` is most likely a slip for. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > 64) return undefined;
  const [best] = [...candidates]
    .map((candidate) => ({ candidate, edits: distance(word.toLowerCase(), candidate.toLowerCase()) }))
    .sort((a, b) => a.edits - b.edits);
  return best && best.edits <= Math.max(word.length > 3 ? 2 : 1, Math.floor(word.length / 4))
    ? best.candidate
    : undefined;
}

/** The fix for an unknown key of `parent`: a field spelled much like it, or the place where that very name belongs. */
export function hintForKey(key: string, parent: Shape, root: Shape): string {
  const names = [...(parent.fields?.keys() ?? [])];
  const spelling = closest(key, names);
  if (spelling) return `Did you mean ${spelling}?`;
  const places = placesOf(root).get(key) ?? [];
  const nearby = places.filter(({ ancestors }) => ancestors.some(({ fields }) => fields === parent.fields));
  const paths = (nearby.length > 0 ? nearby : places).slice(0, 2).map(({ path }) => path);
  if (paths.length > 0) return `Did you mean ${paths.join(' or ')}?`;
  return names.length > 0 ? `Remove it, or use one of: ${names.join(', ')}.` : 'Remove it.';
}

interface Place {
  path: string;
  shape: Shape;
  ancestors: Shape[];
}

/** Every field under `root` by its name, shallowest first. */
const placesOf = derivedFrom((root: Shape): Map<string, Place[]> => {
  const index = new Map<string, Place[]>();
  const queue: Place[] = [{ path: '', shape: root, ancestors: [] }];
  for (const { path, shape, ancestors } of queue) {
    if (shape.item) queue.push({ path: `${path}[]`, shape: shape.item, ancestors });
    for (const [name, field] of shape.fields ?? []) {
      const place = { path: path ? `${path}.${name}` : name, shape: field, ancestors: [...ancestors, shape] };
      index.set(name, [...(index.get(name) ?? []), place]);
      queue.push(place);
    }
  }
  return index;
});
