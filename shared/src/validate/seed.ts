// Rules for filling a new repository from a copy.
import type { AnyRepository, Backend, Seed } from '../api/index.ts';
import { FORMAT_FIELDS } from '../api/repository.ts';
import type { Finding } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { keyOfRepository, repositoryKey } from '../domain/repository-key.ts';
import { authPair, BACKEND, backend, distinctStorage, mountCollision, secretNamespace } from './backends.ts';
import { failurePolicy, migrateTuning, syncTuning } from './movers.ts';
import { refuseIf } from './rule.ts';
import { repositoryRef } from './values.ts';

const SEED = Path.spec.key('seed');
const FROM_BACKEND = SEED.key('from', 'backend');
export const FROM_REPOSITORY = SEED.key('from', 'repository');

/** The shared rules. */
export function seed(repository: AnyRepository): Finding[] {
  const { spec } = repository;
  if (!spec.seed) return [];
  const { from } = spec.seed;
  const message = 'writes to the repository, which mode: ReadOnly forbids. Seed it as ReadWrite, then change the mode.';
  return [
    ...refuseIf(spec.mode === 'ReadOnly', 'seed-writable', SEED, message),
    ...seedMountable(spec.backend, BACKEND),
    ...seedTuning(spec.seed),
    ...failurePolicy(spec.seed.failurePolicy, SEED.key('failurePolicy')),
    ...('backend' in from
      ? blobSeed(repository, from.backend)
      : [...repositoryRef(from.repository, FROM_REPOSITORY), ...migrateTuning(spec.seed.migrate, SEED.key('migrate'))]),
  ];
}

function blobSeed({ kind, spec }: AnyRepository, source: Backend): Finding[] {
  const inert = FORMAT_FIELDS.filter((field) => spec.create?.[field] !== undefined);
  return [
    ...backend(source, FROM_BACKEND),
    ...seedMountable(source, FROM_BACKEND),
    ...syncTuning(spec.seed?.sync, SEED.key('sync')),
    ...distinctStorage('seed-distinct-storage', spec.backend, source, FROM_BACKEND),
    ...mountCollision(spec.backend, source, FROM_BACKEND),
    ...authPair(spec.backend, source, FROM_BACKEND),
    ...refuseIf(
      inert.length > 0,
      'seed-create-inert',
      Path.spec.key('create'),
      `a seed from a backend brings its own format, so these have no effect: ${inert.join(', ')}. Remove them.`,
    ),
    ...(kind === 'ClusterRepository' ? secretNamespace('seed-secret-namespace', source, undefined, FROM_BACKEND) : []),
  ];
}

function seedMountable(block: Backend, at: Path): Finding[] {
  return refuseIf(
    'filesystem' in block && !block.filesystem.volume,
    'seed-mountable',
    at.key('filesystem', 'volume'),
    'is required for a seed, whose Job must mount it. Name a pvc or an nfs export.',
  );
}

function seedTuning({ from, sync, migrate, credentialProjection }: Seed): Finding[] {
  const only = (used: unknown, field: string, mode: string): Finding[] =>
    refuseIf(used, 'seed-tuning', SEED.key(field), `has an effect only with from.${mode}. Remove it.`);
  if ('repository' in from) return only(sync, 'sync', 'backend');
  return [
    ...only(migrate, 'migrate', 'repository'),
    ...only(credentialProjection?.enabled, 'credentialProjection', 'repository'),
  ];
}

/** The rules for admission only. */
export function seedSource(repository: AnyRepository): Finding[] {
  const { namespace = '' } = repository.metadata;
  const from = repository.spec.seed?.from;
  if (!from) return [];
  if ('backend' in from) {
    if (repository.kind === 'ClusterRepository') return [];
    return secretNamespace('seed-secret-namespace', from.backend, namespace, FROM_BACKEND);
  }
  return refuseIf(
    repositoryKey(from.repository, namespace) === keyOfRepository(repository),
    'seed-not-self',
    FROM_REPOSITORY,
    'names this very repository, which cannot be filled from itself. Name the one that holds the copy.',
  );
}
