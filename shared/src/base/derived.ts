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
  return (source) => {
    const known = results.get(source);
    if (known !== undefined) return known;
    const result = derive(source);
    results.set(source, result);
    return result;
  };
}
