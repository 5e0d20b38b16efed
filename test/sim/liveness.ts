// Hard days. Not only must nothing bad happen: apps must be thawed and backups be made, each within a stated time.
import assert from 'node:assert/strict';
import {
  object,
  policy,
  readyClusterRepository,
  readyRepository,
  repositorySecret,
} from '../../controller/src/testing/objects.ts';
import { checkAtRest } from './invariants.ts';
import { bind, provision } from './kubernetes.ts';
import { Machines } from './machines.ts';
import { addClaimToFill, claim, hooks, install, phases, populator, quiet } from './setting.ts';
import { simulate } from './simulation.ts';
import { TROUBLE_MINUTES, TROUBLES, Troubles } from './troubles.ts';

/** In minutes, with every setting at its default. docs/movers.md states them. */
const BOUNDS = {
  /** From the freeze, or from when a trouble struck one of the run's Jobs. */
  thaw: 12,
  /** By how much a healthy policy's backup is late, for each trouble, if it shares one slot with the troubled. */
  late: 14,
  /** The same for a policy that shares only the cluster. */
  lateApart: 2,
  /** A populator's Restore, for each node that dies, although none comes back. */
  restore: 15,
  /** From the end of the last trouble until each policy has a new backup and the Restore is complete. */
  recovery: 45,
};
const PERIOD = 15;
const MINUTE = 60_000;
/** The neighbours' slots come a little later, when the trouble has already taken hold. */
const offsetOf = (name) => (['posts', 'pages'].includes(name) ? 1 : 0);

const central = { kind: 'ClusterRepository', name: 'central' };
const userJob = [{ runJob: { jobSpec: { template: { spec: { containers: [{ name: 'hook', image: 'hook' }] } } } } }];
const POLICIES = [
  ['shop', 'app', { repository: central, copyMethod: 'Snapshot', hooks }],
  ['shop', 'db', { repository: central, hooks: { beforeSnapshot: userJob, afterSnapshot: userJob } }],
  ['shop', 'files', { repository: central }],
  ['blog', 'posts', { repository: central }],
  ['wiki', 'pages', {}],
];

function installTenants(sim) {
  install(sim, readyClusterRepository({ ...quiet, concurrency: { maxConcurrentJobs: 1 } }, { status: undefined }));
  const apart = { ...quiet, backend: { s3: { bucket: 'apart' } } };
  sim.add(readyRepository(apart, { metadata: { namespace: 'wiki' }, status: undefined }));
  for (const name of ['shop', 'blog', 'wiki'])
    sim.add({ kind: 'Namespace', metadata: { name } }, repositorySecret(name));
  for (const [namespace, name, spec] of POLICIES) {
    const pvc = { name: name === 'app' ? 'data' : name };
    const added = sim.add({ ...claim(), metadata: { ...pvc, namespace } });
    bind(sim, added, provision(sim, added, { content: name }));
    const schedule = { cron: `${offsetOf(name)}-59/${PERIOD} * * * *`, runOnCreate: true };
    sim.add(
      policy({ ...spec, sources: [{ pvc }] }, { metadata: { name, namespace } }),
      object('SnapshotSchedule', name, { policyRef: { name }, schedule }, { metadata: { namespace } }),
    );
  }
  sim.storage.bucket('apart').create();
  sim.bucket.create();
}

const lastBackupAt = (sim, name) => sim.storage.backups.findLast(({ content }) => content === name)?.madeAt;

function keepWithin(sim, bound, minutes, limit, what) {
  sim.worst[bound] = Math.max(sim.worst[bound] ?? 0, minutes);
  assert(minutes <= limit, `${what} for over ${limit} minutes`);
}

function checkThaws(sim, troubles) {
  const lastCalls = new Map(sim.ledger.hooks.map((call) => [call.run, call]));
  for (const { run, call, at } of lastCalls.values()) {
    const since = Math.max(at, troubles.struckAt.get(run) ?? 0);
    if (call === 'freeze') keepWithin(sim, 'thaw', (sim.now - since) / MINUTE, BOUNDS.thaw, 'an app was frozen');
  }
}

