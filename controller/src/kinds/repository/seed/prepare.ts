// A seed's next Job, or what holds it.

import type { RepositoryRef, Seed } from '@kopiur/shared/api';
import { backendName, canLock } from '@kopiur/shared/backend';
import { cap } from '@kopiur/shared/hash';
import { kopiaOwner, managedLease } from '@kopiur/shared/maintenance-lease';
import type { Connection } from '@kopiur/shared/mover/connection';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { labels } from '@kopiur/shared/names';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { authPair } from '@kopiur/shared/validate/backends';
import { replicationPair } from '@kopiur/shared/validate/replications';
import { FROM_REPOSITORY } from '@kopiur/shared/validate/seed';
import type { Clearance } from '../../../jobs/gate/clear.ts';
import { readyRepository } from '../../../jobs/gate/ready.ts';
import { requireAdmitted } from '../../../jobs/gate/tenancy.ts';
import type { Launch } from '../../../jobs/run/launch.ts';
import type { AnyRepository } from '../../../kube/objects.ts';
import type { RepositoryDraft } from '../../../model/connect.ts';
import { type Outcome, waiting } from '../../../pass/conditions.ts';
import type { Round } from '../../../pass/round.ts';
import { isOutcome } from '../../../pass/steps.ts';
import { clearDiscovery, credentialsVersion } from '../launch.ts';

const WAITING = 'WaitingForSeedSource';
const SOURCE_PREFIX = 'KOPIUR_SEED_';
const DEADLINE_SECONDS = { look: 1800, copy: 86_400 };

export interface PreparedSeed {
  launch: Launch;
  /** Changes with the spec or a Secret, which is a reason to try again at once. */
  inputs: string;
}

export function describeSeed(
  { settings }: Round,
  { metadata }: AnyRepository,
  { from }: Seed,
): { mode: string; source: string } {
  if ('backend' in from) return { mode: 'blob', source: backendName(from.backend) };
  return { mode: 'migrate', source: repositoryKey(from.repository, metadata.namespace ?? settings.namespace) };
}

export async function prepareSeed(draft: RepositoryDraft, seed: Seed): Promise<PreparedSeed | Outcome> {
  const { object: repository, status } = draft;
  const alone = await clearDiscovery(draft);
  if (isOutcome(alone)) return alone;
  // The first Job needs no source: after a rebuild the repository is there, and its seed may be long gone.
  const copies = Boolean(status.seed?.startedAt);
  const clearance = copies ? await clearWithSource(draft, seed) : alone;
  if (isOutcome(clearance)) return clearance;

  const { connection } = clearance.first;
  const order: OrderOf<'seed'> = {
    op: 'seed',
    repository: { ...connection, throttle: { ...connection.throttle, ...seed.migrate?.throttle?.destination } },
    from: copies ? copyFrom(repository, seed, clearance.second.connection) : undefined,
    dropLock: (copies && takesNoLock(repository)) || undefined,
    allowEmptySource: seed.allowEmptySource,
    maintenanceOwner: kopiaOwner(managedLease(repository).owner),
  };
  const versions = copies ? clearance.second.secrets.map(({ metadata }) => metadata.resourceVersion) : [];
  return {
    inputs: [repository.metadata.generation, credentialsVersion(clearance), ...versions].join(','),
    launch: {
      clearance,
      order,
      labels: { [labels.repository]: cap(repository.metadata.name) },
      failurePolicy: { activeDeadlineSeconds: DEADLINE_SECONDS[copies ? 'copy' : 'look'], ...seed.failurePolicy },
    },
  };
}

function takesNoLock({ spec: { backend, parameters } }: AnyRepository): boolean {
  const lock = parameters?.blobRetention;
  return !canLock(backend) || (lock !== undefined && 'disabled' in lock && lock.disabled === true);
}

function copyFrom({ spec }: AnyRepository, seed: Seed, source: Connection): OrderOf<'seed'>['from'] {
  if ('backend' in seed.from) return { mode: 'blob', source, options: seed.sync };
  const { parallel, policies, latestOnly } = seed.migrate ?? {};
  return { mode: 'migrate', source, options: { parallel, policies, selection: { latestOnly } }, create: spec.create };
}

async function clearWithSource(draft: RepositoryDraft, seed: Seed): Promise<Clearance | Outcome> {
  const { from, migrate, credentialProjection } = seed;
  const repository = 'backend' in from ? draft.object : await findSource(draft, from.repository);
  if (isOutcome(repository)) return repository;
  const particulars =
    'backend' in from
      ? { backend: from.backend }
      : { projection: { ...credentialProjection, suffix: '-seed' }, throttle: migrate?.throttle?.source };
  const second = { ...particulars, repository, readOnly: true, envPrefix: SOURCE_PREFIX };
  const clearance = await clearDiscovery(draft, { second });
  return isOutcome(clearance) && !clearance.blocks ? { ...clearance, reason: WAITING } : clearance;
}

async function findSource(draft: RepositoryDraft, ref: RepositoryRef): Promise<AnyRepository | Outcome> {
  const { object, round } = draft;
  const source = readyRepository(draft, ref, WAITING);
  if (isOutcome(source)) return { ...source, reason: WAITING };
  // Whoever may make a ClusterRepository is no tenant.
  const refusal = object.kind === 'Repository' && (await requireAdmitted(round, source, draft.namespace));
  if (refusal) return refusal;
  const backends = [source.spec.backend, object.spec.backend, FROM_REPOSITORY] as const;
  const [problem] = replicationPair(...backends);
  if (!problem) return source;
  const reason = authPair(...backends).length > 0 ? 'SeedSourceAuthConflict' : WAITING;
  return waiting(reason, `${problem.field}: ${problem.message}`, { event: 'Warning' });
}
