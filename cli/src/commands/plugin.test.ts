import { PassThrough } from 'node:stream';
import { RestoreOptions } from '@kopiur/shared/api';
import { parseStored } from '@kopiur/shared/api/parse';
import { shapeOf } from '@kopiur/shared/api/shape';
import { annotations } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { object, policy, readyRepository } from '../../../controller/src/testing/objects.ts';
import { flagOf } from '../base/flags.ts';
import { isInFlight } from '../cluster/work.ts';
import { coverageOf } from '../insight/coverage.ts';
import { nothingStuck, repositoriesReady } from '../insight/doctor/work.ts';
import { asApplied } from '../insight/plan/overlay.ts';
import { ProgressDisplay } from '../report/progress.ts';
import { kopiur } from '../testing/cli.ts';
import { headlineOf } from './reconcile.ts';
import { newRequestTime, standingOfRequest } from './request-run.ts';

const complete = async (...words) => (await kopiur(['__complete', '--', ...words])).stdout.split('\n').filter(Boolean);

it('completes commands, flags and their values', async () => {
  expect(await complete('snap')).toEqual(['snapshot', 'snapshots']);
  expect(await complete('-n', 'restore', 'snapshot', '')).toContain('now');
  expect(await complete('snapshot', 'now', '--del')).toEqual(['--deletion-policy']);
  expect(await complete('snapshot', 'now', '--deletion-policy', 'r')).toEqual(['retain']);
  expect(await complete('suspend', 'sch')).toEqual(['schedule']);
  expect(await complete('suspend', 'schedule', '')).toEqual([]);
});

it("has a flag for each of a Restore's options", async () => {
  const flags = [...shapeOf(RestoreOptions).fields.keys()].map(flagOf);
  expect(await complete('restore', '--')).toEqual(expect.arrayContaining(flags));
});

it('counts a phase from a newer release as unfinished', () => {
  expect(isInFlight({ status: { phase: 'Uploading' } })).toBe(true);
});

describe('a requested run', () => {
  const [ours, other] = ['2026-05-24T02:10:00Z', '2026-05-24T03:00:00Z'];
  const stateOf = (asked, manualRun, conditions) =>
    standingOfRequest(
      'run',
      { metadata: { annotations: { [annotations.runRequested]: asked } }, status: { manualRun, conditions } },
      ours,
    ).state;

  it('gets a new value even within the same second', () => {
    expect(newRequestTime(ours, Date.parse(ours) + 400)).toBe('2026-05-24T02:10:01Z');
    expect(newRequestTime(ours, Date.parse(other))).toBe(other);
  });

  it('succeeds only on its own answer, and not if it merely yielded the lease', () => {
    const done = { requestedAt: ours, phase: 'Succeeded' };
    expect(stateOf(ours, done)).toBe('succeeded');
    expect(stateOf(ours, { ...done, requestedAt: other })).toBe('running');
    expect(stateOf(other, { ...done, requestedAt: other })).toBe('failed');
    expect(stateOf(ours, done, [{ type: 'LeaseOwned', status: 'False', reason: 'LeaseHeldByOther' }])).toBe('failed');
  });

  it('succeeds although the other tier of its Maintenance is failing', () => {
    const conditions = [{ type: 'LeaseOwned', status: 'False', reason: 'MaintenanceFailed' }];
    const status = { manualRun: { requestedAt: ours, phase: 'Succeeded' }, ownership: { claimedAt: ours }, conditions };
    expect(standingOfRequest('run', { kind: 'Maintenance', metadata: {}, status }, ours).state).toBe('succeeded');
  });
});

it.each([
  ['pass completed', 'INFO pass finished rounds=1 requests=24 writes=0 faults=0 seconds=0.3'],
  ['pass completed, but 2 of its tasks failed', '{"msg":"pass finished","writes":0,"faults":2}'],
  ['the pass left the work to another, whose end was not seen', 'INFO another pass holds the Lease, and does the work'],
  ['the pass ended, and its log does not say what it did', undefined],
])('reconcile says: %s', (headline, lastLine) => {
  expect(headlineOf(lastLine)).toBe(headline);
});

it('doctor fails a policy whose verification has failed', async () => {
  const conditions = [{ type: 'Verified', status: 'False', reason: 'VerificationFailed', message: 'a pack is gone' }];
  const objects = [policy({}, { status: { conditions } })];
  const patient = { inventory: async () => ({ objects, unreadable: [], refused: [] }) };
  expect(JSON.stringify(await nothingStuck(patient))).toContain('a pack is gone');
});

