// kopia locks a blob when it writes it. Unless full maintenance renews the locks, a new backup rests on unlocked data.

import { FULL_INTERVAL_SECONDS, RENEWAL_MARGIN_SECONDS, SHORTEST_RENEWED_SECONDS } from '@kopiur/shared/object-lock';
import * as v from 'valibot';
import { MoverError } from '../base/failure.ts';
import type { Kopia } from './client.ts';
import type { RepositoryStatus } from './repository.ts';

const SECOND = 1e9;

const Renewal = v.object({ extendObjectLocks: v.optional(v.boolean()), full: v.object({ interval: v.number() }) });
type Renewal = v.InferOutput<typeof Renewal>;

function readRenewal(kopia: Kopia): Promise<Renewal> {
  return kopia.json({ args: ['maintenance', 'info', '--json'] }, Renewal);
}

function fits({ full }: Renewal, periodSeconds: number): boolean {
  return periodSeconds - full.interval / SECOND >= RENEWAL_MARGIN_SECONDS;
}

/** Has full maintenance renew the locks, if the repository has a period that allows it. */
export async function turnOnRenewal(kopia: Kopia, { blobRetention }: RepositoryStatus): Promise<void> {
  const period = blobRetention.retentionPeriod / SECOND;
  if (!blobRetention.retentionMode || period < SHORTEST_RENEWED_SECONDS) return;
  const renewal = await readRenewal(kopia);
  if (renewal.extendObjectLocks) return;
  const interval = fits(renewal, period) ? [] : [`--full-interval=${FULL_INTERVAL_SECONDS}s`];
  await kopia.run({ args: ['maintenance', 'set', '--extend-object-locks=true', ...interval] });
}

/** While it renews locks, kopia refuses a period that is too short for that. */
export async function makeRoomForPeriod(kopia: Kopia, periodSeconds: number): Promise<void> {
  const renewal = await readRenewal(kopia);
  if (renewal.extendObjectLocks && !fits(renewal, periodSeconds))
    await kopia.run({ args: ['maintenance', 'set', '--extend-object-locks=false'] });
}

/** kopia only counts the requests that failed, and keeps their causes to itself. */
export function explainRenewal(error: unknown): never {
  const count = error instanceof MoverError && /Failed to extend (\d+) blobs/.exec(error.details.stderrTail ?? '')?.[1];
  if (!count) throw error;
  const message =
    `The object locks of ${count} blobs could not be renewed. The keys need the right to set retention. ` +
    'If the period was shortened or the mode changed, the storage refuses until the older locks have run down.';
  throw new MoverError('PermissionDenied', message, error.details);
}
