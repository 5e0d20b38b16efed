// Jobs, pods and nodes as Kubernetes 1.34 runs them, with the time that each step takes. The plain model in
// kubernetes.ts ends every Job. This one does not: a Job has no condition for as long as one of its pods terminates.

import { PERMANENT_FAILURE_EXIT_CODE } from '@kopiur/shared/mover/failure';
import { encodeResult } from '@kopiur/shared/mover/protocol';
import { claimsOfJob } from '../../controller/src/kube/jobs.ts';
import { timestamp } from '../../controller/src/pass/round.ts';
import { volumeOf } from './kubernetes.ts';

/** Kubernetes' defaults. */
const SECONDS = { nodeSilence: 50, eviction: 300, grace: 30, backoff: 10 };
const TRACKING = 'batch.kubernetes.io/job-tracking';
const CLAIM_PROTECTION = 'kubernetes.io/pvc-protection';

const hasEnded = ({ status }) => ['Succeeded', 'Failed'].includes(status.phase);
const mayGo = (pod) =>
  pod.metadata.deletionGracePeriodSeconds === 0 || (pod.metadata.deletionTimestamp && hasEnded(pod));
const conditionOf = ({ status }, ...types) => status?.conditions?.find(({ type }) => types.includes(type));
const claimsOf = ({ spec }) => claimsOfJob({ spec: { template: { spec } } });
const ownState = ({ status }) => status.containerStatuses?.at(-1).state;

export class Machines {
  #sim;
  #world;
  /** By the UID of a pod: its Job, and when its node died. */
  #pods = new Map();
  /** By the UID of a Job: when its last pod failed. */
  #failedAt = new Map();

  /**
   * `world` says what befalls a Job: `refusesPod`, `injects`, `cannotSchedule`, `cannotMount` and `killsNode`, and
   * whether `areNodesBack`. Its `work` gives the exit code and the result once a pod that has run so long is done.
   */
  constructor(sim, world) {
    this.#sim = sim;
    this.#world = world;
  }

  async step() {
    const sim = this.#sim;
    for (const job of sim.all('Job')) if (!job.status) this.#stepJob(job);
    for (const pod of sim.all('Pod')) if (!hasEnded(pod)) await this.#stepPod(pod);
    for (const job of sim.all('Job')) this.#stepJob(job);
    for (const pod of sim.all('Pod')) if (mayGo(pod)) this.#release(pod);
    this.#protectClaims();
  }

  #since(time) {
    return (this.#sim.now - (typeof time === 'string' ? Date.parse(time) : time)) / 1000;
  }

