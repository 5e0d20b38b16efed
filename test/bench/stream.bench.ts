// A stream of 1 GiB through the relay, beside the same bytes piped by hand. Both times are kopia's own.
import { readFile } from 'node:fs/promises';
import { loadavg } from 'node:os';
import { execa } from 'execa';
import { openKit } from '../cluster/kit.ts';
import { clusterPath, S3_ENDPOINT } from '../cluster/layout.ts';
import { s3Keys } from '../cluster/minio.ts';
import { memoryOf, processes } from '../cluster/processes.ts';
import { allowStreams, streamOf } from '../e2e/database-pods.ts';
import { progress } from '../tools/tools.ts';

export const needs = 'cluster';
export const values = { 'pass.warmSeconds': 0 };

const MIB = 1024;
const BYTES = MIB * 2 ** 20;
const speed = ({ startTime, endTime }) => MIB / ((Date.parse(endTime) - Date.parse(startTime)) / 1000);

async function byHand(s) {
  const env = { ...s3Keys, HOME: clusterPath('by-hand'), KOPIA_PASSWORD: s.password, KOPIA_CHECK_FOR_UPDATES: 'false' };
  const storage = `s3 --bucket=${await s.newBucket('by-hand')} --endpoint=${S3_ENDPOINT} --disable-tls`;
  const script = `kopia repository create ${storage} >&2 &&
    kubectl exec -n ${s.namespace} app -- cat /data/dump | kopia snapshot create --json --stdin-file=dump /stream`;
  const manifest = JSON.parse((await execa('sh', ['-c', script], { env })).stdout);
  // On a busy machine kubectl sometimes loses the end of the output, and kopia then saves the rest as if it were all.
  const { size } = manifest.rootEntry.summ;
  if (size !== BYTES) progress(`the pipe by hand lost ${BYTES - size} bytes`);
  return (speed(manifest) * size) / BYTES;
}

/** Until the object has that phase. Returns it, and the most memory that the mover's program had for each order. */
async function watchMemory(s, kind, name, phase) {
  const peaks = {};
  const timer = setInterval(async () => {
    for (const pid of await processes(/^node \S*mover\.js $/)) {
      const op = /"op":"(\w+)"/.exec(await readFile(`/proc/${pid}/environ`, 'utf8').catch(() => ''))?.[1];
      peaks[op] = Math.max(peaks[op] ?? 0, await memoryOf(pid, 'VmHWM'));
    }
  }, 500);
  const object = await s.untilPhase(kind, name, phase).finally(() => clearInterval(timer));
  return { ...object, peaks };
}

export async function measure() {
  const s = await openKit('stream');
  const sources = [{ stream: streamOf('app', 'cat /data/dump') }];
  await Promise.all([s.repository(), s.claim('data', {}), allowStreams(s), s.policy('app', { sources })]);
  await s.pod('app', { claim: 'data', metadata: { labels: { app: 'app' } } });
  await execa({ cwd: await s.claimPath('data') })('sh', ['-c', `head -c ${BYTES} /dev/urandom > dump`]);

  const baseline = await byHand(s);
  const byHandAt = `kubectl exec into kopia, at a load of ${loadavg()[0].toFixed(1)}`;
  await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
  const backup = await watchMemory(s, 'Snapshot', 'first', 'Succeeded');
  const load = loadavg()[0];
  if (backup.status.stats.sizeBytes !== BYTES) throw new Error('The stream lost bytes.');
  progress(`${speed(backup.status.timing)} MiB/s at a load of ${load}, against ${baseline} for ${byHandAt}`);

  const target = { streamExec: streamOf('app', 'cmp - /data/dump') };
  await s.object('Restore', 'back', { source: { snapshotRef: { name: 'first' } }, target });
  const restore = await watchMemory(s, 'Restore', 'back', 'Completed');
  await s.close();
  return [
    {
      name: `backup of a 1 GiB stream, at a load of ${load.toFixed(1)}`,
      unit: 'MiB/s',
      value: speed(backup.status.timing),
      baseline: { name: byHandAt, value: baseline },
      ratioAtLeast: 0.5,
    },
    { name: "its relay's peak memory", unit: 'MiB', value: backup.peaks.relay, atMost: 100 },
    { name: "its mover's peak memory, without kopia", unit: 'MiB', value: backup.peaks.backup },
    { name: 'restore of that stream, with the start of its pods', unit: 'MiB/s', value: speed(restore.status.timing) },
    { name: "the restore's relay's peak memory", unit: 'MiB', value: restore.peaks.relay, atMost: 100 },
  ];
}
