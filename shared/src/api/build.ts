// The vocabulary in which the API is described. Everything here builds a plain valibot schema.

import * as v from 'valibot';
import { isRecord } from '../base/record.ts';
import type { ResourceKind } from '../kube/resources.ts';

export type Schema<Output> = v.GenericSchema<unknown, Output>;
export type Infer<S extends v.GenericSchema> = v.InferOutput<S>;

/** What a string field points at, and what a `valueFrom` on it reads unless told otherwise. */
export interface Reference {
  kind: ResourceKind;
  fieldPath: string;
}

/** A check that the API server makes, in CEL. */
export interface CrdRule {
  rule: string;
  message: string;
  /** Where a failure is reported, from the object that has the rule. */
  fieldPath?: string;
}

/** What a schema says about itself beyond its checks. The generators and the CLI read it. */
export interface Traits {
  /** Keywords that go into the CRD as they are. */
  openApi?: Record<string, unknown>;
  rules?: CrdRule[];
  /** The keys of a union. */
  exactlyOne?: string[];
  /** Keys, among others, of which exactly one must be set. A validation rule reports that, so parsing lets it pass. */
  alternatives?: readonly string[];
  /** The values that users may write. A stored object may hold another, from a newer release. */
  known?: readonly string[];
  reference?: Reference;
  /** Old spellings of this object's keys, and what to write now. */
  retired?: Record<string, string>;
}

export function withTraits<Output>(schema: Schema<Output>, traits: Traits): Schema<Output> {
  return annotated(schema, v.metadata({ ...traits }));
}

/** What `v.pipe` makes of a schema and its metadata, but without a step that every parse would have to pass over. */
function annotated<Output>(schema: Schema<Output>, metadata: v.GenericMetadata<Output>): Schema<Output> {
  return Object.assign({}, schema, { pipe: [schema, metadata] });
}

export const string: Schema<string> = v.string();
export const bool: Schema<boolean> = v.boolean();

const INT64 = 2 ** 63 - 1024;
export const int: Schema<number> = integer('int64', -INT64, INT64);
export const int32: Schema<number> = integer('int32', -(2 ** 31), 2 ** 31 - 1);
export const uint: Schema<number> = uintUpTo(2 ** 32 - 1);

export function uintUpTo(max: number, min = 0): Schema<number> {
  return v.pipe(v.number(), v.integer(), v.minValue(min), v.maxValue(max));
}

function integer(format: string, min: number, max: number): Schema<number> {
  const fits = v.check(
    (value: number) => value >= min && value <= max,
    `does not fit ${format}. Use a smaller number.`,
  );
  return withTraits(v.pipe(v.number(), v.integer(), fits), { openApi: { format } });
}

/** The API server counts characters, where JavaScript counts UTF-16 units. */
export function text(maxLength: number, minLength = 0): Schema<string> {
  const fits = (value: string): boolean =>
    value.length >= minLength && (value.length <= maxLength || [...value].length <= maxLength);
  const message = `must have ${minLength} to ${maxLength} characters. Change its length.`;
  return withTraits(v.pipe(v.string(), v.check(fits, message)), {
    openApi: { maxLength, ...(minLength && { minLength }) },
  });
}

export function oneOf<const Values extends string[]>(...values: Values): Schema<Values[number]> {
  return v.picklist(values);
}

/** An enum that stays readable when a stored object holds a value from a newer release. */
export function openEnum<const Values extends string[]>(...known: Values): Schema<Values[number] | (string & {})> {
  return withTraits(string, { known });
}

export function list<Item>(item: Schema<Item>, { min, max }: { min?: number; max?: number } = {}): Schema<Item[]> {
  const atLeast = min === undefined ? v.array(item) : v.pipe(v.array(item), v.minLength(min));
  return max === undefined ? atLeast : v.pipe(atLeast, v.maxLength(max));
}

