// The pod of a seed's next Job, or what holds it.
import type { RepositoryRef, Seed } from '@kopiur/shared/api';
import { backendName } from '@kopiur/shared/backend';
import { cap } from '@kopiur/shared/hash';
import { kopiaOwner, managedLease } from '@kopiur/shared/maintenance-lease';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { labels } from '@kopiur/shared/names';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { authPair } from '@kopiur/shared/validate/backends';
import { replicationPair } from '@kopiur/shared/validate/replications';
import { FROM_REPOSITORY } from '@kopiur/shared/validate/seed';
import type { Launch } from '../../../flows/recur/series.ts';
import { openRepository } from '../../../jobs/gate/access.ts';
import { readyRepository } from '../../../jobs/gate/ready.ts';
import { homeNamespace, requireAdmitted } from '../../../jobs/gate/tenancy.ts';
import type { Access } from '../../../jobs/pod/access.ts';
import type { Mover } from '../../../jobs/pod/mover.ts';
import type { AnyRepository } from '../../../kube/objects.ts';
import type { RepositoryDraft } from '../../../model/connect.ts';
import { type Outcome, waiting } from '../../../pass/conditions.ts';
import type { Round } from '../../../pass/round.ts';
import { isOutcome } from '../../../pass/steps.ts';
import { equip } from '../launch.ts';

const WAITING = 'WaitingForSeedSource';
const SOURCE_PREFIX = 'KOPIUR_SEED_';
const DEADLINE_SECONDS = { look: 1800, copy: 86_400 };

export interface PreparedSeed {
  launch: Launch;
  /** Changes with the spec or a Secret, which is a reason to try again at once. */
  inputs: string;
}

interface Source {
  access: Access;
  from: OrderOf<'seed'>['from'];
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
  const equipment = await equip(draft);
  if (isOutcome(equipment)) return equipment;
  const { mover, access, credentials } = equipment;
  // The first Job needs no source: after a rebuild the repository is there, and its seed may be long gone.
  const source = status.seed?.startedAt ? await openSource(draft, seed, mover) : undefined;
  if (isOutcome(source)) return source;

  const throttle = { ...access.connection.throttle, ...seed.migrate?.throttle?.destination };
  const order: OrderOf<'seed'> = {
    op: 'seed',
    repository: { ...access.connection, throttle },
    from: source?.from,
    allowEmptySource: seed.allowEmptySource,
    maintenanceOwner: kopiaOwner(managedLease(repository).owner),
  };
  const versions = source?.access.secrets.map(({ metadata }) => metadata.resourceVersion) ?? [];
  return {
    inputs: [repository.metadata.generation, credentials, ...versions].join(','),
    launch: {
      order,
      mover,
      access: source ? [access, source.access] : [access],
      labels: { [labels.repository]: cap(repository.metadata.name) },
      failurePolicy: { activeDeadlineSeconds: DEADLINE_SECONDS[source ? 'copy' : 'look'], ...seed.failurePolicy },
    },
  };
}

async function openSource(draft: RepositoryDraft, seed: Seed, mover: Mover): Promise<Source | Outcome> {
  const { object: owner, round } = draft;
  const common = { namespace: homeNamespace(round, owner), mover, readOnly: true, envPrefix: SOURCE_PREFIX };
  if ('backend' in seed.from) {
    const access = await openRepository(draft, { ...common, repository: owner, backend: seed.from.backend });
    if (isOutcome(access)) return { ...access, reason: access.blocks ? access.reason : WAITING };
    return { access, from: { mode: 'blob', source: access.connection, options: seed.sync } };
  }
  const repository = await findSource(draft, seed.from.repository);
  if (isOutcome(repository)) return repository;
  const { parallel, policies, latestOnly, throttle } = seed.migrate ?? {};
  const projection = seed.credentialProjection?.enabled ? { owner, prefix: `${owner.metadata.name}-seed` } : undefined;
  const access = await openRepository(draft, { ...common, repository, projection, throttle: throttle?.source });
  if (isOutcome(access)) return { ...access, reason: access.blocks ? access.reason : WAITING };
  const options = { parallel, policies, selection: { latestOnly } };
  return { access, from: { mode: 'migrate', source: access.connection, options, create: owner.spec.create } };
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
