// A cluster in memory with a fake clock, for testing planners: put objects in, run a pass, look at what came out.
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { REVISION_ANNOTATION, SCHEMA_REVISION } from '@kopiur/shared/api/revision';
import { createLogger } from '@kopiur/shared/log';
import { decodeOrder, encodeResult, ORDER_ENV } from '@kopiur/shared/mover/protocol';
import { GROUP, resources } from '@kopiur/shared/resources';
import { dryRun, runPass } from '../pass/pass.ts';
import { timestamp } from '../pass/round.ts';
import { parseSettings } from '../settings.ts';
import { MemoryApi } from './memory-api.ts';

export const NAMESPACE = 'shop';

/**
 * @example
 * const world = new World([planSnapshots]);
 * world.add(readyRepository(), repositorySecret(), policy(), object('Snapshot', 'first', { policyRef: { name: 'app' } }));
 * await world.pass();
 * await world.finishJob('first', { ok: true, ... });
 * await world.pass();
 * expect(world.get('Snapshot', 'first').status.phase).toBe('Succeeded');
 */
export class World {
  now = Date.parse('2026-03-02T10:00:00Z');
  api;
  logLines = [];

  constructor(planners, settings = {}) {
    this.planners = planners;
    this.settings = parseSettings(JSON.stringify({ mover: { image: 'kopiur:test' }, ...settings }));
    this.rebuild(0);
  }

  /** Starts over as an empty cluster. Clusters with different numbers share no UID, and so are two installations. */
  rebuild(cluster) {
    this.api = new MemoryApi(() => this.now, cluster);
    const annotations = { [REVISION_ANNOTATION]: String(SCHEMA_REVISION) };
    for (const kind of KOPIUR_KINDS) {
      this.api.put({
        kind: 'CustomResourceDefinition',
        metadata: { name: `${resources[kind].plural}.${GROUP}`, annotations },
      });
    }
    this.add({ kind: 'Namespace', metadata: { name: NAMESPACE } });
  }

  add(...objects) {
    return objects.map((object) => this.api.put(object))[0];
  }

  get(kind, name, namespace = NAMESPACE) {
    return this.api.read(kind, name, namespace);
  }

  all(kind) {
    return this.api.readAll(kind);
  }

  edit(kind, name, patch, namespace = NAMESPACE) {
    return this.api.edit({ kind, metadata: { name, namespace } }, patch);
  }

  remove(kind, name, namespace = NAMESPACE) {
    return this.api.remove({ kind, metadata: { name, namespace } });
  }

  advance(seconds) {
    this.now += seconds * 1000;
  }

  /** `Status/Reason` of a condition, or undefined. */
  condition(kind, name, type = 'Ready', namespace = NAMESPACE) {
    const found = this.get(kind, name, namespace)?.status?.conditions?.find((condition) => condition.type === type);
    return found && `${found.status}/${found.reason}`;
  }

  /** The reasons of the Events so far. */
  events() {
    return this.all('Event').map(({ reason }) => reason);
  }

  /** What `runPass` needs. The clock stands still, so a pass ends as soon as it would have to wait. */
  options() {
    let [elapsed, rounds] = [0, 0];
    const sleep = async (ms) => {
      rounds += 1;
      if (rounds > 200) throw new Error(`The planners do not settle:\n${this.logLines.slice(-6).join('\n')}`);
      if (ms > 0) elapsed += this.settings.budgetSeconds * 1000;
    };
    const clock = { now: () => this.now, elapsed: () => elapsed, sleep };
    const log = createLogger({ level: 'debug', write: (line) => this.logLines.push(line) });
    return { api: this.api, clock, log, settings: this.settings, planners: this.planners, instance: 'test' };
  }

  /** Runs a real pass until nothing more is written. A task that fails fails the test, unless `faults` is allowed. */
  async pass({ faults = false } = {}) {
    const report = await runPass(this.options());
    if (!faults && report.faults.length > 0)
      throw new Error(`The pass had faults:\n${this.logLines.slice(-6).join('\n')}`);
    return report;
  }

  /** The actions that one round would make. */
  async plan() {
    return (await dryRun(this.options())).flatMap((result) => {
      if ('error' in result) throw result.error;
      return result.planned.actions;
    });
  }

  /** Whether a pass would stay for the next one, though it is not warm. */
  async isAtStake() {
    return (await dryRun(this.options())).some(({ planned }) => planned.atStake);
  }

  order(jobName, namespace = NAMESPACE) {
    const { env } = this.get('Job', jobName, namespace).spec.template.spec.containers[0];
    return decodeOrder(env.find(({ name }) => name === ORDER_ENV).value);
  }

  /** Gives a Job a pod with this status, as the Job controller and the kubelet would. */
  startPod(jobName, status, namespace = NAMESPACE) {
    const job = this.get('Job', jobName, namespace);
    if (!job)
      throw new Error(
        `There is no Job ${namespace}/${jobName}, only: ${this.all('Job').map(({ metadata }) => metadata.name)}`,
      );
    const { uid } = job.metadata;
    const labels = {
      ...job.spec.template.metadata?.labels,
      'batch.kubernetes.io/job-name': jobName,
      'batch.kubernetes.io/controller-uid': uid,
    };
    const ownerReferences = [{ apiVersion: 'batch/v1', kind: 'Job', name: jobName, uid, controller: true }];
    this.api.edit(job, {
      status: { startTime: job.status?.startTime ?? timestamp(this.now), ready: status.phase === 'Running' ? 1 : 0 },
    });
    const metadata = { name: `${jobName}-${uid.slice(-5)}`, namespace, labels, ownerReferences };
    return this.add({ kind: 'Pod', metadata, spec: job.spec.template.spec, status });
  }

  /** Ends a Job with a mover's result. With none, it ends as `complete` says and its pod has said nothing. */
  async finishJob(jobName, result, { namespace = NAMESPACE, complete = result?.ok ?? false } = {}) {
    const { message, logLine } = result ? await encodeResult(result) : {};
    const terminated = { exitCode: complete ? 0 : 1, message };
    const status = {
      phase: complete ? 'Succeeded' : 'Failed',
      containerStatuses: [{ name: 'mover', state: { terminated } }],
    };
    const pod = this.startPod(jobName, status, namespace);
    this.api.podLogs.set(`${namespace}/${pod.metadata.name}`, logLine ?? '');
    const conditions = [
      { type: complete ? 'Complete' : 'Failed', status: 'True', lastTransitionTime: timestamp(this.now) },
    ];
    this.edit('Job', jobName, { status: { conditions, [complete ? 'succeeded' : 'failed']: 1 } }, namespace);
  }

  /** What Kubernetes' garbage collector does: deletes each object whose owners are all gone. */
  collectGarbage() {
    for (let again = true; again; ) {
      const objects = this.all();
      const uids = new Set(objects.map(({ metadata }) => metadata.uid));
      const orphans = objects.filter(
        ({ metadata }) =>
          !metadata.deletionTimestamp &&
          metadata.ownerReferences?.length &&
          !metadata.ownerReferences.some(({ uid }) => uids.has(uid)),
      );
      for (const orphan of orphans) this.api.remove(orphan);
      again = orphans.length > 0;
    }
  }
}
