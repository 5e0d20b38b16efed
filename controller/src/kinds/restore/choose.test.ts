import { annotations } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import { describe, expect, it } from 'vitest';
import { backup, IDENTITY } from '../../testing/history.ts';
import { object, policy, readyClusterRepository, readyRepository, repositorySecret } from '../../testing/objects.ts';
import { populatedClaim, RestoreWorld, stored } from './testing/world.ts';

const START_EMPTY = `${GROUP}/start-empty`;
const [HELD, EMPTY] = ['Pending/HistoryUnderOtherName', 'Completed/NoSnapshotContinue'];
const last = '2026-03-01T00:00:00Z';
const history = (identity, rest) => ({
  identity: { ...IDENTITY, ...identity },
  count: 3,
  first: '2026-01-01T00:00:00Z',
  last,
  holdsFiles: true,
  ...rest,
});
const lost = {
  status: { conditions: [{ type: 'Lost', status: 'True', reason: 'Gone', message: '', lastTransitionTime: last }] },
};
const otherPolicy = (name, claim, namespace = 'shop') =>
  policy({ sources: [{ pvc: { name: claim } }] }, { metadata: { name, namespace } });
const namespace = (name) => object('Namespace', name);
const question = (world) => world.order(world.open('resolve')[0].metadata.name).questions[0];

async function missing(histories, objects = [], spec = {}) {
  const world = await RestoreWorld.start(spec, objects);
  await world.answer(undefined, { histories, lastBackup: last });
  return world;
}

describe('where history exists and the request missed it', () => {
  const tooFar = { source: { fromPolicy: { name: 'app', offset: 5 } } };

  it('gives no empty volume for an offset past the history, and goes on once that is corrected', async () => {
    const world = await missing([history()], [], tooFar);
    expect([world.state, world.has('Stalled'), world.all('PersistentVolumeClaim')]).toEqual([
      'Pending/HistoryNotMatched',
      'True/HistoryNotMatched',
      [],
    ]);
    expect(world.said()).toMatch(/3 backups.*Correct offset.*kubectl annotate kopiarestore back/);
    world.edit('Restore', 'back', { spec: { source: { fromPolicy: { offset: 2 } } } });
    await world.pass();
    await world.answer(stored('a'));
    expect(world.status.resolved.kopiaSnapshotID).toBe('a');
  });

  it('says what is there when it fails', async () => {
    const world = await missing([history()], [], { ...tooFar, policy: { onMissingSnapshot: 'Fail' } });
    expect([world.status.phase, world.said()]).toEqual(['Failed', expect.stringContaining('3 backups')]);
  });

  it('starts empty on the word of a person, for that one claim', async () => {
    const world = await missing([history()], [populatedClaim()], { ...tooFar, target: { populator: {} } });
    const annotations = { [START_EMPTY]: world.said().split('=').at(-1) };
    world.edit('PersistentVolumeClaim', 'data', { metadata: { annotations } });
    await world.pass();
    expect(world.status.resolved.resolution).toBe('NoSnapshot');
    world.remove('PersistentVolumeClaim', 'data');
    world.add(populatedClaim('data', {}, { metadata: { annotations } }));
    await world.pass();
    await world.answer(undefined, { histories: [history()] });
    expect(world.state).toBe('Pending/HistoryNotMatched');
  });

  it.each([
    ['are lost', lost],
    ['say that all is well', {}],
  ])('holds when the repository has nothing and the records %s', async (_, record) => {
    const world = await missing([], [backup('a', undefined, record)]);
    expect([world.state, world.said()]).toEqual([
      'Pending/HistoryMissing',
      expect.stringContaining('Repository/shop/main: a.'),
    ]);
  });

  it.each([
    ['a renamed claim', HELD, history({ sourcePath: '/pvc/old' }), []],
    ['a renamed app', HELD, history({ username: 'old', sourcePath: '/pvc/old' }), []],
    [
      'a renamed policy whose predecessor is still there',
      HELD,
      history({ username: 'old' }),
      [otherPolicy('old', 'data')],
    ],
    ['a renamed namespace', HELD, history({ hostname: 'store' }), []],
    ['a cluster that has got a name', HELD, history(), [readyRepository({ identityDefaults: { cluster: 'east' } })]],
    ['a namesake in a namespace that exists', EMPTY, history({ hostname: 'store' }), [namespace('store')]],
    ['a namesake in another cluster', EMPTY, history({ hostname: 'shop.west' }), []],
    ['an app that was retired long ago', EMPTY, history({ username: 'old' }, { last: '2026-01-02T00:00:00Z' }), []],
  ])('the history of %s is listed, and leads to %s', async (_, state, found, objects) => {
    const world = await missing([found], objects);
    const { username, hostname, sourcePath } = found.identity;
    expect([world.state, world.said('Resolved')]).toEqual([
      state,
      expect.stringContaining(`${username}@${hostname}:${sourcePath} (3 backups`),
    ]);
  });

  it("names no other tenant's identity", async () => {
    const objects = [
      readyClusterRepository(),
      repositorySecret('kopiur-system'),
      policy({ repository: { kind: 'ClusterRepository', name: 'central' } }),
      namespace('bank'),
    ];
    for (const [hostname, state] of [
      ['bank', EMPTY],
      ['departed', HELD],
    ]) {
      const world = await missing([history({ hostname }), history({ hostname, username: 'ledger' })], objects);
      expect(world.state).toBe(state);
      expect(JSON.stringify([world.status, world.all('Event')])).not.toContain(hostname);
    }
  });
});

