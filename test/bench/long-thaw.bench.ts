// How long an application stays frozen after a backup of ten minutes, with the CronJob alone driving. A throttle makes
// it that long, so the machine is nearly idle. BENCH_BACKUP_SECONDS gives another length.
import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { openKit } from '../cluster/kit.ts';
import { bareJob } from './bare-jobs.ts';
import { backUpFrozen, prepareFrozen } from './frozen.ts';

export const needs = 'cluster';

const LENGTH = Number(process.env.BENCH_BACKUP_SECONDS ?? 600);
const uploadBytesPerSecond = 10_000;
/** Three backups end at three points between two ticks. kopia lets the first 6 s through at once. */
const EXTRA_SECONDS = [8, 28, 48];

async function prepare(extra) {
  const s = await openKit('long thaw');
  const files = { noise: randomBytes((LENGTH + extra) * uploadBytesPerSecond) };
  await prepareFrozen(s, files, { moverDefaults: { throttle: { uploadBytesPerSecond } } });
  return s;
}

export async function measure() {
  const kits = await Promise.all(EXTRA_SECONDS.map(prepare));
  const runs = await Promise.all(kits.map((s) => backUpFrozen(s, { seconds: LENGTH + 300 })));
  const shortest = Math.min(...runs.map(({ kopiaStarted, moverEnded }) => moverEnded - kopiaStarted));
  assert.ok(shortest >= LENGTH, `A backup took only ${shortest} s.`);
  const value = Math.max(...runs.map(({ moverEnded, thawed }) => thawed - moverEnded));
  const name = `thaw after the mover's end, the slowest of ${runs.length} backups of ${LENGTH} s`;
  return [{ name, unit: 's', value, baseline: await bareJob(kits[0]), ratioAtMost: 2 }];
}
