import type { Shape } from '@kopiur/shared/api/shape';
import { toJsonSchema } from '@valibot/to-json-schema';
import type { GenericSchema } from 'valibot';

/** A node of a JSON Schema, or of the OpenAPI dialect that CRDs use. */
export interface Node {
  type?: string | string[];
  description?: string;
  properties?: Record<string, Node>;
  required?: string[];
  items?: Node;
  additionalProperties?: Node | boolean;
  [keyword: string]: unknown;
}

/** Adapts one node, whose children are done already. `parent` is absent for the root and for items. */
export type Dialect = (node: Node, shape: Shape, parent?: Shape) => Node;

/** The JSON Schema of `schema`, with every node passed through `dialect`. */
export function convert(schema: GenericSchema, shape: Shape, dialect: Dialect): Node {
  const converted = toJsonSchema(schema, {
    target: 'openapi-3.0',
    // What a check enforces, and what a custom schema accepts, is declared in the traits.
    ignoreActions: ['check', 'metadata'],
    overrideSchema: ({ valibotSchema }) => (valibotSchema.type === 'custom' ? {} : undefined),
  });
  // The converter's type also allows `true` and tuples as nodes, which our schemas never produce.
  return adapt(converted as Node, shape, dialect);
}

function adapt(converted: Node, shape: Shape, dialect: Dialect, parent?: Shape): Node {
  const { description: _, properties, required, items, additionalProperties, ...keywords } = converted;
  const { fields, item } = shape;
  const description = describe(shape);
  const node: Node = { ...(description && { description }), ...keywords, ...shape.openApi };
  if (required?.length) node.required = required;
  if (fields?.size) {
    const adapted = [...fields].map(([key, field]) => [key, adapt(properties?.[key] ?? {}, field, dialect, shape)]);
    node.properties = Object.fromEntries(adapted);
  }
  if (item && items) node.items = adapt(items, item, dialect);
  if (item && !isFreeForm(shape) && typeof additionalProperties === 'object') {
    node.additionalProperties = adapt(additionalProperties, item, dialect);
  }
  return dialect(node, shape, parent);
}

export function isFreeForm({ item }: Shape): boolean {
  return item?.type === 'unknown';
}

/** A field's own description, and what its declaration adds to that. */
export function describe({ description, reference, exactlyOne }: Shape): string {
  const sentences = [
    reference && `Names a ${reference.kind}.`,
    description,
    exactlyOne && `Set exactly one of: ${exactlyOne.join(', ')}.`,
  ];
  return sentences.filter(Boolean).join(' ');
}