describe('a new app in a shared repository starts empty', () => {
  const neighbour = history({ username: 'wiki', sourcePath: '/pvc/wiki' });

  it.each([
    ['another app of its namespace', neighbour, [otherPolicy('wiki', 'wiki')]],
    ['a namesake in another namespace', history({ hostname: 'store' }), [otherPolicy('app', 'data', 'store')]],
    [
      'another volume of its policy',
      history({ sourcePath: '/pvc/logs' }),
      [policy({ sources: [{ pvc: { name: 'data' } }, { pvc: { name: 'logs' } }] })],
    ],
    ['backups of nothing', { ...neighbour, holdsFiles: false }, []],
  ])('beside %s', async (_, found, objects) => {
    const world = await missing([found], objects);
    expect([world.state, world.said('Resolved')]).toEqual([EMPTY, expect.not.stringContaining('renamed')]);
  });

  it("once its neighbour's policy is applied, as in a rebuild", async () => {
    const world = await missing([neighbour]);
    expect(world.state).toBe(HELD);
    world.add(otherPolicy('wiki', 'wiki'));
    await world.after(10);
    await world.answer(undefined, { histories: [neighbour] });
    expect(world.state).toBe(EMPTY);
  });
});

describe('a Snapshot that is named', () => {
  const named = (onMissingSnapshot) => ({ source: { snapshotRef: { name: 'a' } }, policy: { onMissingSnapshot } });

  it.each([
    ['Fail', 'Failed/SnapshotNotFound'],
    ['Continue', 'Pending/HistoryMissing'],
  ])('is never chosen if it is lost, under %s', async (onMissing, state) => {
    const world = await RestoreWorld.start(named(onMissing), [backup('a', undefined, lost)]);
    expect([world.state, world.status.resolved, world.said()]).toEqual([
      state,
      undefined,
      expect.stringContaining('is lost'),
    ]);
  });

  it('gives no empty volume if it is gone and the claim has other backups', async () => {
    expect((await RestoreWorld.start(named('Continue'), [backup('b')])).state).toBe('Pending/HistoryNotMatched');
    expect((await RestoreWorld.start(named('Continue'))).state).toBe(EMPTY);
  });
});

describe('the latest', () => {
  it('leaves out backups that are being erased, but not those whose data stays', async () => {
    const metadata = { deletionTimestamp: last };
    const objects = [
      backup('a', last, { metadata }),
      backup('b', last, { metadata, spec: { deletionPolicy: 'Retain' } }),
      backup('c'),
    ];
    expect(question(await RestoreWorld.start({}, objects)).leaving).toEqual(['id-a']);
  });

  it.each([
    [{}, undefined],
    [{ offset: 1 }, ['id-old']],
  ])('with %j leaves out of the pruned ones, whose successors may be lost: %j', async (selector, leaving) => {
    const metadata = { deletionTimestamp: last, annotations: { [annotations.prunedBy]: 'retention' } };
    const objects = [
      policy({ retention: { keepLatest: 1 } }),
      backup('old', '2026-02-01T00:00:00Z', { metadata }),
      backup('new'),
    ];
    const source = { fromPolicy: { name: 'app', ...selector } };
    expect(question(await RestoreWorld.start({ source }, objects)).leaving).toEqual(leaving);
  });

  it.each([
    [{}, true],
    [{ collapseGuard: false }, false],
  ])('under a policy with %j passes over backups of nothing: %s', async (spec, passes) => {
    expect(question(await RestoreWorld.start({}, [policy(spec)])).passOverEmpty).toBe(passes);
  });

  it.each([
    ['NewerBackupsPassedOver', stored('a'), { empty: 7, leaving: 0 }],
    ['NewerBackupsPassedOver', stored('a'), { empty: 0, leaving: 1 }],
    ['BackupIsEmpty', stored('a', { files: 0 }), undefined],
    ['BackupDatedInFuture', stored('a', { endTime: '2026-04-01T00:00:00Z' }), undefined],
  ])('is restored with the warning %s (case %#)', async (reason, snapshot, passedOver) => {
    const world = await RestoreWorld.start({});
    await world.answer(snapshot, { passedOver });
    expect([world.has('SnapshotAsExpected'), world.events().includes(reason), world.open('restore').length]).toEqual([
      `False/${reason}`,
      true,
      1,
    ]);
  });

  it("is not taken from an identity that is another policy's", async () => {
    const metadata = { name: 'elder', creationTimestamp: '2020-01-01T00:00:00Z' };
    const elder = policy({ identity: { username: 'app' } }, { metadata });
    const world = await RestoreWorld.start({}, [
      elder,
      backup('a', last, { metadata: { labels: { [`${GROUP}/config`]: 'elder' } } }),
    ]);
    expect([world.state, world.all('Job')]).toEqual(['Pending/IdentityCollision', []]);
  });
});

it('waits no longer than it should after a pass whose clock was a month ahead', async () => {
  const world = await RestoreWorld.start({ policy: { waitTimeout: '5m' } });
  await world.answer(undefined);
  const [[key, { asking }]] = Object.entries(world.status.pass.fills);
  const fills = { [key]: { asking: { notBefore: asking.notBefore + 30 * 86_400_000 } } };
  world.edit('Restore', 'back', { status: { waitStartedAt: '2026-04-01T00:00:00Z', pass: { fills } } });
  await world.pass();
  await world.answer(undefined);
  await world.after(300);
  await world.answer(undefined);
  expect(world.state).toBe(EMPTY);
});
