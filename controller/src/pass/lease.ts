import { liesAhead } from '@kopiur/shared/future';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import { type Address, type Api, hasStatus } from '../kube/api.ts';
import type { Lease } from '../kube/objects.ts';
import { BOOKMARK } from './bookmark.ts';
import type { Clock } from './clock.ts';
import { managedObject } from './plan.ts';

// A write starts at most RENEW_AFTER_MS after a renewal and times out within 15 s, so it ends inside the duration.
const DURATION_SECONDS = 30;
const RENEW_AFTER_MS = 8000;
const POLL_MS = 500;
/** A Lease that looks older is more likely held by a pass whose clock disagrees with ours. */
const CREDIBLE_AGE_MS = 7 * 86_400_000;

/** On the Lease while the last pass found its clock off: by how many seconds it was ahead. */
export const CLOCK_OFFSET = `${GROUP}/clock-offset-seconds`;

export class LeaseLost extends Error {}

export interface HeldLease {
  /** The annotations as the last pass left them. */
  left: Record<string, string | undefined>;
  /** How far this pass's clock is ahead of the API server's. 0 if they agree, or if the server does not say. */
  clockOffsetMs: number;
  /** Call before each write. It renews the Lease when due, and rejects with `LeaseLost` if it cannot. */
  keep(): Promise<void>;
  release(annotations: Record<string, string | null>): Promise<void>;
}

interface Bid {
  api: Api;
  clock: Clock;
  address: Address;
  holder: string;
  /** Gives up waiting for another pass once this says so. */
  giveUp(): boolean;
}

/** Takes the Lease, or returns `undefined` if another pass keeps it. */
export async function takeLease(bid: Bid): Promise<HeldLease | undefined> {
  const { api, clock, address } = bid;
  let watched = { version: '', since: 0, changes: 0 };
  for (;;) {
    const lease: Lease | undefined = (await api.get(address)) as Lease | undefined;
    const version = lease?.metadata.resourceVersion ?? '';
    if (version !== watched.version) watched = { version, since: clock.elapsed(), changes: watched.changes + 1 };
    const taken = isFree(lease, clock.now(), clock.elapsed() - watched.since) && (await claim(bid, lease));
    if (taken) return taken;
    // Only watching frees a Lease with such a date. If a short budget ended that, no pass would ever take it.
    const mustWatch = watched.changes === 1 && lease?.spec?.holderIdentity && !hasCredibleDate(lease, clock.now());
    const hasWatched = clock.elapsed() - watched.since > 2 * DURATION_SECONDS * 1000;
    if (bid.giveUp() && (!mustWatch || hasWatched)) return undefined;
    await clock.sleep(POLL_MS);
  }
}

function hasCredibleDate(lease: Lease | undefined, now: number): boolean {
  const renewedAt = Date.parse(lease?.spec?.renewTime ?? '');
  return !liesAhead(renewedAt, now) && now - renewedAt < CREDIBLE_AGE_MS;
}

/** A Lease that stood still for its whole duration is free, whatever its date. */
function isFree(lease: Lease | undefined, now: number, unchangedForMs: number): boolean {
  const { holderIdentity, renewTime, leaseDurationSeconds = DURATION_SECONDS } = lease?.spec ?? {};
  if (!holderIdentity || !renewTime) return true;
  const age = hasCredibleDate(lease, now) ? now - Date.parse(renewTime) : 0;
  return Math.max(age, unchangedForMs) > leaseDurationSeconds * 1000;
}

async function claim(bid: Bid, lease: Lease | undefined): Promise<HeldLease | undefined> {
  const { api, clock, address, holder } = bid;
  const [time, at] = [microTime(clock.now()), clock.elapsed()];
  const spec = { holderIdentity: holder, leaseDurationSeconds: DURATION_SECONDS, acquireTime: time, renewTime: time };
  try {
    // The bookmark holds only for what a pass finished, so one that dies must leave none.
    const taken = { resourceVersion: lease?.metadata.resourceVersion, annotations: { [BOOKMARK]: null } };
    const { metadata } = lease
      ? await api.patch(address, { metadata: taken, spec })
      : await api.create({ ...managedObject('Lease', { name: address.name, namespace: address.namespace }), spec });
    const left = lease?.metadata.annotations ?? {};
    return { ...hold(bid, metadata.resourceVersion, at), left, clockOffsetMs: clockOffset(metadata, clock.now()) };
  } catch (error) {
    if (hasStatus(error, 409)) return undefined;
    throw error;
  }
}

const Managed = v.object({ managedFields: v.array(v.unknown()) });
const Renewal = v.object({
  time: v.string(),
  fieldsV1: v.object({ 'f:spec': v.object({ 'f:renewTime': v.object({}) }) }),
});

/** The API server has just noted, by its own clock, when `renewTime` was written. */
function clockOffset(metadata: unknown, now: number): number {
  const renewal = v.is(Managed, metadata) ? metadata.managedFields.find((entry) => v.is(Renewal, entry)) : undefined;
  const serverNow = Date.parse(renewal?.time ?? '');
  return liesAhead(serverNow, now) || liesAhead(now, serverNow) ? now - serverNow : 0;
}

function hold(
  { api, clock, address }: Bid,
  version: string | undefined,
  takenAt: number,
): Pick<HeldLease, 'keep' | 'release'> {
  let resourceVersion = version;
  let renewedAt = takenAt;
  let renewal = Promise.resolve();

  // The resourceVersion makes a renewal fail if anyone else has had the Lease meanwhile, however late it comes.
  async function renewIfDue(): Promise<void> {
    const at = clock.elapsed();
    if (at - renewedAt < RENEW_AFTER_MS) return;
    try {
      const patch = { metadata: { resourceVersion }, spec: { renewTime: microTime(clock.now()) } };
      resourceVersion = (await api.patch(address, patch)).metadata.resourceVersion;
      renewedAt = at;
    } catch (cause) {
      throw new LeaseLost(`The Lease could not be renewed, so this pass stops writing: ${cause}`, { cause });
    }
  }

  return {
    keep() {
      // Chained, so that writers side by side renew once, and a loss stops them all for good.
      renewal = renewal.then(renewIfDue);
      return renewal;
    },
    async release(annotations) {
      await renewal;
      await api.patch(address, { metadata: { resourceVersion, annotations }, spec: { holderIdentity: null } });
    },
  };
}

export function microTime(epochMs: number): string {
  return new Date(epochMs).toISOString().replace('Z', '000Z');
}
