// What the API server demands of any object's metadata, before a webhook is asked.

import { error, type Finding, quote, warning } from '@kopiur/shared/finding';
import { isLabelKey, isLabelValue, isObjectName, LABEL_RULE } from '@kopiur/shared/labels';
import { Path } from '@kopiur/shared/path';
import { isRecord } from '@kopiur/shared/record';
import { isResourceKind } from '@kopiur/shared/resources';
import { NAMESPACE_NAME } from '../../base/flags.ts';
import { recordOf } from '../../base/values.ts';
import { isVague } from './stand-ins.ts';
import { folderOf, type Subject, type World } from './world.ts';

const METADATA = Path.root.key('metadata');

export function checkMetadata({ object }: Subject): Finding[] {
  const metadata: unknown = object.metadata;
  if (!isRecord(metadata)) return [];
  const { name, generateName, namespace, labels, annotations } = metadata;
  const findings = [
    ...checkKeys(labels, METADATA.key('labels')),
    ...checkKeys(annotations, METADATA.key('annotations')),
  ];
  const refuse = (at: Path, text: string, rule: string): number =>
    findings.push(error('schema-pattern', at, `${quote(text)} is not allowed here. Use ${rule}.`));

  if (!name && !generateName) findings.push(error('schema-required', METADATA.key('name'), 'is required. Add it.'));
  if (typeof name === 'string' && name && !isObjectName(name)) {
    refuse(
      METADATA.key('name'),
      name,
      'at most 253 lower-case letters, digits, dashes and dots, with a letter or digit at each end',
    );
  }
  if (typeof namespace === 'string' && !NAMESPACE_NAME.test(namespace)) {
    refuse(METADATA.key('namespace'), namespace, 'at most 63 lower-case letters, digits and dashes');
  }
  for (const [key, value] of Object.entries(recordOf(labels))) {
    if (typeof value === 'string' && !isLabelValue(value)) refuse(METADATA.key('labels').entry(key), value, LABEL_RULE);
  }
  return findings;
}

function checkKeys(map: unknown, at: Path): Finding[] {
  return Object.keys(recordOf(map))
    .filter((key) => !isLabelKey(key.toLowerCase()))
    .map((key) =>
      error(
        'schema-pattern',
        at.entry(key),
        `is not allowed as a key. After an optional domain and slash, use ${LABEL_RULE}.`,
      ),
    );
}

/** Objects without a namespace in different folders usually go to different namespaces. */
export function checkDuplicate(subject: Subject, world: World): Finding[] {
  const { kind, metadata } = subject.object;
  if (!isResourceKind(kind) || !isRecord(metadata) || isVague(metadata.name)) return [];
  const [first] = world.inputsNamed(kind, metadata.name, metadata.namespace);
  if (!first || first === subject) return [];
  const unsettled = metadata.namespace !== undefined && world.knownNamespace(subject.object) === undefined;
  if (unsettled && folderOf(first) !== folderOf(subject)) return [];
  const { source, line } = first.manifest.document;
  const message = `This ${kind} is also defined at ${source.name}:${line}, and one would replace the other. Rename or remove one.`;
  return [warning('duplicate-object', METADATA.key('name'), message)];
}
