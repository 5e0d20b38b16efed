// The rules of Repository and ClusterRepository.
import type { AnyRepository, ClusterRepositorySpec } from '../api/index.ts';
import { FORMAT_FIELDS } from '../api/repository.ts';
import type { Finding } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { BACKEND, backend, warnNfsFsGroup, warnTlsSkipVerify } from './backends.ts';
import { cacheBudget, cacheCapacity, percentNeedsCapacity } from './cache.ts';
import { repositoryIdentityChange } from './forks.ts';
import { failurePolicy, podMetadata, resources } from './movers.ts';
import { notify } from './notify.ts';
import {
  blobRetention,
  catalogBounds,
  clusterName,
  epochParameters,
  foreignSnapshots,
  identityExpr,
  repositoryHealth,
  repositoryMaintenance,
  server,
  warnGovernanceLock,
  warnShortLock,
} from './repository-settings.ts';
import { type KindRules, type Review, refuseIf } from './rule.ts';
import { sameJson } from './same-json.ts';
import { jitterMax, jitterSyntax, timezone } from './schedules.ts';
import { FROM_REPOSITORY, seed, seedSource } from './seed.ts';
import { tenancy } from './tenancy.ts';
import { notSupported } from './values.ts';

const MOVER_DEFAULTS = Path.spec.key('moverDefaults');
const SCHEDULE_DEFAULTS = Path.spec.key('scheduleDefaults');

export const repositoryRules: KindRules<AnyRepository> = {
  shared: async (repository) => {
    const { kind, spec } = repository;
    return [
      ...backend(spec.backend, BACKEND),
      ...(kind === 'ClusterRepository' ? clusterSettings(spec) : []),
      ...repositoryMaintenance(repository),
      ...catalogBounds(repository),
      ...foreignSnapshots(spec),
      ...(await identityExpr(spec.identityDefaults)),
      ...clusterName(spec.identityDefaults?.cluster),
      ...resources(spec.moverDefaults?.resources, MOVER_DEFAULTS.key('resources')),
      ...cacheBudget(spec.moverDefaults?.cache, MOVER_DEFAULTS.key('cache')),
      ...podMetadata(spec.moverDefaults, MOVER_DEFAULTS),
      ...server(repository),
      ...epochParameters(spec),
      ...blobRetention(spec),
      ...repositoryHealth(spec),
      ...failurePolicy(spec.bootstrap?.failurePolicy, Path.spec.key('bootstrap', 'failurePolicy')),
      ...timezone(spec.scheduleDefaults?.timezone, SCHEDULE_DEFAULTS.key('timezone')),
      ...jitterSyntax(spec.scheduleDefaults, SCHEDULE_DEFAULTS),
      ...jitterMax(spec.scheduleDefaults, SCHEDULE_DEFAULTS),
      ...seed(repository),
    ];
  },
  admission: ({ object, old }) => [
    ...seedSource(object),
    ...(old ? createImmutable(object, old) : []),
    ...cacheCapacity(object.spec.moverDefaults, MOVER_DEFAULTS),
    ...percentNeedsCapacity(object.spec.moverDefaults?.cache, MOVER_DEFAULTS.key('cache')),
    ...notify(object),
    ...warnNfsFsGroup(object.spec),
    ...warnTlsSkipVerify(object.spec),
    ...warnGovernanceLock(object.spec),
    ...warnShortLock(object.spec),
  ],
  later: [seedTenancy, repositoryIdentityChange],
};

function clusterSettings({ allowedNamespaces, execution }: ClusterRepositorySpec): Finding[] {
  return [
    ...refuseIf(
      'all' in allowedNamespaces && !allowedNamespaces.all,
      'allowed-namespaces-all',
      Path.spec.key('allowedNamespaces', 'all'),
      'false does not say who may use the repository. Write true, or use list or selector.',
    ),
    ...notSupported(execution?.mode === 'Central', Path.spec.key('execution', 'mode'), 'Use InNamespace, not Central.'),
  ];
}

function createImmutable({ spec }: AnyRepository, old: AnyRepository): Finding[] {
  return FORMAT_FIELDS.flatMap((field) =>
    refuseIf(
      !sameJson(spec.create?.[field], old.spec.create?.[field]),
      'create-immutable',
      Path.spec.key('create', field),
      "cannot be added, changed or removed: kopia fixes a repository's format for good. Undo it, or make a new repository.",
    ),
  );
}

async function seedTenancy(review: Review<AnyRepository>): Promise<Finding[]> {
  const from = review.object.kind === 'Repository' ? review.object.spec.seed?.from : undefined;
  return from && 'repository' in from ? tenancy(review, from.repository, FROM_REPOSITORY) : [];
}