function checkSchedules(sim, troubles) {
  const lateness = (name) => {
    const lastSlot = Math.floor((lastBackupAt(sim, name) / MINUTE - offsetOf(name)) / PERIOD) * PERIOD + offsetOf(name);
    return sim.now / MINUTE - (lastSlot + PERIOD);
  };
  keepWithin(sim, 'lateApart', lateness('pages'), BOUNDS.lateApart, 'a policy of another repository was late');
  if (troubles.touches(sim.bucket, 'kopiur-system')) return;
  keepWithin(sim, 'late', lateness('posts'), BOUNDS.late * troubles.all.length, 'a healthy policy was late');
  // These are no reason for any backup to fail.
  if (!troubles.areAll(/injected|a copy is bound/)) return;
  for (const name of ['app', 'db', 'files'])
    keepWithin(sim, 'late', lateness(name), BOUNDS.late * troubles.all.length, `policy ${name} was late`);
}

function checkRestore(sim, troubles) {
  const { metadata, status } = sim.get('Restore', 'back') ?? {};
  assert(status?.phase !== 'Failed', 'a Restore failed for good');
  if (!metadata || status?.phase === 'Completed' || !troubles.areAll(/^a node dies/)) return;
  const minutes = (sim.now - Date.parse(metadata.creationTimestamp)) / MINUTE;
  keepWithin(sim, 'restore', minutes, BOUNDS.restore * troubles.all.length, 'a Restore waited on a dead node');
}

const allBackedUpSince = (sim, time) => POLICIES.every(([, name]) => lastBackupAt(sim, name) > time);

async function liveThrough(sim, chosen) {
  const troubles = new Troubles(sim);
  // A failed request costs a tick, and a clock that jumps would blur every bound.
  sim.odds = { 'a write conflicts': 40 };
  Object.assign(sim, { machines: new Machines(sim, troubles), admit: (each) => troubles.admit(each), worst: {} });
  // Past the last slot of the hour's first quarter, so that the leap to the next skips none.
  sim.advance(120);
  installTenants(sim);
  await sim.settle(12);
  assert(allBackedUpSince(sim, 0), 'a calm day brought no backups');

  sim.ledger.changes.push(...chosen.map(([what, at]) => `${what}, at ${at}`));
  troubles.all = chosen.map(([what, at]) => ({ what, at }));
  sim.advance(PERIOD * 60 - ((sim.now / 1000) % (PERIOD * 60)));
  const morning = sim.now;
  const tick = async () => {
    await sim.tick();
    checkThaws(sim, troubles);
    checkSchedules(sim, troubles);
    checkRestore(sim, troubles);
  };
  const restoreAfter = chosen.some(([, at]) => at === 'a restore') ? 0 : sim.choose([5, 0, 1, 20]);
  for (let minute = 0; minute <= Math.max(restoreAfter, PERIOD) || troubles.lasting.length > 0; minute += 1) {
    if (minute === restoreAfter) {
      sim.add(populator());
      addClaimToFill(sim, 'copy');
    }
    await tick();
  }
  // One trouble may keep the step of another from being reached.
  troubles.all = troubles.all.filter(({ since }) => since > morning);
  assert(troubles.all.length > 0, 'no trouble began');

  const evening = Math.max(...troubles.all.map(({ since }) => since)) + TROUBLE_MINUTES * MINUTE;
  while (!allBackedUpSince(sim, evening) || phases(sim, 'Restore')[0] !== 'Completed') {
    await tick();
    keepWithin(sim, 'recovery', (sim.now - evening) / MINUTE, BOUNDS.recovery, 'the trouble ended, and work waited');
  }
  for (const each of sim.all('SnapshotSchedule')) sim.api.edit(each, { spec: { schedule: { suspend: true } } });
  await sim.settle(12);
  await checkAtRest(sim);
}

const days = Object.entries(TROUBLES).flatMap(([what, steps]) => steps.map((at) => [what, at]));

/** Each trouble at each step, and a day on which the seed picks two. */
export const hardDays = {
  ...Object.fromEntries(days.map((day) => [`a hard day: ${day[0]}, at ${day[1]}.`, (sim) => liveThrough(sim, [day])])),
  'any hard day': (sim) => liveThrough(sim, [sim.choose(days), sim.choose(days)]),
};

/** The simulation's `worst` has the most that was seen of each bound. The day is its own proof that the operator works. */
export function simulateHardDay(name, seed) {
  return simulate(name, hardDays[name], { seed, crash: {} });
}
