// What a hard day does to Jobs. Each trouble lies in wait for one step of the tenant `shop`, and then lasts for a while.

import { CONNECT_STEP, isCurable, PERMANENT_FAILURE_EXIT_CODE } from '@kopiur/shared/mover/failure';
import { labels } from '@kopiur/shared/names';
import { orderOf } from '../../controller/src/jobs/run/follow.ts';
import { ApiError } from '../../controller/src/kube/api.ts';
import { NAMESPACE } from '../../controller/src/testing/world.ts';
import { mayRunAgain } from '../../mover/src/base/failure.ts';
import { NoProgress, patienceSeconds } from '../../mover/src/kopia/patience.ts';
import { doWork } from './kubernetes.ts';

/** Longer than a period and a bound together, so that no check passes because the trouble has ended. */
export const TROUBLE_MINUTES = 30;
/** Longer than a pod may take to start, and within the limit of staging. */
const COPY_SECONDS = 420;
const STAGED = 'a staged backup of a frozen app';

const isUsersHook = ({ spec }) => spec.template.spec.containers[0].image === 'hook';
const hook = (list, byUser) => (job) => job.metadata.name.endsWith(`${list}hook-0`) && isUsersHook(job) === byUser;
const mover = (op) => (job) => job.metadata.namespace === NAMESPACE && orderOf(job, op) !== undefined;

const STEPS = {
  'a freeze': hook('pre', false),
  "a user's freeze Job": hook('pre', true),
  'a backup': mover('backup'),
  [STAGED]: (job) => mover('backup')(job) && job.metadata.labels[labels.config] === 'app',
  'a thaw': hook('post', false),
  "a user's thaw Job": hook('post', true),
  'a restore': mover('restore'),
};
const ON_STORAGE = ['a backup', STAGED, 'a restore'];

/** The steps at which each can begin. One of storage covers the bucket, and any other the step's namespace. */
export const TROUBLES = {
  'a node dies': Object.keys(STEPS),
  'a node dies before the pod starts': Object.keys(STEPS),
  'a quota refuses Jobs': Object.keys(STEPS),
  'a quota refuses pods': Object.keys(STEPS),
  'no pod is scheduled': Object.keys(STEPS),
  'no volume is mounted': Object.keys(STEPS),
  'a container is injected': Object.keys(STEPS),
  'a copy is bound before it is filled': [STAGED],
  'storage hangs': ON_STORAGE,
  'a proxy answers for storage': ON_STORAGE,
};
const isOfStorage = ({ what }) => TROUBLES[what] === ON_STORAGE;

/** The world that `Machines` asks. */
export class Troubles {
  /** Each has `what` and `at`, and once it has begun `since` and `namespace`. */
  all = [];
  /** By the UID of a Snapshot, when a trouble last struck a Job of it that it had not struck before. */
  struckAt = new Map();
  #struck = new Set();
  #sim;

  constructor(sim) {
    this.#sim = sim;
  }

