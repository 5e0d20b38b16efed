// Builders for what a `<name>-discovery` Job reports.
import { readyRepository } from './objects.ts';

export const UNIQUE_ID = 'f'.repeat(64);

/** Repository `main` before its first pass. */
export function newRepository(spec = {}, metadata = {}) {
  return readyRepository(spec, { status: undefined, metadata });
}

export function kopiaId(number) {
  return number.toString(16).padStart(16, '0').repeat(2);
}

/** Snapshot `number` of `app@shop:/pvc/data`, taken that many days before the world's first moment. */
export function stored(number, { identity, ...rest } = {}) {
  const time = new Date(Date.parse('2026-03-02T09:00:00Z') - number * 86_400_000).toISOString();
  return {
    id: kopiaId(number),
    identity: { username: 'app', hostname: 'shop', sourcePath: '/pvc/data', ...identity },
    startTime: time,
    endTime: time,
    sizeBytes: 1024,
    files: 1,
    filesFailed: 0,
    pinned: false,
    ...rest,
  };
}

export function listing(snapshots = [], rest = {}) {
  const hostnames = [...new Set(snapshots.map(({ identity }) => identity.hostname))].map((hostname) => ({
    hostname,
    count: snapshots.filter(({ identity }) => identity.hostname === hostname).length,
  }));
  const ids = snapshots.map(({ id }) => id);
  return { coverage: 'Complete', snapshots, ids, snapshotCount: ids.length, totalSizeBytes: 1536, hostnames, ...rest };
}

export function connected(rest = {}) {
  return { ok: true, uniqueId: UNIQUE_ID, created: false, parameters: {}, warnings: [], catalog: listing(), ...rest };
}

export function refused(kopiaErrorClass, message = `kopia says ${kopiaErrorClass}`) {
  return { ok: false, failure: { kopiaErrorClass, message, retryRecommended: false, op: 'repository connect' } };
}

/** The discovery Jobs that have not ended. */
export function connects(world) {
  return world.all('Job').filter(({ metadata, status }) => metadata.name.endsWith('-discovery') && !status?.conditions);
}

/** Runs a pass, which must leave one connect running. Ends that with `result`, runs another, and returns the order. */
export async function answerOnce(world, result) {
  await world.pass();
  const running = connects(world);
  if (running.length !== 1) throw new Error(`${running.length} connects are running, not one.`);
  const { name, namespace } = running[0].metadata;
  const order = world.order(name, namespace);
  const isUnasked = result?.catalog && !order.scan && !result.created;
  await world.finishJob(name, isUnasked ? { ...result, catalog: undefined } : result, { namespace });
  await world.pass();
  return order;
}

/** The same, and if a scan follows that connect, it is answered too, and is the `scan` of the order returned. */
export async function answer(world, result) {
  const order = await answerOnce(world, result);
  const scanFollows = result?.catalog && !order.scan && !result.created && connects(world).length > 0;
  return scanFollows ? { ...order, scan: (await answerOnce(world, result)).scan } : order;
}
