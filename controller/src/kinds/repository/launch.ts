// Builds and starts the Job `<name>-discovery`.

import { cap, h8 } from '@kopiur/shared/hash';
import { kopiaOwner, managedLease } from '@kopiur/shared/maintenance-lease';
import type { Connection } from '@kopiur/shared/mover/connection';
import { encodeOrder, MAX_ORDER_BYTES, type OrderOf } from '@kopiur/shared/mover/protocol';
import { labels } from '@kopiur/shared/names';
import { byteLength } from '@kopiur/shared/text';
import { openRepository } from '../../jobs/gate/access.ts';
import { prepareMover } from '../../jobs/gate/mover.ts';
import { homeNamespace } from '../../jobs/gate/tenancy.ts';
import type { Access } from '../../jobs/pod/access.ts';
import type { Mover } from '../../jobs/pod/mover.ts';
import { launchJob } from '../../jobs/run/launch.ts';
import type { JobQuery } from '../../jobs/run/observe.ts';
import type { AnyRepository } from '../../kube/objects.ts';
import {
  type Attempt,
  attemptAnnotations,
  type LastConnect,
  lastConnect,
  lists,
  type RepositoryDraft,
} from '../../model/connect.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import { timestamp } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { takeCreateTurn } from './create-turn.ts';
import { beginScan } from './scan/scan.ts';

export const BOOTSTRAP_OP = 'bootstrap';
/** An id, its quotes and its comma. */
const BYTES_PER_ID = 35;

export function discoveryJob({ round, object }: RepositoryDraft): JobQuery<'bootstrap'> {
  const name = cap(`${object.metadata.name}-discovery`);
  return { op: 'bootstrap', name, namespace: homeNamespace(round, object), owner: object };
}

export interface Equipment {
  mover: Mover;
  access: Access;
  /** Changes when a Secret or the CA bundle does. It says nothing of a Secret's value. */
  credentials: string;
}

export async function equip(draft: RepositoryDraft): Promise<Equipment | Outcome> {
  const request = { repository: draft.object, namespace: homeNamespace(draft.round, draft.object) };
  const mover = await prepareMover(draft, request);
  if (isOutcome(mover)) return mover;
  const access = await openRepository(draft, { ...request, mover });
  if (isOutcome(access)) return access;
  const versions = access.secrets.map(({ metadata }) => metadata.resourceVersion);
  return { mover, access, credentials: [...versions, h8(access.connection.caBundle ?? '')].join(',') };
}

/** Returns what holds the launch, if anything does. */
export async function launchDiscovery(
  draft: RepositoryDraft,
  attempt: Attempt,
  equipment: Equipment,
): Promise<Outcome | undefined> {
  const { object: repository, round, status } = draft;
  const { mover, access, credentials } = equipment;
  const order = bootstrapOrder(repository, lastConnect(draft), attempt, access.connection);
  const turn = order.create ? takeCreateTurn(round, repository.spec.backend) : {};
  if (!turn) {
    return waiting('WaitingToCreate', 'Another repository object may be creating a repository on the same storage.');
  }
  // Begun even if this Job does not list, since a repository that it creates comes with its empty catalog.
  const scan = attempt.scan ? await beginScan(draft) : undefined;
  if (scan && lists(attempt)) {
    order.scan = { cluster: scan.cluster, skipIds: [], giveUpAfterSeconds: Math.ceil(attempt.deadlineSeconds * 0.6) };
    const room = Math.floor((MAX_ORDER_BYTES - byteLength(encodeOrder(order))) / BYTES_PER_ID);
    order.scan.skipIds = scan.skipIds.slice(0, room);
  }
  const now = timestamp(round.now);
  status.resolvedCredentialVersion = access.secrets[0]?.metadata.resourceVersion;
  if (attempt.purpose !== 'bootstrap') status.health = { ...status.health, probeAttemptAt: now };
  if (attempt.scanRequest) status.catalog = { ...status.catalog, scanRequestAttemptAt: now };
  launchJob(draft, {
    ...discoveryJob(draft),
    order,
    mover,
    access: [access],
    labels: {
      [labels.op]: BOOTSTRAP_OP,
      [labels.repository]: cap(repository.metadata.name),
      [labels.repositoryUid]: repository.metadata.uid,
      ...turn,
    },
    annotations: attemptAnnotations({ ...attempt, credentials }),
    failurePolicy: { ...repository.spec.bootstrap?.failurePolicy, activeDeadlineSeconds: attempt.deadlineSeconds },
  });
  return undefined;
}

function bootstrapOrder(
  repository: AnyRepository,
  last: LastConnect,
  { reinitialize }: Attempt,
  connection: Connection,
): OrderOf<'bootstrap'> {
  const { spec } = repository;
  const reading = { op: 'bootstrap', repository: connection, reinitialize: reinitialize ? true : undefined } as const;
  if (spec.mode === 'ReadOnly') return reading;
  // An empty repository must never take the place of one that a seed is to bring.
  const isFirst = !last.everReady && !spec.seed;
  const { owner, ownerAliases } = managedLease(repository);
  return {
    ...reading,
    create: spec.create?.enabled !== false && (isFirst || reinitialize) ? { ...spec.create } : undefined,
    parameters: spec.parameters,
    maintenanceOwner: {
      owner: kopiaOwner(owner),
      // With maintenance off, someone else is meant to own it.
      replaces:
        spec.identityDefaults?.cluster || spec.maintenance?.enabled === false ? ownerAliases.map(kopiaOwner) : 'any',
    },
  };
}