  get lasting() {
    return this.all.filter(({ since }) => this.#sim.now < since + TROUBLE_MINUTES * 60_000);
  }

  /** Whether a trouble has touched a repository in that bucket, whose own Jobs run in that namespace. */
  touches(bucket, home) {
    const begun = this.all.filter(({ since }) => since);
    return begun.some((trouble) => (isOfStorage(trouble) ? bucket === this.#sim.bucket : trouble.namespace === home));
  }

  /** Whether every trouble of the day is one of these. */
  areAll(pattern) {
    return this.all.every(({ what }) => pattern.test(what));
  }

  #strikes(what, job) {
    const sim = this.#sim;
    for (const trouble of this.all.filter((each) => each.what === what && !each.since && STEPS[each.at](job))) {
      Object.assign(trouble, { since: sim.now, namespace: job.metadata.namespace });
      sim.logLines.push(`-- ${what}, at ${job.metadata.name}`);
    }
    const covers = (trouble) =>
      isOfStorage(trouble) ? this.#opensBucket(job) : trouble.namespace === job.metadata.namespace;
    // The scheduler gives a dead node no further pods.
    const reaches = ({ since }) => !what.startsWith('a node dies') || since === sim.now;
    if (!this.lasting.some((each) => each.what === what && covers(each) && reaches(each))) return false;
    this.#note(what, job);
    return true;
  }

  #opensBucket(job) {
    return JSON.stringify(job.spec.template.spec.containers[0].env ?? []).includes(this.#sim.bucket.name);
  }

  #note(what, { metadata: { name, labels: own, ownerReferences } }) {
    // No thaw can be expected while it cannot run. Any other Job excuses one delay, however often it is made anew.
    if (this.#struck.has(what + name) && !name.includes('posthook')) return;
    this.#struck.add(what + name);
    this.struckAt.set(own[labels.snapshotUid] ?? ownerReferences?.[0].uid, this.#sim.now);
  }

  admit(object) {
    if (object.kind === 'Job' && this.#strikes('a quota refuses Jobs', object))
      throw new ApiError(403, `jobs.batch "${object.metadata.name}" is forbidden: exceeded quota: jobs`, 'Forbidden');
  }

  refusesPod = (job) => this.#strikes('a quota refuses pods', job);
  injects = (job) => this.#strikes('a container is injected', job);
  cannotSchedule = (job) => this.#strikes('no pod is scheduled', job);
  cannotMount = (job, seconds) =>
    this.#strikes('no volume is mounted', job) ||
    (seconds < COPY_SECONDS && STEPS[STAGED](job) && this.#strikes('a copy is bound before it is filled', job));
  killsNode = (job, { status }) =>
    this.#strikes(status.phase === 'Running' ? 'a node dies' : 'a node dies before the pod starts', job);
  areNodesBack = () => !this.lasting.some(({ what }) => what.startsWith('a node dies'));

  /** The worst case: a freeze takes effect as its pod starts, and a thaw only as it ends. */
  begin(job) {
    if (job.metadata.name.includes('prehook')) this.#call(job, 'freeze');
  }

  #call({ metadata }, call) {
    this.#sim.ledger.hooks.push({ run: metadata.labels[labels.snapshotUid], call, at: this.#sim.now });
  }

  async work(job, seconds) {
    const sim = this.#sim;
    if (job.metadata.labels[labels.op] === 'hook') {
      if (job.metadata.name.includes('posthook')) this.#call(job, 'thaw');
      return { exitCode: 0, result: isUsersHook(job) ? undefined : { ok: true } };
    }
    if (this.#strikes('storage hangs', job)) return this.#hang(job, seconds);
    // Words that no release has seen.
    sim.storage.down = this.#strikes('a proxy answers for storage', job) && '<html>Back in a moment</html>';
    const result = await doWork(sim, job).finally(() => {
      sim.storage.down = false;
    });
    if (result.ok) return { exitCode: 0, result };
    return { exitCode: isCurable(result.failure.kopiaErrorClass) ? 1 : PERMANENT_FAILURE_EXIT_CODE, result };
  }

  /** The mover's watchdog runs on real timers. Its patience and its verdict are the real ones, and the model counts. */
  #hang({ metadata }, seconds) {
    const sim = this.#sim;
    const { repository, op } = sim.order(metadata.name, metadata.namespace);
    const hadConnected = this.lasting.some(({ since }) => since > sim.now - seconds * 1000);
    const step = hadConnected ? op : CONNECT_STEP;
    const patience = patienceSeconds({ step }, [repository]);
    if (seconds < patience) return undefined;
    const error = new NoProgress(patience, { op: step });
    const exitCode = mayRunAgain(error) ? 1 : PERMANENT_FAILURE_EXIT_CODE;
    return { exitCode, result: { ok: false, failure: error.toFailure() } };
  }
}
