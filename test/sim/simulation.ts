// The real pass and the real planners, over a cluster in memory, a model of the repository and a fake clock.

import { createLogger } from '@kopiur/shared/log';
import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { mersenne } from 'pure-rand/generator/mersenne';
import { ApiError } from '../../controller/src/kube/api.ts';
import { calendar } from '../../controller/src/pass/calendar.ts';
import { runPass } from '../../controller/src/pass/pass.ts';
import { planners } from '../../controller/src/planners.ts';
import { World } from '../../controller/src/testing/world.ts';
import { checkConditions } from './conditions.ts';
import { faultyApi, faultyHints } from './faulty-api.ts';
import { checkAfterStep, checkAtRest, checkNothingMissed } from './invariants.ts';
import { stepKubernetes } from './kubernetes.ts';
import { Ledger } from './ledger.ts';
import { mendRestores, proveItWorks } from './proof.ts';
import { Storage } from './storage.ts';

/** In a run with a seed, each happens about once in this many chances. */
const ODDS = {
  'a request fails': 150,
  'an answer is lost': 40,
  'a write conflicts': 40,
  'a list page fails': 400,
  'a hint is lost': 6,
  'a hint is repeated': 6,
  'a hint is cut short': 6,
  'the hints expire': 12,
  'a pass is killed': 60,
  'passes overlap': 4,
  'the clock jumps': 8,
  'the bucket is down': 15,
  'the bucket is back': 3,
  'a mover is killed': 8,
  'a Job vanishes': 10,
  'a pod vanishes': 8,
  'a user meddles': 25,
  'a user edits a spec': 50,
};
const SETTINGS = {
  // Ticks come one after the other here, so a pass that stays ends when the next would come.
  staySeconds: 58,
  mover: { image: 'kopiur:test' },
  features: { credentialProjection: true, stopApps: true },
};
const STEP_MS = 1000;
const MACHINES_STEP_MS = 10_000;
const LOG_LINES = Number(process.env.SIM_LOG_LINES ?? 40);

// Loading takes real time, which would decide the order of the tasks in the first run.
await calendar();

export class Simulation extends World {
  storage = new Storage();
  ledger = new Ledger();
  /** The data of each PersistentVolume by its name, and of each VolumeSnapshot by its UID. */
  disks = new Map();
  /** The Snapshots that schedules have made, as far as etcd can know. */
  slots = [];
  /** By how many milliseconds the clocks of the movers' node and of the pass are ahead. */
  skew = { node: 0, pass: 0 };
  /** Where the app's backups go. */
  bucket = this.storage.bucket('vault');
  running = true;
  /** How many more deliveries the receiver of notices refuses. */
  refusalsLeft = 0;
  odds = ODDS;
  /** A second cluster on the same storage. */
  twin;
  /** What a scenario adds to each step of Kubernetes, and to the checks once all has come to rest. */
  controllers = [];
  checksAtRest = [];
  /** Runs Jobs in place of the plain model, on a hard day. */
  machines;
  /** Sees each object that a pass creates, and may refuse it. */
  admit;
  writes = 0;
  #elapsed = 0;
  #steppedAt = 0;
  #step = Promise.resolve();
  #passes = 0;
  #random;
  #crash;
  #release;
  #violation;
  #hints = faultyHints(this);

  /**
   * `crash` kills the pass `before` or `after` its nth write. Until then the passes are those of an earlier `release`,
   * if one is given. `seed` brings every kind of fault. `journal` collects the writes.
   */
  constructor({ crash, release, seed, journal } = {}) {
    super(planners, SETTINGS);
    this.#release = release;
    this.#crash = crash;
    this.journal = journal;
    this.#random = seed === undefined ? undefined : mersenne(seed);
    /** Whether the outcome may differ from that of an undisturbed run. */
    this.chaotic = seed !== undefined;
  }

  rebuild(cluster) {
    super.rebuild(cluster);
    this.add({ kind: 'Namespace', metadata: { name: 'kopiur-system' } });
    Object.assign(this, { slots: [], disks: new Map() });
  }

  /** An empty second cluster, which ticks whenever this one does and suffers the same kinds of fault. */
  startTwin(cluster) {
    const { storage, ledger, bucket, now, chaotic, odds, logLines } = this;
    this.twin = Object.assign(new Simulation(), { storage, ledger, bucket, now, chaotic, odds, logLines });
    this.twin.#random = this.#random;
    this.twin.rebuild(cluster);
    return this.twin;
  }

  stopTwin() {
    if (!this.twin) return;
    this.forgetUnstoredProtection();
    this.twin.running = false;
    this.twin = undefined;
  }

