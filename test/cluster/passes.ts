// Real passes, sooner than the CronJob's next tick: Jobs made from its template, one at a time in the whole cluster.
import { appendFile, readFile } from 'node:fs/promises';
import { hasStatus } from '../../controller/src/kube/api.ts';
import { waitFor } from '../tools/daemon.ts';
import { isTrue } from './kube.ts';
import { clusterPath, SYSTEM_NAMESPACE } from './layout.ts';

const CRON_JOB = 'kopiur-controller';
const CONTROLLER = 'app.kubernetes.io/component=controller';
const PREFIX = 'test-pass-';
const KEPT = 6;

const hasEnded = (job) => isTrue(job, 'Complete') || isTrue(job, 'Failed');
const serial = (job) => (job.metadata.name.startsWith(PREFIX) ? Number(job.metadata.name.slice(PREFIX.length)) : 0);

export function passesOf(kube) {
  const system = kube.in(SYSTEM_NAMESPACE);
  const jobs = (fieldSelector) => system.list('Job', { labelSelector: CONTROLLER, fieldSelector });
  const noneRuns = async () => (await jobs('status.successful=0')).every(hasEnded);
  const suspend = (value) => system.patch('CronJob', CRON_JOB, { spec: { suspend: value } });

  async function logOf(name) {
    const [pod] = await system.list('Pod', { labelSelector: `job-name=${name}` });
    return pod ? system.logs(pod.metadata.name) : '';
  }

  /** Test processes need no lock: all that find no pass running choose the same next name, and one creates it. */
  async function startIfNoneRuns({ evenIfSuspended }) {
    if (!(await noneRuns())) return;
    const all = await jobs();
    if (!all.every(hasEnded)) return;
    const { spec } = (await system.get('CronJob', CRON_JOB)) ?? {};
    if (!spec || (spec.suspend && !evenIfSuspended)) return;
    const last = Math.max(0, ...all.map(serial));
    const metadata = { ...spec.jobTemplate.metadata, name: PREFIX + (last + 1) };
    try {
      await system.create({ kind: 'Job', metadata, spec: spec.jobTemplate.spec });
    } catch (error) {
      if (hasStatus(error, 409)) return;
      throw error;
    }
    if (last > 0) await appendFile(clusterPath('passes.log'), await logOf(PREFIX + last));
    await system.delete('Job', PREFIX + (last - KEPT));
  }

  let nudgedAt = 0;
  return {
    async nudge() {
      if (Date.now() - nudgedAt < 1500) return;
      nudgedAt = Date.now();
      await startIfNoneRuns({ evenIfSuspended: false });
    },

    /** The log of a whole pass that began after this call. */
    async next() {
      const before = Math.max(0, ...(await jobs()).map(serial));
      const { log } = await waitFor(
        'a pass',
        async () => {
          for (const job of (await jobs()).filter((each) => serial(each) > before && hasEnded(each))) {
            const text = await logOf(job.metadata.name);
            if (text && !text.includes('another pass holds the Lease')) return { log: text };
          }
          return startIfNoneRuns({ evenIfSuspended: true });
        },
        { everyMs: 700 },
      );
      return log;
    },

    /** What the passes that tests started have logged so far, and the CronJob's own while their pods last. */
    async lines() {
      const pods = await system.list('Pod', { labelSelector: CONTROLLER });
      const recent = await Promise.all(pods.map((pod) => system.logs(pod.metadata.name).catch(() => '')));
      const earlier = await readFile(clusterPath('passes.log'), 'utf8').catch(() => '');
      return [...new Set([earlier, ...recent].join('\n').split('\n'))];
    },

    async without(action) {
      await suspend(true);
      try {
        await waitFor('the running pass to end', noneRuns);
        return await action();
      } finally {
        await suspend(false);
      }
    },
  };
}