  #edit(object, patch) {
    const changes = ([part, fields]) =>
      Object.entries(fields).some(([key, value]) => JSON.stringify(object[part]?.[key]) !== JSON.stringify(value));
    return Object.entries(patch).some(changes) ? this.#sim.api.edit(object, patch) : object;
  }

  #condition(type, status, reason) {
    return { type, status, reason, lastTransitionTime: timestamp(this.#sim.now) };
  }

  // The Job controller.

  #stepJob(job) {
    const { spec, status = {}, metadata } = job;
    const end = conditionOf(job, 'Complete', 'Failed');
    if (end) {
      if (this.#since(end.lastTransitionTime) >= spec.ttlSecondsAfterFinished) this.#sim.api.remove(job);
      return;
    }
    const records = [...this.#pods.values()].filter((each) => each.job.metadata.uid === metadata.uid);
    const pods = this.#sim.all('Pod').filter((pod) => pod.metadata.ownerReferences?.[0].uid === metadata.uid);
    // Unless told to wait for its end, Kubernetes takes a deleted pod for a failed one and starts the next beside it.
    const waits = spec.podReplacementPolicy === 'Failed';
    for (const pod of pods) {
      const record = this.#pods.get(pod.metadata.uid);
      if (record.counted || !(hasEnded(pod) || (pod.metadata.deletionTimestamp && !waits))) continue;
      record.counted = pod.status.phase === 'Succeeded' ? 'succeeded' : 'failed';
      if (record.counted === 'failed') this.#failedAt.set(metadata.uid, this.#sim.now);
    }
    const [succeeded, failed] = ['succeeded', 'failed'].map(
      (how) => records.filter(({ counted }) => counted === how).length,
    );
    const startTime = status.startTime ?? timestamp(this.#sim.now);
    const isFinal = (pod) =>
      pod.status.phase === 'Failed' && ownState(pod)?.terminated?.exitCode === PERMANENT_FAILURE_EXIT_CODE;
    const reason =
      (spec.podFailurePolicy && pods.some(isFinal) && 'PodFailurePolicy') ||
      (failed > (spec.backoffLimit ?? 6) && 'BackoffLimitExceeded') ||
      (this.#since(startTime) >= spec.activeDeadlineSeconds && 'DeadlineExceeded');
    const target = conditionOf(job, 'FailureTarget') ?? (reason && this.#condition('FailureTarget', 'True', reason));
    const live = pods.filter((pod) => !hasEnded(pod));
    const active = target ? [] : live.filter((pod) => !pod.metadata.deletionTimestamp);
    if (target) for (const pod of live) if (!pod.metadata.deletionTimestamp) this.#sim.api.remove(pod);

    const conditions = target ? [target] : [];
    if (live.length === 0 && (target || succeeded))
      conditions.push(this.#condition(target ? 'Failed' : 'Complete', 'True', target?.reason));
    const isBackingOff = this.#since(this.#failedAt.get(metadata.uid)) < SECONDS.backoff * 2 ** (failed - 1);
    const needsPod = !target && !succeeded && (waits ? live : active).length === 0 && !isBackingOff;
    if (needsPod && !this.#world.refusesPod(job)) active.push(this.#createPod(job, records.length));
    this.#edit(job, {
      status: {
        startTime,
        active: active.length,
        ready: active.filter((pod) => conditionOf(pod, 'Ready')?.status === 'True').length,
        terminating: Math.max(0, live.length - active.length),
        succeeded,
        failed,
        conditions: conditions.length > 0 ? conditions : undefined,
      },
    });
  }

  #createPod(job, number) {
    const { name, namespace, uid } = job.metadata;
    const { metadata, spec } = job.spec.template;
    const own = { 'batch.kubernetes.io/job-name': name, 'batch.kubernetes.io/controller-uid': uid };
    const pod = this.#sim.add({
      kind: 'Pod',
      metadata: {
        name: `${name}-${uid.slice(-5)}-${number}`,
        namespace,
        labels: { ...metadata?.labels, ...own },
        ownerReferences: [{ apiVersion: 'batch/v1', kind: 'Job', name, uid, controller: true }],
        // It also stands for the kubelet's word, without which the API server keeps a deleted pod.
        finalizers: [TRACKING],
      },
      spec: { ...spec, containers: [...(this.#world.injects(job) ? [{ name: 'proxy' }] : []), ...spec.containers] },
      status: { phase: 'Pending' },
    });
    this.#pods.set(pod.metadata.uid, { job });
    return pod;
  }

  #release(pod) {
    this.#sim.api.edit(pod, { metadata: { finalizers: [] } });
  }

  /** A deleted claim stays for as long as a pod on any node names it. */
  #protectClaims() {
    const sim = this.#sim;
    const scheduled = sim.all('Pod').filter(({ spec }) => spec.nodeName);
    const used = new Set(scheduled.flatMap((pod) => claimsOf(pod).map((name) => `${pod.metadata.namespace}/${name}`)));
    for (const claim of sim.all('PersistentVolumeClaim')) {
      const { name, namespace, finalizers = [], deletionTimestamp } = claim.metadata;
      const others = finalizers.filter((each) => each !== CLAIM_PROTECTION);
      const isProtected = !deletionTimestamp || used.has(`${namespace}/${name}`);
      if (isProtected === finalizers.includes(CLAIM_PROTECTION)) continue;
      sim.api.edit(claim, { metadata: { finalizers: isProtected ? [...others, CLAIM_PROTECTION] : others } });
    }
  }

  // The scheduler, the kubelet and the node controller.

  async #stepPod(stored) {
    const record = this.#pods.get(stored.metadata.uid);
    const { job } = record;
    const pod = this.#giveGrace(stored);
    const { metadata, spec, status } = pod;
    if (record.diedAt && !this.#world.areNodesBack()) return this.#onDeadNode(pod, this.#since(record.diedAt));
    if (metadata.deletionTimestamp || record.diedAt) return this.#kill(pod);
    if (!spec.nodeName) return this.#schedule(pod, job);
    if (this.#since(status.startTime) >= spec.activeDeadlineSeconds) return this.#kill(pod, 'DeadlineExceeded');
    if (this.#world.killsNode(job, pod)) record.diedAt = this.#sim.now;
    else if (status.phase === 'Pending') this.#start(pod, job);
    else if (ownState(pod).running) await this.#run(pod, job);
  }

  /** The API server dates a deletion at the end of the grace period. */
  #giveGrace(pod) {
    const { deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
    if (!deletionTimestamp || deletionGracePeriodSeconds !== undefined) return pod;
    const end = timestamp(Date.parse(deletionTimestamp) + SECONDS.grace * 1000);
    return this.#edit(pod, { metadata: { deletionTimestamp: end, deletionGracePeriodSeconds: SECONDS.grace } });
  }

  #schedule(pod, job) {
    const isBound = (name) => volumeOf(this.#sim, name, pod.metadata.namespace);
    if (!this.#world.cannotSchedule(job) && claimsOf(pod).every(isBound)) {
      const status = { startTime: timestamp(this.#sim.now), conditions: [] };
      return this.#stepPod(this.#edit(pod, { spec: { nodeName: 'worker' }, status }));
    }
    const unschedulable = { ...this.#condition('PodScheduled', 'False', 'Unschedulable'), message: 'No node fits.' };
    if (!pod.status.conditions) this.#edit(pod, { status: { conditions: [unschedulable] } });
  }

  #start(pod, job) {
    if (this.#world.cannotMount(job, this.#since(pod.status.startTime))) {
      const state = { waiting: { reason: 'ContainerCreating' } };
      this.#edit(pod, { status: { containerStatuses: pod.spec.containers.map(({ name }) => ({ name, state })) } });
      return;
    }
    this.#report(pod, 'Running', { running: { startedAt: timestamp(this.#sim.now) } });
    this.#world.begin(job);
  }

  async #run(pod, job) {
    const end = await this.#world.work(job, this.#since(ownState(pod).running.startedAt));
    if (!end) return;
    const { exitCode, result } = end;
    const { message, logLine } = result ? await encodeResult(result) : {};
    this.#sim.api.podLogs.set(`${pod.metadata.namespace}/${pod.metadata.name}`, logLine ?? '');
    const isOutlived = pod.spec.containers.length > 1;
    this.#report(pod, isOutlived ? 'Running' : exitCode ? 'Failed' : 'Succeeded', {
      terminated: { exitCode, message },
    });
  }

  #kill(pod, reason) {
    const state = ownState(pod);
    if (state && !state.waiting)
      this.#report(pod, 'Failed', state.terminated ? state : { terminated: { exitCode: 143 } }, reason);
    else this.#edit(pod, { status: { phase: 'Failed', reason } });
  }

  #report(pod, phase, state, reason) {
    const injected = phase === 'Running' ? { running: {} } : { terminated: { exitCode: 143 } };
    const containerStatuses = pod.spec.containers.map(({ name }) => ({
      name,
      state: name === 'proxy' ? injected : state,
    }));
    const conditions = ['Ready', 'ContainersReady'].map((type) =>
      this.#condition(type, state.running ? 'True' : 'False'),
    );
    this.#edit(pod, { status: { phase, reason, conditions, containerStatuses } });
  }

  /** Its status stays as it was, but for `Ready`. It is deleted in the end, and never goes. */
  #onDeadNode(pod, seconds) {
    if (seconds >= SECONDS.nodeSilence && conditionOf(pod, 'Ready')?.status === 'True') {
      const conditions = [this.#condition('Ready', 'False'), conditionOf(pod, 'ContainersReady')];
      this.#edit(pod, { status: { conditions } });
    }
    if (seconds >= SECONDS.nodeSilence + SECONDS.eviction && !pod.metadata.deletionTimestamp) this.#sim.api.remove(pod);
  }
}
