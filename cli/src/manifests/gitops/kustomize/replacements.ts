// `replacements`: a field of one resource is copied into others.

import { quote } from '@kopiur/shared/finding';
import { isRecord } from '@kopiur/shared/record';
import type { Build } from '../build.ts';
import type { Field, Resource } from '../resource.ts';
import { selects } from './select.ts';

const NAME = 'metadata.name';

export function applyReplacements(entry: Field, resources: Resource[], folder: string, build: Build): void {
  const file = entry.at('path').text && build.follow(entry.at('path'), folder);
  const written = file ? build.fieldsIn(file) : entry.at('path').text ? [] : [entry];
  for (const replacement of written.flatMap((each) => (Array.isArray(each.value) ? each.items : [each]))) {
    const source = sourceOf(replacement, resources);
    if (source?.value === undefined) {
      const message =
        'The source of this replacement is not one field of one object, so the build would fail. Add that object, or correct the source.';
      build.fail(replacement.at('source'), message);
      continue;
    }
    const options = replacement.at('source', 'options');
    const delimiter = options.at('delimiter').text;
    const value = delimiter ? String(source.value).split(delimiter)[indexIn(options)] : source.value;
    for (const target of replacement.at('targets').items) {
      const isRejected = (each: Resource): boolean => target.at('reject').items.some((one) => selects(one, each));
      for (const resource of resources.filter((each) => selects(target.at('select'), each) && !isRejected(each)))
        replaceIn(resource, target, value, source, build);
    }
  }
}

function sourceOf(replacement: Field, resources: Resource[]): Field | undefined {
  if (replacement.at('sourceValue').value !== undefined) return replacement.at('sourceValue');
  const [only, another] = resources.filter((each) => selects(replacement.at('source'), each));
  return only && !another ? fieldsAt(only, replacement.at('source', 'fieldPath').text ?? NAME)[0] : undefined;
}

function replaceIn(resource: Resource, target: Field, value: unknown, source: Field, build: Build): void {
  const options = target.at('options');
  const paths = target.at('fieldPaths').items;
  for (const path of paths.length > 0 ? paths : [target.at('fieldPaths')]) {
    const fields = fieldsAt(resource, path.text ?? NAME).filter(
      (field) => field.value !== undefined || options.at('create').value === true,
    );
    if (fields.length === 0) {
      const message = `${resource.kind} ${resource.name} has no field ${quote(path.text ?? NAME)}, so the build would fail. Correct it, or set options.create.`;
      build.fail(path, message, resource);
    }
    for (const field of fields) {
      makeLists(field, source);
      resource.write(field.steps, fitted(value, field.value, options), source.origin);
    }
  }
}

function makeLists({ resource, steps }: Field, source: Field): void {
  for (const [depth, step] of steps.entries()) {
    const above = steps.slice(0, depth);
    if (typeof step === 'number' && resource.at(...above).value === undefined) resource.write(above, [], source.origin);
  }
}

function indexIn(options: Field): number {
  return Number(options.at('index').value ?? 0);
}

/** A scalar takes the type of the one that it replaces. */
function fitted(value: unknown, old: unknown, options: Field): unknown {
  if (typeof value === 'object') return value;
  const delimiter = options.at('delimiter').text;
  if (delimiter) {
    const [parts, index] = [String(old ?? '').split(delimiter), indexIn(options)];
    return parts.toSpliced(Math.max(index, 0), index < 0 ? 0 : 1, String(value)).join(delimiter);
  }
  if (typeof old === 'string') return String(value);
  if (/^-?\d+$/.test(String(value))) return Number(value);
  return value === 'true' || value === 'false' ? value === 'true' : value;
}

/** Follows a path such as `spec.sources.0.pvc`, `spec.env.[name=A].value` or `metadata.labels.[a.b/c]`. */
function fieldsAt(resource: Resource, path: string): Field[] {
  return (path.match(/\[[^\]]*\]|(?:\\\.|[^.])+/g) ?? []).reduce(
    (fields, part) => fields.flatMap((field) => childrenOf(field, part)),
    [resource.at()],
  );
}

function childrenOf(field: Field, part: string): Field[] {
  if (part === '*') return field.items;
  const [, key, wanted] = /^\[([^=]*)=(.*)\]$/.exec(part) ?? [];
  if (wanted !== undefined) return field.items.filter((item) => String((key ? item.at(key) : item).value) === wanted);
  if (/^\d+$/.test(part) && !isRecord(field.value)) return [field.at(Number(part))];
  return [field.at(part.replace(/^\[|\]$|\\(?=\.)/g, ''))];
}