/** valibot's record drops the keys `constructor` and `prototype`, which are fine labels, so it runs as a Map. */
export function map<Value>(value: Schema<Value>): Schema<Record<string, Value>> {
  const viaMap = v.pipe(
    v.custom<Record<string, unknown>>(isRecord, 'must be a map. Write it as key: value pairs.'),
    v.transform((record) => new Map(Object.entries(record))),
    v.map(v.string(), value),
    v.transform((entries) => Object.fromEntries(entries)),
  );
  // Both have the same output; only their issue types differ.
  return { ...v.record(v.string(), value), '~run': viaMap['~run'] } as Schema<Record<string, Value>>;
}

export function object<Entries extends v.ObjectEntries>(
  entries: Entries,
  traits?: Traits,
): Schema<v.InferOutput<v.ObjectSchema<Entries, undefined>>> {
  // As an entry of another object it may be handed anything, which its own input type does not say.
  const schema = v.object(entries) as Schema<v.InferOutput<v.ObjectSchema<Entries, undefined>>>;
  return traits ? withTraits(schema, traits) : schema;
}

/** An object that keeps whatever it holds: for Kubernetes types too large to spell out in a CRD. */
export const freeForm: Schema<Record<string, unknown>> = map(v.unknown());

export function required<Output>(schema: Schema<Output>, description?: string): Schema<Output> {
  return description ? annotated(schema, v.description(description)) : schema;
}

export function optional<Output>(
  schema: Schema<Output>,
  description?: string,
): v.OptionalSchema<Schema<Output>, undefined> {
  return v.optional(required(schema, description));
}

/** An optional field whose default the API server stores. */
export function defaulted<Output>(
  schema: Schema<Output>,
  value: NoInfer<Output>,
  description?: string,
): v.OptionalSchema<Schema<Output>, NonNullable<unknown>> {
  return v.optional(required(schema, description), value as NonNullable<unknown>);
}

/** Several optional fields of one type that need no description. */
export function optionals<Output, const Keys extends string[]>(
  schema: Schema<Output>,
  ...keys: Keys
): Record<Keys[number], v.OptionalSchema<Schema<Output>, undefined>> {
  return v.entriesFromList(keys, v.optional(schema));
}

/** Several optional fields of one type, each with its description. */
export function documented<Output, Key extends string>(
  schema: Schema<Output>,
  descriptions: Record<Key, string>,
): Record<Key, v.OptionalSchema<Schema<Output>, undefined>> {
  const entries = Object.entries<string>(descriptions).map(([key, description]) => [
    key,
    optional(schema, description),
  ]);
  return Object.fromEntries(entries);
}

/** A string that names another object. Its `kind`, `namespace` and `key` siblings, if any, refine it. */
export function nameOf(kind: ResourceKind): Schema<string> {
  return withTraits(string, { reference: { kind, fieldPath: 'metadata.name' } });
}

export type ExactlyOne<Variants> = { [Key in keyof Variants]: { [Only in Key]: Variants[Key] } }[keyof Variants];

export const NOT_EXACTLY_ONE = 'must set exactly one of';

/** An object with exactly one of the given keys. Its type is a union, so a new variant must be handled everywhere. */
export function exactlyOne<Variants extends Record<string, Schema<unknown>>>(
  variants: Variants,
  traits?: Traits,
): Schema<ExactlyOne<{ [Key in keyof Variants]: Infer<Variants[Key]> }>> {
  const keys = Object.keys(variants);
  const entries = Object.fromEntries(Object.entries(variants).map(([key, schema]) => [key, v.optional(schema)]));
  const message = `${NOT_EXACTLY_ONE} ${keys.join(', ')}. Keep one of them.`;
  const checked = v.pipe(
    object(entries),
    v.check((value) => Object.keys(value).length === 1, message),
  );
  // The check makes true what the type says.
  return withTraits(checked, { ...traits, exactlyOne: keys }) as never;
}

export type Variant<Union> = Union extends unknown ? { type: keyof Union; value: Union[keyof Union] } : never;

/**
 * Turns an exactly-one object into something to switch on.
 *
 * @example
 * const backend = variantOf(spec.backend);
 * if (backend.type === 's3') console.log(backend.value.bucket);
 */
export function variantOf<Union extends object>(union: Union): Variant<Union> {
  const [type, value] = Object.entries(union)[0] ?? [];
  return { type, value } as Variant<Union>;
}
