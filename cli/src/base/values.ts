import { isRecord } from '@kopiur/shared/api/build';
export function unlessEmpty<Block extends object>(block: Block): Block | undefined {
  return Object.values(block).some((value) => value !== undefined) ? block : undefined;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}

interface Store<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** What a Map or a WeakMap holds for `key`, computed the first time that it is asked for. */
export function remember<Key, Value>(store: Store<Key, Value>, key: Key, compute: () => NoInfer<Value>): Value {
  if (!store.has(key)) store.set(key, compute());
  // It has just been set, if it was not there.
  return store.get(key) as Value;
}

export function recordOf(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}
