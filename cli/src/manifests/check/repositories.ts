// Which repositories an object's movers open, and whether their namespaces may.
import type {
  AnyRepository,
  ClusterRepository,
  KopiurObject,
  RepositoryRef,
  Restore,
  SnapshotPolicy,
} from '@kopiur/shared/api';
import { type Finding, quote, warning } from '@kopiur/shared/finding';
import { Path } from '@kopiur/shared/path';
import { normalizeRef, policyRepositories } from '@kopiur/shared/repository-key';
import { mayUseRepository } from '@kopiur/shared/tenancy';
import { valueAt } from '../input/steps.ts';
import { lacksLabels } from './admission.ts';
import { isVague } from './stand-ins.ts';
import type { World } from './world.ts';

export interface Use {
  repository: AnyRepository;
  /** The field that leads to it. */
  at: Path;
}

/** Those that can be found. */
export async function repositoriesUsedBy(object: KopiurObject, world: World): Promise<Use[]> {
  const uses: Use[] = [];
  for (const [written, at] of await referencesIn(object, world)) {
    const { kind, name, namespace } = normalizeRef(written, object.metadata.namespace);
    const repository = await world.find(kind, name, namespace, object);
    if (repository) uses.push({ repository, at });
  }
  return uses;
}

async function referencesIn(object: KopiurObject, world: World): Promise<[RepositoryRef, Path][]> {
  const field = (ref: RepositoryRef | undefined, key: string): [RepositoryRef, Path][] =>
    ref ? [[ref, Path.spec.key(key)]] : [];
  switch (object.kind) {
    case 'SnapshotPolicy':
      return (
        object.spec.repositories?.map((ref, index) => [ref, Path.spec.key('repositories').index(index)]) ??
        field(object.spec.repository, 'repository')
      );
    case 'Restore': {
      if (object.spec.repository) return field(object.spec.repository, 'repository');
      const policy = await policyOf(object, world);
      return field(policy && policyRepositories(policy)[0], 'source');
    }
    case 'Maintenance':
      return field(object.spec.repository, 'repository');
    case 'RepositoryReplication':
      return field(object.spec.sourceRef, 'sourceRef');
    case 'SnapshotReplication':
      return [...field(object.spec.sourceRef, 'sourceRef'), ...field(object.spec.destinationRef, 'destinationRef')];
    case 'Repository':
    case 'ClusterRepository':
    case 'Snapshot':
    case 'SnapshotSchedule':
      return [];
  }
}

/** The policy whose backups a Restore reads. */
export async function policyOf(restore: Restore, world: World): Promise<SnapshotPolicy | undefined> {
  const { source } = restore.spec;
  if ('identity' in source) return undefined;
  const ref = 'fromPolicy' in source ? source.fromPolicy : source.snapshotRef;
  const namespace = ref.namespace || restore.metadata.namespace;
  const name =
    'fromPolicy' in source
      ? ref.name
      : (await world.find('Snapshot', ref.name, namespace, restore))?.spec.policyRef?.name;
  return name === undefined ? undefined : world.find('SnapshotPolicy', name, namespace, restore);
}

async function isRefused(repository: ClusterRepository, namespace: string, world: World): Promise<boolean> {
  const unsure = isVague(namespace) || world.isUnknown(repository, 'spec', 'allowedNamespaces');
  if (unsure || (await lacksLabels(repository, namespace, world))) return false;
  return !(await mayUseRepository(repository, namespace, world.reader).catch(() => true));
}

/** Admission judges only the repository that a Restore names. The controller also judges the one of its policy. */
export async function checkDerivedTenancy(restore: Restore, { repository, at }: Use, world: World): Promise<Finding[]> {
  const namespace = world.knownNamespace(restore);
  if (restore.spec.repository || repository.kind !== 'ClusterRepository' || !namespace) return [];
  if (!(await isRefused(repository, namespace, world))) return [];
  const message = `leads to ClusterRepository ${quote(repository.metadata.name)}, which does not admit namespace ${namespace}, so the restore would not start. Add it to spec.allowedNamespaces there.`;
  return [warning('namespace-not-allowed', at, message)];
}

export async function checkMaintenanceNamespace(repository: ClusterRepository, world: World): Promise<Finding[]> {
  const { maintenance, mode } = repository.spec;
  if (maintenance?.enabled === false || mode === 'ReadOnly') return [];
  if (world.isUnknown(repository, 'spec', 'maintenance', 'enabled') || world.isUnknown(repository, 'spec', 'mode'))
    return [];
  const namespace = maintenance?.namespace || world.operatorNamespace;
  if (!(await isRefused(repository, namespace, world))) return [];
  const written = await world.reader.list('Maintenance').catch(() => []);
  const replaced = written.some(({ metadata, spec }) => {
    const [kind, name] = ['kind', 'name'].map((key) => valueAt(spec, ['repository', key]));
    return kind === repository.kind && name === repository.metadata.name && !metadata.ownerReferences?.length;
  });
  if (replaced) return [];
  const assumed =
    !maintenance?.namespace && !world.setting.operatorNamespace
      ? ' If the operator runs elsewhere, pass --operator-namespace.'
      : '';
  const message = `does not admit namespace ${namespace}, where this repository's maintenance runs, so it would never run. Admit that namespace, or set spec.maintenance.namespace to one that is admitted.${assumed}`;
  return [warning('namespace-not-allowed', Path.spec.key('allowedNamespaces'), message)];
}
