import { byteLength } from '../base/text.ts';

export const MAX_TAGS = 10;

/** Why a tag cannot be stored. The mover drops such a tag from a stored Snapshot, and carries on. */
export function tagProblem(key: string, value: string): string | undefined {
  if (key === '') return 'has an empty key. Name it.';
  if (key.includes(':')) return 'has a colon in its key, which is where kopia splits a tag. Use another character.';
  if (key.startsWith('kopiur')) return 'starts with kopiur, which is reserved for the operator. Rename it.';
  if (byteLength(key) > 63) return 'has a key of more than 63 bytes. Shorten it.';
  if (byteLength(value) > 256) return 'has a value of more than 256 bytes. Shorten it, or use spec.description.';
  return undefined;
}
