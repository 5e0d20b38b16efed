import { type Address, type Api, hasStatus } from '../kube/api.ts';
import type { Lease } from '../kube/objects.ts';
import type { Clock } from './clock.ts';
import { managedObject } from './plan.ts';

// A write starts at most RENEW_AFTER_MS after a renewal and times out within 15 s, so it ends inside the duration.
const DURATION_SECONDS = 30;
const RENEW_AFTER_MS = 8000;
const POLL_MS = 500;

export class LeaseLost extends Error {}

export interface HeldLease {
  /** Call before each write. It renews the Lease when due, and rejects with `LeaseLost` if it cannot. */
  keep(): Promise<void>;
  release(annotations: Record<string, string>): Promise<void>;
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
  let watched = { version: '', since: 0 };
  for (;;) {
    const lease: Lease | undefined = (await api.get(address)) as Lease | undefined;
    const version = lease?.metadata.resourceVersion ?? '';
    if (version !== watched.version) watched = { version, since: clock.elapsed() };
    const taken = isFree(lease, clock.now(), clock.elapsed() - watched.since) && (await claim(bid, lease));
    if (taken) return taken;
    if (bid.giveUp()) return undefined;
    await clock.sleep(POLL_MS);
  }
}

/** A Lease that stood still for its whole duration is free even if a wrong clock dated it in the future. */
function isFree(lease: Lease | undefined, now: number, unchangedForMs: number): boolean {
  const { holderIdentity, renewTime, leaseDurationSeconds = DURATION_SECONDS } = lease?.spec ?? {};
  if (!holderIdentity || !renewTime) return true;
  return Math.max(now - Date.parse(renewTime), unchangedForMs) > leaseDurationSeconds * 1000;
}

async function claim(bid: Bid, lease: Lease | undefined): Promise<HeldLease | undefined> {
  const { api, clock, address, holder } = bid;
  const [time, at] = [microTime(clock.now()), clock.elapsed()];
  const spec = { holderIdentity: holder, leaseDurationSeconds: DURATION_SECONDS, acquireTime: time, renewTime: time };
  try {
    const { metadata } = lease
      ? await api.patch(address, { metadata: { resourceVersion: lease.metadata.resourceVersion }, spec })
      : await api.create({ ...managedObject('Lease', { name: address.name, namespace: address.namespace }), spec });
    return hold(bid, metadata.resourceVersion, at);
  } catch (error) {
    if (hasStatus(error, 409)) return undefined;
    throw error;
  }
}

function hold({ api, clock, address }: Bid, version: string | undefined, takenAt: number): HeldLease {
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
