// JSON patches and strategic merge patches. Lists are replaced whole, as kustomize does in any custom resource.

import { isDeepStrictEqual } from 'node:util';
import { quote } from '@kopiur/shared/finding';
import { isRecord } from '@kopiur/shared/record';
import { isCollection, type Step } from '../../input/steps.ts';
import { YamlError } from '../../input/yaml.ts';
import type { Build } from '../build.ts';
import { embeddedIn, type Field, type Resource } from '../resource.ts';
import { selects } from './select.ts';

/** Applies one entry of a list of patches, and gives the resources that are left. */
export function applyPatch(entry: Field, resources: Resource[], folder: string, build: Build): Resource[] {
  const target = entry.at('target');
  const deleted = new Set<Resource>();
  for (const patch of documentsOf(entry, folder, build)) {
    const targets = resources.filter((each) =>
      target.value ? selects(target, each, { patterns: true }) : isNamedBy(patch, each),
    );
    if (!target.value && targets.length === 0 && build.isWhole)
      build.fail(
        patch,
        'This patch matches no object, so the build would fail. Correct its name, or give it a target.',
      );
    for (const resource of targets) {
      if (Array.isArray(patch.value)) applyOperations(patch, resource, build);
      else if (patch.at('$patch').value === 'delete') deleted.add(resource);
      else merge(patch, resource, [], fixedFields(entry));
    }
  }
  return resources.filter((each) => !deleted.has(each));
}

function documentsOf(entry: Field, folder: string, build: Build): Field[] {
  // An entry of patchesStrategicMerge is a path, or the patch itself.
  const inline = entry.text?.includes('\n') ? entry : entry.at('patch');
  if (Array.isArray(inline.value)) return [inline];
  if (!inline.text) {
    const file = build.follow(entry.text ? entry : entry.at('path'), folder);
    return file && build.files.tree.kindOf(file) === 'file' ? build.fieldsIn(file) : [];
  }
  try {
    return embeddedIn(inline);
  } catch (problem) {
    if (!(problem instanceof YamlError)) throw problem;
    if (inline.isUnknown) build.skip(inline, 'a patch with an unknown value');
    else build.fail(inline, `The patch cannot be read. ${problem.message}`);
    return [];
  }
}

function isNamedBy(patch: Field, resource: Resource): boolean {
  const [name, namespace] = [patch.at('metadata', 'name').text, patch.at('metadata', 'namespace').text];
  return (
    patch.at('kind').text === resource.kind &&
    resource.ids.some((id) => id.name === name && (!namespace || namespace === (id.namespace ?? 'default')))
  );
}

/** A merge patch has to name some object, but that does not rename its targets. */
function fixedFields(entry: Field): string[] {
  const allows = (option: string): boolean => entry.at('options', option).value === true;
  return [
    'apiVersion',
    'metadata.namespace',
    ...(allows('allowKindChange') ? [] : ['kind']),
    ...(allows('allowNameChange') ? [] : ['metadata.name']),
  ];
}

function merge(patch: Field, resource: Resource, above: Step[], fixed: string[]): void {
  for (const [key, field] of patch.entries) {
    const steps = [...above, key];
    if (key === '$patch' || fixed.includes(steps.join('.'))) continue;
    const directive = field.at('$patch').value;
    if (field.value === undefined || directive === 'delete') resource.remove(steps, field.origin);
    else if (!isRecord(field.value)) resource.write(steps, field.value, field.origin);
    else {
      if (directive === 'replace' || !isRecord(resource.at(...steps).value)) resource.write(steps, {}, field.origin);
      merge(field, resource, steps, fixed);
    }
  }
}

function applyOperations(patch: Field, resource: Resource, build: Build): void {
  const failed = patch.items.find((operation) => !applyOperation(operation, resource));
  if (!failed) return;
  const what = `${quote(`${failed.at('op').text} ${failed.at('path').text}`)} does not apply to ${resource.kind} ${resource.name}`;
  build.fail(
    failed.at('path'),
    `${what}, so the build would fail. Correct the path, or add what is above it.`,
    resource,
  );
}

/** False if it does not apply. */
function applyOperation(operation: Field, resource: Resource): boolean {
  const at = pointedAt(operation.at('path'), resource);
  const parent = resource.at(...at.steps.slice(0, -1)).value;
  const key = at.steps.at(-1);
  if (key === undefined || !isCollection(parent)) return false;
  const exists = Object.hasOwn(parent, key);
  const given = operation.at('value');
  const add = (value: unknown, origin = given.origin): boolean => {
    if (!Array.isArray(parent)) resource.write(at.steps, value ?? null, origin);
    else if (Number(key) <= parent.length) resource.insert(at.steps, value ?? null, origin);
    else return false;
    return true;
  };
  switch (operation.at('op').text) {
    case 'add':
      return add(given.value);
    case 'replace':
      // Unlike the standard, kustomize lets this add a key.
      if (!exists && Array.isArray(parent)) return false;
      resource.write(at.steps, given.value ?? null, given.origin);
      return true;
    case 'remove':
      resource.remove(at.steps, operation.origin);
      return exists;
    case 'test':
      return isDeepStrictEqual(at.value, given.value);
    case 'copy':
    case 'move': {
      const { value, origin, steps } = pointedAt(operation.at('from'), resource);
      if (operation.at('op').text === 'move') resource.remove(steps, operation.origin);
      return value !== undefined && add(value, origin);
    }
    default:
      return false;
  }
}

function pointedAt(pointer: Field, resource: Resource): Field {
  return (pointer.text ?? '')
    .split('/')
    .slice(1)
    .reduce((field, part) => {
      if (!Array.isArray(field.value)) return field.at(part.replaceAll('~1', '/').replaceAll('~0', '~'));
      const index = part === '-' ? field.value.length : Number(part);
      return field.at(index < 0 ? field.value.length + index : index);
    }, resource.at());
}
