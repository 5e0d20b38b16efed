// Manifests drawn from the schemas themselves, so that a new field is covered without anyone listing it.
import fc from 'fast-check';
import * as v from 'valibot';
import { API_VERSION, resources } from '../../kube/resources.ts';
import { kinds } from '../kinds.ts';
import { shapeOf } from '../shape.ts';

/** Ordinary values, and values at and past every limit. Each field draws from those that its own schema accepts. */
const SCALARS = [
  ...['', 'a', 'yes', ' 1 ', 'null', 'line\nbreak', '<&>"\\', 'żółć', '😀'.repeat(63), 'x'.repeat(64), 'x'.repeat(256)],
  ...[0, 1, -1, 0.5, 100, 101, 255, 256, 65535, 65536, 2 ** 31 - 1, 2 ** 31, -(2 ** 31), -(2 ** 31) - 1],
  ...[2 ** 32 - 1, 2 ** 32, Number.MAX_SAFE_INTEGER, 2 ** 63 - 1024, 2 ** 63, 1024 - 2 ** 63, 1e300],
  ...[true, false],
];
const MAP_KEYS = fc.constantFrom('a', 'example.com/b', 'constructor', '__proto__', 'kind', 'metadata');
const FREE_FORM = fc.constantFrom(1, 'text', [{ a: null }], { nested: { deep: [true] } });

/** With `dense`, every optional field is set. Without, it is as often absent or null. */
function arbitraryOf(schema, dense) {
  const { type, options, known, exactlyOne, alternatives } = shapeOf(schema);
  const accepted = (value) => v.is(schema, value);
  if (options) return fc.constantFrom(...(known ?? options));
  if (type === 'unknown') return FREE_FORM;
  if (type === 'array') {
    const minLength = dense || !accepted([]) ? 1 : 0;
    return fc.array(arbitraryOf(schema.item, dense), { minLength, maxLength: 2 });
  }
  if (type === 'record') {
    return fc.array(fc.tuple(MAP_KEYS, arbitraryOf(schema.value, dense)), { maxLength: 2 }).map(Object.fromEntries);
  }
  if (type !== 'object') return fc.constantFrom(...SCALARS.filter(accepted));
  const choices = exactlyOne ?? alternatives;
  if (!choices) return objectOf(schema.entries, dense);
  const others = Object.fromEntries(Object.entries(schema.entries).filter(([key]) => !choices.includes(key)));
  return fc.oneof(...choices.map((key) => objectOf({ ...others, [key]: schema.entries[key].wrapped }, dense)));
}

function objectOf(entries, dense) {
  const fields = Object.entries(entries).map(([key, entry]) => {
    const value = arbitraryOf(entry.wrapped ?? entry, dense);
    return [key, entry.wrapped && !dense ? fc.oneof(fc.constantFrom(undefined, null), value) : value];
  });
  return fc
    .record(Object.fromEntries(fields))
    .map((record) => Object.fromEntries(Object.entries(record).filter(([, value]) => value !== undefined)));
}

/** Manifests of one kind that fit the schema, with a status. They need not pass the validation rules. */
export function manifests(kind) {
  const ofDensity = (dense) =>
    fc.record({ spec: arbitraryOf(kinds[kind].spec, dense), status: arbitraryOf(kinds[kind].status, dense) });
  return fc.oneof(ofDensity(true), ofDensity(false)).map(({ spec, status }) => ({
    apiVersion: API_VERSION,
    kind,
    metadata: { name: 'generated', ...(resources[kind].namespaced && { namespace: 'default' }) },
    spec,
    status,
  }));
}
