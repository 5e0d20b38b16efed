import * as v from 'valibot';
import { derivedFrom } from '../base/remember.ts';
import type { Traits } from './build.ts';

/** A schema seen from outside: its structure and what it says about itself. */
export interface Shape extends Traits {
  type: string;
  optional: boolean;
  default?: unknown;
  description?: string | undefined;
  /** Of an object. */
  fields?: Map<string, Shape>;
  /** Of a list or a map. */
  item?: Shape;
  /** Of an enum. */
  options?: readonly string[] | undefined;
}

/** The properties that valibot's optional, object, array, record and picklist schemas add. */
interface Parts {
  wrapped?: v.GenericSchema;
  default?: unknown;
  entries?: Record<string, v.GenericSchema>;
  item?: v.GenericSchema;
  value?: v.GenericSchema;
  options?: string[];
}

export const shapeOf: (schema: v.GenericSchema & Parts) => Shape = derivedFrom(describe);

function describe(outer: v.GenericSchema & Parts): Shape {
  const schema: v.GenericSchema & Parts = outer.wrapped ?? outer;
  const { openApi, rules, exactlyOne, alternatives, known, reference, retired }: Traits = v.getMetadata(schema);
  const item = schema.item ?? schema.value;
  const entries = schema.entries && Object.entries(schema.entries);
  // Every shape has every property: walking objects of one layout is several times faster.
  return {
    type: schema.type,
    optional: schema !== outer,
    default: outer.default,
    description: v.getDescription(schema),
    options: schema.options ?? known,
    fields: entries && new Map(entries.map(([key, entry]) => [key, shapeOf(entry)])),
    item: item && shapeOf(item),
    openApi,
    rules,
    exactlyOne,
    alternatives,
    known,
    reference,
    retired,
  } satisfies Record<keyof Shape, unknown>;
}
