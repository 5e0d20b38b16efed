// Builds the Job `<name>-discovery`.

import { cap, h8 } from '@kopiur/shared/hash';
import { kopiaOwner, managedLease } from '@kopiur/shared/maintenance-lease';
import type { Connection } from '@kopiur/shared/mover/connection';
import { bytesInOrder, encodeOrder, MAX_ORDER_BYTES, type OrderOf } from '@kopiur/shared/mover/protocol';
import type { Question } from '@kopiur/shared/mover/resolve';
import { labels } from '@kopiur/shared/names';
import { byteLength } from '@kopiur/shared/text';
import { askingsOf, hasNeverConnected } from '../../flows/requests/questions.ts';
import { type Clearance, clear, type Needs } from '../../jobs/gate/clear.ts';
import { homeNamespace } from '../../jobs/gate/tenancy.ts';
import type { JobRef } from '../../jobs/run/follow.ts';
import type { Launch } from '../../jobs/run/launch.ts';
import { nameJob } from '../../jobs/run/names.ts';
import type { AnyRepository } from '../../kube/objects.ts';
import {
  type Attempt,
  attemptAnnotations,
  type LastConnect,
  lastConnect,
  lists,
  type RepositoryDraft,
} from '../../model/connect.ts';
import type { Outcome } from '../../pass/conditions.ts';
import { timestamp } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { takeCreateTurn } from './create-turn.ts';
import { beginScan } from './scan/scan.ts';

export const BOOTSTRAP_OP = 'bootstrap';
/** An id, its quotes and its comma. */
const BYTES_PER_ID = 35;

export function discoveryJob({ round, object }: RepositoryDraft): JobRef<'bootstrap'> {
  const namespace = homeNamespace(round, object);
  return {
    op: 'bootstrap',
    ...nameJob(round.view, `${object.metadata.name}-discovery`, namespace),
    namespace,
    owner: object,
  };
}

export function clearDiscovery(draft: RepositoryDraft, more?: Pick<Needs, 'second'>): Promise<Clearance | Outcome> {
  return clear(draft, { where: 'home', repository: draft.object, ...more });
}

/** Changes when a Secret or the CA bundle does. It says nothing of a Secret's value. */
export function credentialsVersion({ first: { secrets, connection } }: Clearance): string {
  return [...secrets.map(({ metadata }) => metadata.resourceVersion), h8(connection.caBundle ?? '')].join(',');
}

export async function beginDiscovery(
  draft: RepositoryDraft,
  attempt: Attempt,
  clearance: Clearance,
): Promise<Launch | Outcome> {
  const { object: repository, round, status } = draft;
  const access = clearance.first;
  const order = bootstrapOrder(repository, lastConnect(draft), attempt, access.connection);
  const turn = order.create ? takeCreateTurn(round, repository.spec.backend) : {};
  if (isOutcome(turn)) return turn;
  // Begun even if this Job does not list, since a repository that it creates comes with its empty catalog.
  const scan = attempt.scan ? await beginScan(draft) : undefined;
  const questions = waitingQuestions(draft, attempt);
  if (scan && (lists(attempt) || questions.length > 0)) {
    order.scan = { cluster: scan.cluster, skipIds: [], giveUpAfterSeconds: Math.ceil(attempt.deadlineSeconds * 0.6) };
    if (questions.length > 0) order.questions = [];
    let room = MAX_ORDER_BYTES - byteLength(encodeOrder(order));
    for (const question of questions) {
      room -= bytesInOrder(question);
      if (room >= 0) order.questions?.push(question);
    }
    order.scan.skipIds = scan.skipIds.slice(0, Math.max(0, Math.floor(room / BYTES_PER_ID)));
  }
  const now = timestamp(round.now);
  status.resolvedCredentialVersion = access.secrets[0]?.metadata.resourceVersion;
  if (attempt.purpose !== 'bootstrap') status.health = { ...status.health, probeAttemptAt: now };
  if (attempt.scanRequest) status.catalog = { ...status.catalog, scanRequestAttemptAt: now };
  return {
    clearance,
    order,
    labels: {
      [labels.op]: BOOTSTRAP_OP,
      [labels.repository]: cap(repository.metadata.name),
      [labels.repositoryUid]: repository.metadata.uid,
      ...turn,
    },
    annotations: attemptAnnotations({ ...attempt, credentials: credentialsVersion(clearance) }),
    failurePolicy: { ...repository.spec.bootstrap?.failurePolicy, activeDeadlineSeconds: attempt.deadlineSeconds },
  };
}

/**
 * In a rebuild the Restores need a listing as much as the connect, so one Job makes both, and the scan with them.
 * A retry does not: the listing may be what ran out of memory.
 */
function waitingQuestions({ round, object }: RepositoryDraft, { purpose }: Attempt): Question[] {
  if (purpose !== 'bootstrap' || !hasNeverConnected(object)) return [];
  return askingsOf(round, object).map(({ question }) => question);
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
