// The order in which objects are applied, and what would make applying them ambiguous.

import { isKopiurKind } from '@kopiur/shared/api';
import { referencesOf } from '@kopiur/shared/api/references';
import { error } from '@kopiur/shared/finding';
import { groupBy } from '@kopiur/shared/group';
import { Path } from '@kopiur/shared/path';
import { groupOf } from '@kopiur/shared/resources';
import type { Subject, World } from '../check/world.ts';
import { isOurs, textAt } from '../input/manifest.ts';
import { type Problem, problemsIn } from '../input/problem.ts';

const NAME = Path.root.key('metadata', 'name');

/** Schedules go last, as one may fire at once and should find its claim and its app. */
const ORDER = [
  ['Namespace', 'CustomResourceDefinition', 'StorageClass', 'VolumeSnapshotClass', 'PersistentVolume'],
  ['ServiceAccount', 'ClusterRole', 'Role', 'ClusterRoleBinding', 'RoleBinding'],
  ['Secret', 'ConfigMap', 'PersistentVolumeClaim'],
  ['ClusterRepository', 'Repository', 'SnapshotPolicy', 'Maintenance', 'RepositoryReplication', 'SnapshotReplication'],
  ['Restore', 'populated claim', 'other', 'Snapshot', 'SnapshotSchedule'],
].flat();

function rankOf({ manifest, object: { kind } }: Subject): number {
  if (kind === 'PersistentVolumeClaim' && textAt(manifest, 'spec', 'dataSourceRef', 'name'))
    return ORDER.indexOf('populated claim');
  return ORDER.indexOf(ORDER.includes(kind) && isKopiurKind(kind) === isOurs(manifest) ? kind : 'other');
}

/** By kind, and each of ours after those of ours that it names, such as the repository that seeds it. */
export function inDependencyOrder(subjects: readonly Subject[], world: World): Subject[] {
  const ordered: Subject[] = [];
  const seen = new Set<Subject>();
  function visit(subject: Subject): void {
    if (seen.has(subject)) return;
    seen.add(subject);
    for (const needed of inputsNamedBy(subject, world)) visit(needed);
    ordered.push(subject);
  }
  for (const subject of subjects.toSorted((a, b) => rankOf(a) - rankOf(b))) visit(subject);
  return ordered;
}

export function inputsNamedBy({ object }: Subject, world: World): Subject[] {
  const parsed = isKopiurKind(object.kind) ? world.parse(object.kind, object) : undefined;
  return (parsed ? referencesOf(parsed) : [])
    .filter(({ kind }) => isKopiurKind(kind))
    .flatMap(({ kind, name, namespace }) =>
      world.inputsNamed(kind, name, namespace ?? object.metadata.namespace ?? world.operatorNamespace),
    );
}

export function checkAppliable(subjects: readonly Subject[]): Problem[] {
  const nameless = subjects.filter(({ manifest }) => !textAt(manifest, 'metadata', 'name'));
  const namesakes = groupBy(
    subjects,
    ({ manifest, object: { apiVersion, kind, metadata } }) =>
      textAt(manifest, 'metadata', 'name') && [groupOf(apiVersion), kind, metadata.namespace, metadata.name].join('/'),
  );
  return [
    ...nameless.flatMap(({ manifest }) =>
      problemsIn(manifest, 'schema', [error('schema-required', NAME, 'is required. Add it.')]),
    ),
    ...[...namesakes.values()].flatMap(([first, ...others]) => {
      const { source, line } = first?.manifest.document ?? {};
      const message = `This object is also defined at ${source?.name}:${line}, and one would replace the other. Rename or remove one.`;
      return others.flatMap(({ manifest }) =>
        problemsIn(manifest, 'rules', [error('duplicate-object', NAME, message)]),
      );
    }),
  ];
}
