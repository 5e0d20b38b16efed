import * as v from 'valibot';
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

const shapes = new WeakMap<v.GenericSchema, Shape>();

export function shapeOf(schema: v.GenericSchema & Parts): Shape {
  const shape = shapes.get(schema) ?? describe(schema);
  shapes.set(schema, shape);
  return shape;
}

function describe(schema: v.GenericSchema & Parts): Shape {
  if (schema.wrapped) return { ...shapeOf(schema.wrapped), optional: true, default: schema.default };
  const traits: Traits = v.getMetadata(schema);
  const item = schema.item ?? schema.value;
  const entries = schema.entries && Object.entries(schema.entries);
  return {
    ...traits,
    type: schema.type,
    optional: false,
    description: v.getDescription(schema),
    options: schema.options ?? traits.known,
    ...(entries && { fields: new Map(entries.map(([key, entry]) => [key, shapeOf(entry)])) }),
    ...(item && { item: shapeOf(item) }),
  };
}