it.each([
  ['fail', 'Snapshot', { type: 'Thawed', status: 'False', reason: 'ThawBlocked' }, 1],
  ['fail', 'SnapshotSchedule', { type: 'Reconciling', status: 'True', reason: 'WaitingForActiveRun' }, 7200],
  [undefined, 'SnapshotSchedule', { type: 'Reconciling', status: 'True', reason: 'WaitingForActiveRun' }, 1],
  ['warn', 'SnapshotSchedule', { type: 'Ready', status: 'True', reason: 'NeverFires' }, 1],
])('doctor says %s of a %s with %j after %i s', async (level, kind, state, seconds) => {
  const since = '2026-03-02T10:00:00Z';
  const conditions = [state, { ...state, type: 'Ready' }].map((each) => ({ ...each, lastTransitionTime: since }));
  const objects = [object(kind, 'a', {}, { status: { conditions } })];
  const inventory = async () => ({ objects, unreadable: [], refused: [] });
  const symptoms = await nothingStuck({ inventory, now: Date.parse(since) + seconds * 1000, stuckMs: 3600_000 });
  expect(symptoms).toMatchObject(level ? [{ level, why: expect.stringContaining(state.reason) }] : []);
});

it('doctor tells of an outage before the repository or a Restore has given up', async () => {
  const since = '2026-03-02T10:00:00Z';
  const health = { consecutiveProbeFailures: 1, firstFailureAt: since };
  const held = { reason: 'RestoreRetrying', message: '503', lastTransitionTime: since };
  const conditions = [
    { type: 'Ready', status: 'False', ...held },
    { type: 'Reconciling', status: 'True', ...held },
  ];
  const objects = [
    readyRepository({}, { status: { phase: 'Ready', health } }),
    object('Restore', 'back', { target: {} }, { metadata: { creationTimestamp: since }, status: { conditions } }),
  ];
  const inventory = async () => ({ objects, unreadable: [], refused: [] });
  const patient = { inventory, now: Date.parse(since), stuckMs: 3600_000 };
  for (const check of [repositoriesReady, nothingStuck])
    expect(await check(patient)).toMatchObject([{ level: 'warn', why: expect.stringContaining(`since ${since}`) }]);
});

describe('coverage', () => {
  const claims = ['a', 'b'].map((name) => object('PersistentVolumeClaim', name));
  const backup = (claim, repository, phase = 'Succeeded') => {
    const spec = {
      policyRef: { name: 'app' },
      repository: { kind: 'Repository', name: repository },
      source: { target: { pvc: { name: claim } } },
    };
    return object('Snapshot', 'x', spec, { status: { phase, timing: { endTime: '2026-01-01T00:00:00Z' } } });
  };
  const states = (spec, snapshots) =>
    coverageOf(
      claims,
      [parseStored('SnapshotPolicy', policy({ sources: [{ pvcSelector: {} }], ...spec })).object],
      snapshots,
      0,
    ).map(({ claim, state }) => `${claim} ${state}`);

  it("does not let one claim's backup stand for another's", () => {
    expect(states({}, [backup('a', 'main', 'Unchanged'), backup('b', 'main', 'Failed')])).toEqual(['b never', 'a ok']);
  });

  it("does not let one repository's success hide another's failures", () => {
    const repositories = [{ name: 'near' }, { name: 'far' }];
    expect(states({ repositories }, [backup('a', 'near'), backup('b', 'near'), backup('b', 'far')])).toEqual([
      'a never',
      'b ok',
    ]);
  });
});

it('plans no new generation for a manifest that only leaves defaults out', () => {
  const stored = {
    ...parseStored('SnapshotPolicy', policy({}, { metadata: { generation: 4, uid: 'u' } })).object,
    status: { a: 1 },
  };
  expect(asApplied(policy(), stored, 0)).toMatchObject({ metadata: { generation: 4, uid: 'u' }, status: { a: 1 } });
  expect(asApplied(policy({ suspend: true }), stored, 0).metadata.generation).toBe(5);
});

it.each([
  [false, /^run: Running\n$/],
  [true, /\[#{10} {10}\] {2}50% {2}1\.0 KiB of 2\.0 KiB, 3 files/],
])('shows a bar only on a terminal (%s)', (isTTY, shown) => {
  const stderr = Object.assign(new PassThrough(), { isTTY });
  const display = new ProgressDisplay({ stderr, env: {} }, 1, { bar: true });
  for (const bytes of [512, 1024]) display.update('run', 'Running', { bytes, totalBytes: 2048, files: 3 });
  expect(String(stderr.read())).toMatch(shown);
});
