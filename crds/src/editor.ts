// JSON Schemas for editors and kubeconform. Unlike a CRD they refuse unknown keys, and they cannot run CEL.
import type { KopiurKind } from '@kopiur/shared/api';
import type { Reference } from '@kopiur/shared/api/build';
import { manifestSchema } from '@kopiur/shared/api/parse';
import { type Shape, shapeOf } from '@kopiur/shared/api/shape';
import { API_VERSION } from '@kopiur/shared/resources';
import { catalog } from './catalog.ts';
import { convert, type Dialect, type Node } from './json-schema.ts';

/** For manifests as the API server takes them. */
export function editorSchema(kind: KopiurKind): Node {
  return rootSchema(kind, plainNode);
}

/** For manifests before `kopiur render`, in which a field may hold a placeholder, a `value` or a `valueFrom`. */
export function unrenderedSchema(kind: KopiurKind): Node {
  const placeholder = { type: 'string', pattern: '\\$\\{' };
  return { ...rootSchema(kind, unrenderedNode), definitions: { placeholder, indirect: indirect() } };
}

function rootSchema(kind: KopiurKind, dialect: Dialect): Node {
  const schema = manifestSchema(kind);
  const { properties, ...root } = convert(schema, shapeOf(schema), dialect);
  return {
    $schema: 'http://json-schema.org/draft-07/schema#',
    title: kind,
    description: catalog[kind].description,
    ...root,
    properties: { ...properties, apiVersion: { const: API_VERSION }, kind: { const: kind } },
  };
}

function plainNode(node: Node, shape: Shape): Node {
  const { 'x-kubernetes-int-or-string': intOrString, format: _, ...keywords } = node;
  const types = intOrString ? ['integer', 'string'] : [node.type ?? []].flat();
  const alternatives = shape.exactlyOne ?? shape.alternatives;
  const orNull = <Item>(items: readonly Item[], empty: Item): Item[] => [...items, ...(shape.optional ? [empty] : [])];
  return {
    ...keywords,
    ...(types.length > 0 && { type: unwrap(orNull(types, 'null')) }),
    ...(shape.options && { enum: orNull<string | null>(shape.options, null) }),
    ...(shape.fields && { additionalProperties: false }),
    ...(alternatives && { oneOf: orNull(alternatives.map(isSet), { type: 'null' }) }),
    ...(shape.reference && { 'x-kopiur-reference': shape.reference }),
  };
}

function unwrap(types: string[]): string | string[] {
  return types.length === 1 ? types.join() : types;
}

function isSet(key: string): Node {
  return { type: 'object', required: [key], properties: { [key]: { not: { type: 'null' } } } };
}

function unrenderedNode(node: Node, shape: Shape): Node {
  const plain = plainNode(node, shape);
  if (shape.fields || shape.item || shape.type === 'unknown') return plain;
  const { description, ...value } = plain;
  const forms: Node[] = [value, { $ref: '#/definitions/placeholder' }];
  if (shape.reference) forms.push(indirect(shape.reference));
  else if (node.type === 'string') forms.push({ $ref: '#/definitions/indirect' });
  return { ...(description && { description }), anyOf: forms };
}

/** The long form of a string. The declaration of a reference supplies the kind and the field path. */
function indirect(reference?: Reference): Node {
  const valueFrom: Node = {
    description: 'Read the value from a field of another object.',
    type: 'object',
    required: reference ? ['name'] : ['kind', 'name', 'fieldPath'],
    properties: {
      kind: { type: 'string', default: reference?.kind },
      name: { type: 'string' },
      namespace: { type: 'string' },
      fieldPath: { type: 'string', default: reference?.fieldPath },
    },
    additionalProperties: false,
  };
  return {
    type: 'object',
    properties: { value: { type: 'string' }, valueFrom },
    additionalProperties: false,
    minProperties: 1,
    maxProperties: 1,
  };
}