  /** Under faults, a protection that had not reached the storage yet is lost with the object that held it. */
  forgetUnstoredProtection() {
    if (!this.chaotic) return;
    this.ledger.protected.keepOnly(
      this.bucket.manifests.flatMap(({ backup, pins }) => (pins.length > 0 ? backup : [])),
    );
  }

  mishap(what) {
    const happens = this.#random !== undefined && what in this.odds && this.#pick(this.odds[what]) === 0;
    if (happens) this.logLines.push(`-- ${what}`);
    return happens;
  }

  /** One of these by the seed, and without a seed the first. */
  choose(choices) {
    return choices[this.#random ? this.#pick(choices.length) : 0];
  }

  /** One tick of the CronJob, and the minute after it. */
  async tick() {
    const started = this.now;
    await this.#sleep(STEP_MS);
    if (this.mishap(this.storage.down ? 'the bucket is back' : 'the bucket is down'))
      this.storage.down = !this.storage.down;
    const writes = this.writes;
    await Promise.all([this.#runPass(), this.mishap('passes overlap') && this.#runPass()]);
    if (this.writes === writes && this.#isUndisturbed && this.now === started + STEP_MS) await checkNothingMissed(this);
    if (this.#violation) throw this.#violation;
    // Pods go on between passes.
    while (this.machines && started + 60_000 - this.now > MACHINES_STEP_MS) await this.#sleep(MACHINES_STEP_MS);
    await this.#sleep(Math.max(STEP_MS, started + 60_000 - this.now));
    if (this.#violation) throw this.#violation;
    if (this.mishap('the clock jumps')) this.advance(this.#pick(2) === 0 ? -90 : 600);
    if (!this.twin) return;
    this.logLines.push('-- in the second cluster:');
    const before = this.twin.writes;
    this.twin.now = this.now;
    await this.twin.tick();
    this.now = this.twin.now;
    this.writes += this.twin.writes - before;
    this.logLines.push('-- in the first cluster:');
  }

  /** Ticks until one goes by without a write. Under faults it gives up early, so that users act in mid-flight. */
  async settle(most = this.#random ? 1 + this.#pick(3) : 12) {
    for (let ticks = 0; ticks < most; ticks += 1) {
      const before = this.writes;
      await this.tick();
      if (
        this.writes === before &&
        this.get('Lease', 'kopiur-controller', 'kopiur-system')?.spec.holderIdentity === undefined
      )
        return;
    }
  }

  /** Stops the faults, lets the backoffs run out, and checks that all has come to rest. */
  async finish() {
    this.#random = undefined;
    this.storage.down = false;
    this.skew = { node: 0, pass: 0 };
    this.stopTwin();
    this.logLines.push('-- the faults stop');
    await this.settle();
    for (let waits = 0; waits < (this.chaotic ? 3 : 0); waits += 1) {
      mendRestores(this);
      this.advance(1900);
      await this.settle();
    }
    await checkAtRest(this);
    for (const check of this.checksAtRest) check();
  }

  /** The operator's own deletions do not come through here. */
  userDeletes(snapshot) {
    this.logLines.push(`-- a user deletes ${snapshot.metadata.name}`);
    if (!['Retain', 'Orphan'].includes(snapshot.spec.deletionPolicy)) this.ledger.deleted.add(snapshot);
    this.api.remove(snapshot);
  }

  /** What another cluster made is that cluster's to prune, which it may do before it learns of a pin. */
  governs({ metadata, spec, status }) {
    const maker = this.storage.backups.find(({ startTime }) => startTime === status?.timing?.startTime)?.cluster;
    // A pin in a repository that the policy has left says nothing of the seeded copy.
    const current = this.git?.repositories.at(-1).name;
    if (current && (status?.resolved?.repository?.name ?? current) !== current) return false;
    return spec.policyRef && !metadata.deletionTimestamp && (maker === this || !maker?.running);
  }

  userProtects(snapshot, spec = { pin: true }) {
    this.logLines.push(`-- a user gives ${snapshot.metadata.name} ${JSON.stringify(spec)}`);
    this.ledger.protected.add(snapshot);
    this.api.edit(snapshot, { spec });
  }

  get #isUndisturbed() {
    return (
      !this.chaotic &&
      !this.machines &&
      !this.#release &&
      !this.#crash?.before &&
      !this.#crash?.after &&
      !this.skew.pass
    );
  }

  #pick(count) {
    return uniformInt(this.#random, 0, count - 1);
  }

  /** An edit that changes nothing of what must hold, but makes every plan and result from before it out of date. */
  #editSpec() {
    const edits = [
      ...this.all('SnapshotPolicy').map((policy) => [policy, { upload: { limitMb: 1000 + this.writes } }]),
      ...[...this.all('Repository'), ...this.all('ClusterRepository')].map((repository) => [
        repository,
        { moverDefaults: { ttlSecondsAfterFinished: 600 + this.writes } },
      ]),
    ];
    const [target, spec] = edits[this.#pick(edits.length)];
    this.api.edit(target, { spec });
  }

  #meddle() {
    const snapshots = this.all('Snapshot').filter((each) => this.governs(each));
    const snapshot = snapshots[this.#pick(Math.max(1, snapshots.length))];
    if (!snapshot) return;
    // A slot whose Snapshot is deleted before the schedule has recorded it may fire again, and loses nothing by that.
    const unrecorded = this.all('SnapshotSchedule').some(
      ({ status }) => Date.parse(status?.nextSchedule?.at) <= this.now,
    );
    if (this.#pick(2) === 0 || unrecorded) this.userProtects(snapshot);
    else this.userDeletes(snapshot);
  }

  /** The pass would take an error for a failed write, and go on. */
  #check(invariant) {
    try {
      invariant();
    } catch (error) {
      this.#violation ??= error;
    }
  }

  async #sleep(ms) {
    this.now += ms;
    this.#elapsed += ms;
    if (this.#elapsed - this.#steppedAt < STEP_MS) return;
    this.#steppedAt = this.#elapsed;
    // Two passes that overlap both sleep, and Kubernetes takes their steps one after the other.
    this.#step = this.#step
      .then(() => stepKubernetes(this))
      .then(() => checkAfterStep(this))
      .catch((error) => {
        this.#violation ??= error;
      });
    await this.#step;
  }

  async #runPass() {
    const stop = new AbortController();
    this.#passes += 1;
    // A round takes a moment, so that even a pass which never sleeps comes to the end of its budget.
    const clock = {
      now: () => this.now + this.skew.pass,
      elapsed: () => this.#elapsed,
      // A hard day is mostly waiting. A pass that looks less often makes it cheap, and no bound easier to keep.
      sleep: (ms) => this.#sleep(ms > 0 ? Math.max(this.machines && ms >= STEP_MS ? 5 * ms : ms, STEP_MS) : 20),
    };
    const log = createLogger({
      level: 'debug',
      write: (line) => stop.signal.aborted || this.logLines.push(line.slice(25)),
    });
    const release = this.#release;
    const pass = {
      ...this.options(),
      ...(release && { planners: release.planners, settings: release.parseSettings(JSON.stringify(SETTINGS)) }),
      api: this.#faultyApi(stop),
      clock,
      log,
      instance: `pass-${this.#passes}`,
      signal: stop.signal,
    };
    try {
      const bug = (await (release?.runPass ?? runPass)(pass))?.faults.find(
        ({ reason, message }) => reason === 'InvariantViolated' && message !== 'killed',
      );
      if (bug) this.#violation ??= new Error(`${bug.task}: ${bug.message}`);
    } catch (error) {
      if (!stop.signal.aborted && !(error instanceof ApiError) && !(error.cause instanceof ApiError)) throw error;
    }
  }

  #faultyApi(stop) {
    const isCurrent = !this.#release;
    const kill = () => {
      this.logLines.push(this.#release ? '-- killed, and upgraded' : '-- killed');
      this.#release = undefined;
      stop.abort();
    };
    return faultyApi(this, {
      signal: stop.signal,
      hints: this.#hints,
      step: () => this.#step,
      beforeWrite: () => {
        if (this.mishap('a user meddles')) this.#meddle();
        if (this.mishap('a user edits a spec')) this.#editSpec();
        this.writes += 1;
        if (this.#crash?.before === this.writes || this.mishap('a pass is killed')) kill();
      },
      afterWrite: () => this.#crash?.after === this.writes && kill(),
      onStatus: (answer) => isCurrent && this.#check(() => checkConditions(answer)),
    });
  }
}

/** Runs a scenario to its end. A failure says how to repeat it, and what the passes did last. */
export async function simulate(name, scenario, { journal, ...faults } = {}) {
  const sim = new Simulation({ ...faults, journal });
  try {
    const verify = await scenario(sim);
    await sim.finish();
    if (!sim.chaotic) verify?.();
    if (!faults.crash || faults.release) await proveItWorks(sim);
    return sim;
  } catch (error) {
    const [first, ...rest] = error.message.split('\n');
    throw new Error(
      `"${name}" with ${JSON.stringify(faults)}: ${first}\nAfter: ${sim.ledger.changes.join('; ')}\n${[...rest, ''].join('\n')}${sim.logLines.slice(-LOG_LINES).join('\n')}`,
      { cause: error },
    );
  }
}

/** Kills the pass just `before` or just `after` each write that the scenario makes. Returns the number of writes. */
export async function crashAtEachWrite(name, scenario, when) {
  const { writes } = await simulate(name, scenario, { crash: {} });
  for (let nth = 1; nth <= writes; nth += 1) await simulate(name, scenario, { crash: { [when]: nth } });
  return writes;
}
