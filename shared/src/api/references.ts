import { Path } from '../base/path.ts';
import { isRecord } from '../base/record.ts';
import { derivedFrom } from '../base/remember.ts';
import { type ResourceKind, resources } from '../kube/resources.ts';
import { type KopiurObject, kinds } from './kinds.ts';
import { type Shape, shapeOf } from './shape.ts';

export interface ObjectReference {
  /** The field that holds the name. */
  at: Path;
  kind: ResourceKind;
  name: string;
  /** As written. Where an omitted one points depends on the field. */
  namespace?: string | undefined;
}

/** Every other object that a spec names, found by what the schema declares. */
export function referencesOf({ kind, spec }: KopiurObject): ObjectReference[] {
  const found: ObjectReference[] = [];
  collect(shapeOf(kinds[kind].spec), spec, Path.spec, found);
  return found;
}

const namesAny: (shape: Shape) => boolean = derivedFrom(
  ({ reference, item, fields }) =>
    reference !== undefined || (item ? [item] : [...(fields?.values() ?? [])]).some(namesAny),
);

function collect(shape: Shape, value: unknown, at: Path, found: ObjectReference[]): void {
  const { item, fields } = shape;
  if (item && Array.isArray(value))
    for (const [index, each] of value.entries()) collect(item, each, at.index(index), found);
  if (!fields || !isRecord(value)) return;
  for (const key of Object.keys(value)) {
    const field = fields.get(key);
    const each = value[key];
    if (field?.reference && typeof each === 'string' && each !== '') {
      const kind = key === 'name' && value.kind === 'ClusterRepository' ? value.kind : field.reference.kind;
      const namespace = resources[kind].namespaced && typeof value.namespace === 'string' ? value.namespace : undefined;
      found.push({ at: at.key(key), kind, name: each, namespace });
    } else if (field && typeof each === 'object' && namesAny(field)) {
      collect(field, each, at.key(key), found);
    }
  }
}
