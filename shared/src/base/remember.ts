interface Store<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

/** What a Map or a WeakMap holds for `key`, computed the first time that it is asked for. */
export function remember<Key, Value>(store: Store<Key, Value>, key: Key, compute: () => NoInfer<Value>): Value {
  const known = store.get(key);
  // `undefined` is a Value too, if the store holds it.
  if (known !== undefined || store.has(key)) return known as Value;
  const value = compute();
  store.set(key, value);
  return value;
}

/**
 * Remembers what is derived from an object for as long as that very object is in use. It must not change meanwhile.
 *
 * @example
 * const linesOf = derivedFrom((document: Document) => document.text.split('\n'));
 */
export function derivedFrom<Source extends object, Result>(
  derive: (source: Source) => Result,
): (source: Source) => Result {
  const results = new WeakMap<Source, Result>();
  return (source) => remember(results, source, () => derive(source));
}
