// When a repository connects, why, and for how long.

import { parseDuration } from '@kopiur/shared/duration';
import { liesAhead } from '@kopiur/shared/future';
import { pendingReverify } from '../../flows/requests/reverify.ts';
import { pendingScan } from '../../flows/requests/scan.ts';
import { doubled, pausesAfter, type Retry } from '../../jobs/run/retry.ts';
import type { AnyRepository } from '../../kube/objects.ts';
import type { Attempt, LastConnect } from '../../model/connect.ts';
import { reinitializeGrant } from './reinitialize.ts';

const DEFAULT_DEADLINE_SECONDS = 120;
const HALF_HOUR = 1800;
const PROBE_DEFAULTS = { enabled: true, interval: '30m', failureThreshold: 3, onFailure: 'Degrade' } as const;

type Probe = NonNullable<NonNullable<AnyRepository['spec']['health']>['probe']>;

export function probeOf({ spec }: AnyRepository): Probe {
  return spec.health?.probe ?? PROBE_DEFAULTS;
}

export interface Situation {
  repository: AnyRepository;
  last: LastConnect;
  now: number;
  /** As they are now. They are looked up only for a repository that is not Ready. */
  credentials: string | undefined;
}

/** The connect to start now, if any. */
export function dueAttempt(situation: Situation): Attempt | undefined {
  const { repository, last } = situation;
  const purpose = duePurpose(situation);
  if (!purpose) return undefined;
  const reinitialize = reinitializeGrant(repository, last);
  const scan = Boolean(reinitialize) || scanIsOwed(situation);
  return {
    purpose,
    generation: repository.metadata.generation ?? 0,
    deadlineSeconds: deadlineSeconds(repository, last, scan),
    scan,
    scanRequest: pendingScan(repository),
    reverifyRequest: pendingReverify(repository),
    reinitialize,
  };
}

function duePurpose(situation: Situation): Attempt['purpose'] | undefined {
  const { repository, last, credentials } = situation;
  const { metadata, status } = repository;
  const grant = reinitializeGrant(repository, last);
  if (last.generation !== metadata.generation || (grant && grant !== last.reinitialize)) return 'bootstrap';
  if (status?.phase === 'Ready') {
    if (pendingReverify(repository)) return 'reverify';
    return probeIsDue(situation) || scanIsDue(situation) ? 'probe' : undefined;
  }
  const hasFailed = status?.phase === 'Failed' || status?.phase === 'Degraded';
  if (!hasFailed || !last.setback || credentials !== last.credentials) return 'bootstrap';
  const pauses = pausesAfter(retryOf(repository, last), situation.now, last.at, last.retries);
  return !pauses || pendingReverify(repository) ? 'retry' : undefined;
}

function retryOf({ status }: AnyRepository, { setback }: LastConnect): Retry {
  if (status?.phase === 'Degraded') return 'degraded';
  return setback?.cause === 'unreachable' || setback?.cause === 'slow' ? 'firstConnect' : 'refusedConnect';
}

function probeIsDue(situation: Situation): boolean {
  const { repository, last } = situation;
  const { enabled, interval } = probeOf(repository);
  const since = repository.status?.health?.lastProbeAt ?? last.at;
  return enabled && hasPassed(situation, since, parseDuration(interval) ?? HALF_HOUR);
}

function scanIsOwed(situation: Situation): boolean {
  const { repository, last } = situation;
  const { metadata, spec, status } = repository;
  if (last.scannedGeneration !== metadata.generation || pendingScan(repository)) return true;
  if (!spec.catalog?.periodicRefresh) return false;
  return hasPassed(situation, status?.catalog?.lastRefreshAt, parseDuration(spec.catalog.refreshInterval) ?? 3600);
}

/** A scan that fails stays owed, so its attempts are spaced out. */
function scanIsDue(situation: Situation): boolean {
  const { at, failedScans } = situation.last;
  if (!scanIsOwed(situation)) return false;
  return failedScans === 0 || !pausesAfter('scan', situation.now, at, failedScans);
}

function deadlineSeconds({ metadata, spec }: AnyRepository, last: LastConnect, scan: boolean): number {
  const configured = spec.bootstrap?.failurePolicy?.activeDeadlineSeconds ?? DEFAULT_DEADLINE_SECONDS;
  if (last.generation !== metadata.generation) return configured;
  // A scan that failed on a good connection most likely ran out of time.
  const times = last.doublings + (scan && !last.setback ? last.failedScans : 0);
  return Math.max(configured, doubled(configured, times, HALF_HOUR));
}

/** What never happened, or has no time that can be read and believed, is overdue. */
function hasPassed({ now }: Situation, since: string | undefined, seconds: number): boolean {
  return liesAhead(since, now) || !(now < Date.parse(since ?? '') + seconds * 1000);
}
