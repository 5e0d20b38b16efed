// The single rules, which the public API offers as `rules`.
export {
  authPair,
  backend,
  distinctStorage,
  mountCollision,
  secretNamespace,
  warnNfsFsGroup,
  warnTlsSkipVerify,
} from './backends.ts';
export { cacheBudget, cacheCapacity, percentNeedsCapacity } from './cache.ts';
export { preflight, verification, verificationJitter } from './checks.ts';
export { identityCollision } from './collisions.ts';
export { identityFork, repositoryIdentityChange, sourcePathFork, warnRepositoryRemoved } from './forks.ts';
export { hooks } from './hooks.ts';
export { failurePolicy, migrateTuning, mover, podMetadata, resources, syncTuning } from './movers.ts';
export { replicationOverlap } from './overlap.ts';
export { warnMoverReadAccess, warnRestoreOwnership } from './ownership.ts';
export { identityComponent } from './policies.ts';
export { repositoryOfPolicy } from './policy-member.ts';
export { replicationPair } from './replications.ts';
export {
  blobRetention,
  catalogBounds,
  clusterName,
  epochParameters,
  foreignSnapshots,
  identityExpr,
  repositoryHealth,
  repositoryMaintenance,
  server,
} from './repository-settings.ts';
export { cron, jitterMax, jitterSyntax, runAnnotations, timezone } from './schedules.ts';
export { seed, seedSource } from './seed.ts';
export { snapshotFitsPolicy } from './snapshots.ts';
export { sourcePath, sources, staging } from './sources.ts';
export { tenancy } from './tenancy.ts';
export { accessModes, dns1123Name, keepsSomething, nfsVolume, repositoryRef } from './values.ts';
