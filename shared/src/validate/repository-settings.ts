// Rules for the blocks of a Repository or ClusterRepository spec.

import { variantOf } from '../api/build.ts';
import type { AnyRepository, IdentityDefaults } from '../api/index.ts';
import { type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { isBlank } from '../base/text.ts';
import { canLock } from '../domain/backend.ts';
import { identityScope } from '../domain/cel-scopes.ts';
import { SHORTEST_RENEWED_SECONDS } from '../domain/object-lock.ts';
import { MAX_KOPIA_SECONDS, parseDuration } from '../grammar/duration.ts';
import { resources } from './movers.ts';
import { refuse, refuseIf, warn } from './rule.ts';
import { maintenanceSchedule } from './schedules.ts';
import { atLeast, duration, expression } from './values.ts';

type Spec = AnyRepository['spec'];

const HALF_MINUTE = { min: { seconds: 30, text: '30s, and each run starts a Job' } };
const KOPIA_MAX = { seconds: MAX_KOPIA_SECONDS, text: '2562047h, the most that kopia can hold' };
const CLUSTER_ONLY = 'is for a ClusterRepository: a Repository works in its own namespace only. Remove it.';
const READ_ONLY = 'changes the repository, which mode: ReadOnly forbids. Remove the block, or set mode: ReadWrite.';

export function repositoryMaintenance({ kind, spec: { maintenance } }: AnyRepository): Finding[] {
  const at = Path.spec.key('maintenance');
  const misplaced = kind === 'Repository' && maintenance?.namespace !== undefined;
  return [
    ...maintenanceSchedule(maintenance?.schedule, at.key('schedule')),
    ...refuseIf(misplaced, 'repository-maintenance', at.key('namespace'), CLUSTER_ONLY),
  ];
}

export function catalogBounds({ kind, spec: { catalog } }: AnyRepository): Finding[] {
  if (!catalog) return [];
  const [rule, at] = ['catalog-bounds', Path.spec.key('catalog')] as const;
  const hasFallback = catalog.fallbackNamespace !== undefined;
  return [
    ...duration(rule, catalog.refreshInterval, at.key('refreshInterval'), HALF_MINUTE),
    ...atLeast(rule, 0, catalog.retain, ['perIdentity'], at.key('retain'), 'it is a count. For no limit, remove it.'),
    ...atLeast(rule, 1, catalog.retain, ['maxAgeDays'], at.key('retain'), 'all is older. For no limit, remove it.'),
    ...refuseIf(kind === 'Repository' && hasFallback, rule, at.key('fallbackNamespace'), CLUSTER_ONLY),
    ...refuseIf(
      catalog.foreignSnapshots === 'Fallback' && (kind === 'Repository' || !hasFallback),
      rule,
      at.key('foreignSnapshots'),
      'Fallback needs catalog.fallbackNamespace, which only a ClusterRepository can have. Set that, or use Ignore.',
    ),
  ];
}

export function foreignSnapshots({ catalog, identityDefaults }: Spec): Finding[] {
  const [rule, at] = ['foreign-snapshots', Path.spec.key('catalog', 'foreignSnapshots')] as const;
  if (!identityDefaults?.cluster) {
    const message =
      "needs identityDefaults.cluster to tell this cluster's snapshots from others. Set that, or remove this.";
    return refuseIf(catalog?.foreignSnapshots, rule, at, message);
  }
  return refuseIf(
    catalog?.fallbackNamespace !== undefined && !catalog.foreignSnapshots,
    rule,
    at,
    "must say whether other clusters' snapshots go to fallbackNamespace. Write Fallback or Ignore.",
  );
}

export function epochParameters({ parameters, mode }: Spec): Finding[] {
  const epoch = parameters?.epoch;
  if (!epoch) return [];
  const [rule, at] = ['epoch-parameters', Path.spec.key('parameters', 'epoch')] as const;
  const counts = ['advanceOnCount', 'advanceOnSizeMiB', 'checkpointFrequency', 'deleteParallelism'] as const;
  return [
    ...refuseIf(mode === 'ReadOnly', rule, at, READ_ONLY),
    ...duration(rule, epoch.minDuration, at.key('minDuration'), { max: KOPIA_MAX }),
    ...duration(rule, epoch.refreshFrequency, at.key('refreshFrequency'), { max: KOPIA_MAX }),
    ...atLeast(rule, 1, epoch, [...counts], at, "kopia takes nothing less. To keep kopia's value, remove the field."),
  ];
}

export function blobRetention({ parameters, mode, backend }: Spec): Finding[] {
  const lock = parameters?.blobRetention;
  if (!lock) return [];
  const [rule, at] = ['blob-retention', Path.spec.key('parameters', 'blobRetention')] as const;
  const bounds = { min: { seconds: 86_400, text: "24h, kopia's shortest lock" }, max: KOPIA_MAX };
  return [
    ...refuseIf(mode === 'ReadOnly', rule, at, READ_ONLY),
    ...refuseIf(
      !('disabled' in lock) && !canLock(backend),
      rule,
      at,
      'needs object lock, which only s3, azure and gcs have. Remove the block.',
    ),
    ...('governance' in lock ? duration(rule, lock.governance.period, at.key('governance', 'period'), bounds) : []),
    ...('compliance' in lock ? duration(rule, lock.compliance.period, at.key('compliance', 'period'), bounds) : []),
  ];
}

/** kopia ignores the mode there, and always asks for the kind of lock that the storage lets nobody lift. */
export function warnGovernanceLock({ parameters, backend }: Spec): Finding[] {
  const lock = parameters?.blobRetention;
  if (!lock || !('governance' in lock) || !('azure' in backend || 'gcs' in backend)) return [];
  return warn(
    'blob-retention',
    Path.spec.key('parameters', 'blobRetention', 'governance'),
    'acts as compliance on azure and gcs: nobody, not even an administrator, can lift the lock before its period ends. ' +
      'Write compliance if you mean that, or remove the block.',
  );
}

export function warnShortLock({ parameters }: Spec): Finding[] {
  const lock = parameters?.blobRetention && variantOf(parameters.blobRetention);
  if (!lock || lock.type === 'disabled' || (parseDuration(lock.value.period) ?? Infinity) >= SHORTEST_RENEWED_SECONDS)
    return [];
  return warn(
    'blob-retention',
    Path.spec.key('parameters', 'blobRetention', lock.type, 'period'),
    'is under 48h, so kopia cannot renew the locks, and older data that new backups use is not locked. Write 72h or more.',
  );
}

export function repositoryHealth({ health }: Spec): Finding[] {
  const [rule, at] = ['repository-health', Path.spec.key('health')] as const;
  const probe = at.key('probe');
  return [
    ...atLeast(rule, 0, health, ['indexBlobWarnThreshold'], at, 'it is a count. To turn the warning off, write 0.'),
    ...duration(rule, health?.probe?.interval, probe.key('interval'), HALF_MINUTE),
    ...atLeast(
      rule,
      1,
      health?.probe,
      ['failureThreshold'],
      probe,
      'it counts failures. To act on the first, write 1.',
    ),
  ];
}

export function server({ kind, spec }: AnyRepository): Finding[] {
  if (!spec.server) return [];
  const { auth, service, readOnly } = spec.server;
  const at = Path.spec.key('server');
  return [
    ...refuseIf(
      auth && 'insecure' in auth && !auth.insecure.acknowledgeInsecure,
      'server',
      at.key('auth', 'insecure', 'acknowledgeInsecure'),
      'must be true: without a login, whoever reaches the Service can read every backup. Set it, or use auth.generate.',
    ),
    ...refuseIf(service?.port === 0, 'server', at.key('service', 'port'), 'a Service has no port 0. Use 1 to 65535.'),
    ...refuseIf(
      readOnly === false && spec.mode === 'ReadOnly',
      'server',
      at.key('readOnly'),
      'cannot be false while the repository has mode: ReadOnly. Remove it, or set mode: ReadWrite.',
    ),
    ...refuseIf(
      kind === 'ClusterRepository' && isBlank(spec.server.namespace),
      'server',
      at.key('namespace'),
      'is blank, and a ClusterRepository has no namespace of its own. Name the one that the web UI runs in.',
    ),
    ...resources(spec.server.resources, at.key('resources')),
  ];
}

export const IDENTITY_DEFAULTS = Path.spec.key('identityDefaults');

export function clusterName(name: string | undefined): Finding[] {
  if (name === undefined || /^[a-z0-9]([a-z0-9-]{0,30}[a-z0-9])?$/.test(name)) return [];
  const message = name.includes('.')
    ? 'has a dot, but the dot in a hostname is what parts the namespace from the cluster. Use a dash.'
    : 'cannot be part of a hostname. Use 1 to 32 lower-case letters, digits and dashes, with no dash at either end.';
  return refuse('cluster-name', IDENTITY_DEFAULTS.key('cluster'), `${quote(name)} ${message}`);
}

const IDENTITY_TRIAL = identityScope(
  { name: 'policy', namespace: 'namespace', labels: { app: 'app' }, annotations: { note: 'note' } },
  'cluster',
);

export async function identityExpr(defaults: IdentityDefaults | undefined): Promise<Finding[]> {
  const check = (field: 'hostnameExpr' | 'usernameExpr'): Promise<Finding[]> =>
    expression('identity-expr', defaults?.[field], IDENTITY_TRIAL, 'string', IDENTITY_DEFAULTS.key(field));
  return [...(await check('hostnameExpr')), ...(await check('usernameExpr'))];
}
