import { labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { failed, finishRun, HOUR, running } from '../../../flows/recur/testing/runs.ts';
import { IDENTITY, backup as succeeded } from '../../../testing/history.ts';
import { boundClaim, policy, readyRepository, repositorySecret } from '../../../testing/objects.ts';
import { World } from '../../../testing/world.ts';
import { planPolicies } from '../plan.ts';

const quick = { schedule: { cron: '0 * * * *' } };
const deep = { schedule: { cron: '5 12 * * *' } };
const passed = (files = 3) => ({ ok: true, verified: [{ path: '/pvc/data', id: 'abc', files, bytes: 100 }] });

function backup(name, { repository = 'main', status, ...identity } = {}) {
  const snapshot = { kopiaSnapshotID: name, identity: { ...IDENTITY, ...identity } };
  return succeeded(name, undefined, {
    status: { snapshot, resolved: { repository: { name: repository } }, ...status },
  });
}

function discovered(world, name, identity) {
  const row = backup(name, { ...identity, status: { phase: 'Discovered', origin: 'discovered' } });
  row.metadata.labels = { [labels.repositoryUid]: world.get('Repository', 'main').metadata.uid };
  return row;
}

function worldWith(verification, spec = {}, objects = [backup('first')], rest = {}) {
  const world = new World([planPolicies]);
  world.add(
    readyRepository(),
    repositorySecret(),
    policy({ verification, adoption: 'Ignore', ...spec }, rest),
    ...objects,
  );
  return world;
}

const statusOf = (world) => world.get('SnapshotPolicy', 'app').status;
const verified = (world) => world.condition('SnapshotPolicy', 'app', 'Verified');

it("verifies the policy's own identity, read-only, with its tuning and its explicit mover", async () => {
  const mover = {
    securityContext: { runAsUser: 2000 },
    inheritSecurityContextFrom: { pvcConsumer: {} },
    cache: { mode: 'Persistent' },
  };
  const world = worldWith({ quick: { ...quick, maxErrors: 4 }, verifyFilesPercent: 10 }, { mover });
  const { name, order, job } = await finishRun(world, passed());
  expect(name).toMatch(/^app-vfy-q-\d{10}$/);
  expect(order).toMatchObject({
    repository: { readOnly: true },
    username: 'app',
    hostname: 'shop',
    sources: [{ path: '/pvc/data', required: true }],
    check: { tier: 'quick', filesPercent: 10, maxErrors: 4 },
  });
  expect(job.spec.template.spec.containers[0].securityContext.runAsUser).toBe(2000);
  expect(job.spec.template.spec.volumes.filter((volume) => volume.persistentVolumeClaim)).toEqual([]);
  expect([statusOf(world).lastVerified, verified(world)]).toEqual([
    '2026-03-02T10:00:00Z',
    'True/VerificationSucceeded',
  ]);
  expect(await world.plan()).toEqual([]);
});

describe('backups that are lost', () => {
  const lost = (name, identity) =>
    backup(name, {
      ...identity,
      status: {
        conditions: [
          { type: 'Lost', status: 'True', reason: 'Gone', message: '', lastTransitionTime: '2026-03-02T10:00:00Z' },
        ],
      },
    });

  it('end Verified at once, until a run has passed over those that are left', async () => {
    const world = worldWith({ quick });
    await finishRun(world, passed());
    world.add(lost('gone', { sourcePath: '/pvc/old' }));
    await world.pass();
    expect([statusOf(world).lastVerified, verified(world)]).toEqual([undefined, 'False/BackupsLost']);
    const { order } = await finishRun(world, passed());
    expect(order.sources).toEqual([{ path: '/pvc/data', required: true }]);
    expect(statusOf(world).conditions).toContainEqual(
      expect.objectContaining({ type: 'Verified', status: 'True', message: expect.stringContaining('1 lost') }),
    );
    expect(await world.plan()).toEqual([]);
  });

  it('leave nothing to verify if they are all there was', async () => {
    const status = { lastVerified: '2026-03-02T10:00:00Z', lastSuccessfulSnapshot: '2026-03-01T00:00:00Z' };
    const world = worldWith({ quick }, {}, [lost('gone')], { status });
    await world.pass();
    expect([running(world), verified(world)]).toEqual([[], 'False/BackupsLost']);
  });
});

it('goes on verifying after a run under a clock that was 30 days ahead', async () => {
  const world = worldWith({ quick });
  world.advance(720 * HOUR);
  await finishRun(world, passed());
  world.advance(-719 * HOUR);
  await world.pass();
  expect(running(world)).toHaveLength(1);
  await finishRun(world, passed());
  expect(statusOf(world).lastVerified).toBe('2026-03-02T11:00:00Z');
  expect(await world.plan()).toEqual([]);
});

it('does not verify again and again when the clock that ended its Job is ahead', async () => {
  const world = worldWith({ quick });
  await world.pass();
  world.advance(720 * HOUR);
  await world.finishJob(running(world)[0], passed());
  world.advance(-720 * HOUR);
  await world.pass();
  await world.pass();
  expect([statusOf(world).lastVerified, running(world)]).toEqual(['2026-03-02T10:00:00Z', []]);
});

it('leaves an identity alone that another policy owns', async () => {
  const world = worldWith(undefined);
  const rival = policy({ verification: { quick }, identity: { username: 'app' }, adoption: 'Ignore' });
  world.add({ ...rival, metadata: { ...rival.metadata, name: 'rival' } }, discovered(world, 'found', {}));
  await world.pass();
  expect([running(world), world.condition('SnapshotPolicy', 'rival', 'Verified')]).toEqual([
    [],
    'Unknown/IdentityCollision',
  ]);
});

it('waits for something of its own to verify', async () => {
  const world = worldWith({ quick }, {}, []);
  world.add(
    discovered(world, 'theirs', { username: 'other' }),
    discovered(world, 'elsewhere', { sourcePath: '/pvc/other' }),
  );
  await world.pass();
  expect([running(world), verified(world)]).toEqual([[], undefined]);
  world.add(discovered(world, 'ours', {}));
  await world.pass();
  expect(running(world)).toHaveLength(1);
});

it.each([
  ['the policy is suspended', { suspend: true }, readyRepository()],
  ['the repository is not Ready', {}, readyRepository({}, { status: { phase: 'Degraded' } })],
])('does not run while %s', async (_, spec, repository) => {
  const world = worldWith({ quick }, spec, [backup('first'), repository]);
  await world.pass();
  expect(running(world)).toEqual([]);
});

it('says why it cannot run', async () => {
  const world = worldWith({ quick });
  world.remove('Secret', 'keys');
  await world.pass();
  expect(verified(world)).toBe('Unknown/MissingCredentialsSecret');
});

it('covers each claim of a selector, and a claim that is gone but has backups', async () => {
  const objects = [
    boundClaim('a'),
    boundClaim('new'),
    backup('a', { sourcePath: '/pvc/a' }),
    backup('old', { sourcePath: '/pvc/old' }),
  ];
  const world = worldWith({ quick }, { sources: [{ pvcSelector: { labelSelector: {} } }] }, objects);
  expect((await finishRun(world, passed())).order.sources).toEqual([
    { path: '/pvc/a', required: true },
    { path: '/pvc/new', required: false },
    { path: '/pvc/old', required: true },
  ]);
});

describe('the two tiers', () => {
  it('let deep win, with a scratch volume, and stand in for quick', async () => {
    const world = worldWith({ quick, deep: { ...deep, capacity: '5Gi' } });
    const { order, job } = await finishRun(world, passed());
    const { volumes, containers } = job.spec.template.spec;
    const mount = containers[0].volumeMounts.find(({ mountPath }) => mountPath === order.check.scratchPath);
    expect(mount.readOnly).toBeUndefined();
    expect(
      volumes.find(({ name }) => name === mount.name).ephemeral.volumeClaimTemplate.spec.resources.requests,
    ).toEqual({ storage: '5Gi' });
    expect(running(world)).toEqual([]);
  });

  it('keep a deep slot that passes during a quick run', async () => {
    const world = worldWith({ quick, deep }, {}, [backup('first')], {
      status: { lastVerified: '2026-03-02T09:30:00Z' },
    });
    await world.pass();
    world.advance(2.5 * HOUR);
    expect((await finishRun(world, passed())).order.check.tier).toBe('quick');
    expect((await finishRun(world, passed())).order.check.tier).toBe('deep');
  });

  it('do not let a deep success hide damage that quick found', async () => {
    const world = worldWith({ quick, deep }, {}, [backup('first')], {
      status: { lastVerified: '2026-03-02T09:30:00Z' },
    });
    await finishRun(world, failed('A pack is missing.'));
    expect([statusOf(world).lastVerified, verified(world)]).toEqual([
      '2026-03-02T09:30:00Z',
      'False/VerificationFailed',
    ]);
    world.advance(2.5 * HOUR);
    expect((await finishRun(world, passed())).order.check.tier).toBe('deep');
    expect(verified(world)).toBe('False/VerificationFailed');
    expect((await finishRun(world, passed())).order.check.tier).toBe('quick');
    expect(verified(world)).toBe('True/VerificationSucceeded');
  });

  it('warn of a scratch class that has no capacity', async () => {
    const world = worldWith({ deep: { ...deep, storageClassName: 'fast' } });
    await world.pass();
    expect(world.condition('SnapshotPolicy', 'app', 'ScratchStorageClassIgnored')).toBe('True/StorageClassIgnored');
    expect(world.events()).toEqual(['StorageClassIgnored']);
  });
});

it.each([
  [{ quick }, 'stats.files > 0 && stats.bytes == 100 && snapshot.id == "abc"', 3, 'True'],
  [{ quick }, 'stats.files > 0', 0, 'False'],
  [{ quick }, 'restored.files > 0', 3, 'False'],
  [{ deep }, 'restored.files == 3 && restored.checksumMatches', 3, 'True'],
])('judges %j by %s with %i files as %s', async (tier, successExpr, files, holds) => {
  const world = worldWith({ ...tier, successExpr });
  await finishRun(world, passed(files));
  expect(verified(world)).toMatch(new RegExp(`^${holds}/`));
  expect(statusOf(world).lastVerified !== undefined).toBe(holds === 'True');
  expect(running(world)).toEqual([]);
});

it('verifies several repositories side by side, and shows the oldest time', async () => {
  const objects = [
    readyRepository({}, { metadata: { name: 'far' } }),
    backup('near'),
    backup('far', { repository: 'far' }),
  ];
  const world = worldWith({ quick }, { repositories: [{ name: 'main' }, { name: 'far' }] }, objects);
  await world.pass();
  const [one, other] = running(world);
  expect([one, other]).toEqual([0, 1].map(() => expect.stringMatching(/^app-vfy-q-[0-9a-f]{6}-\d{10}$/)));
  await world.finishJob(one, passed());
  await world.pass();
  expect(statusOf(world).lastVerified).toBeUndefined();
  world.advance(60);
  await finishRun(world, passed());
  expect(statusOf(world)).toMatchObject({
    lastVerified: '2026-03-02T10:00:00Z',
    verificationStamps: {
      'Repository/shop/main': '2026-03-02T10:00:00Z',
      'Repository/shop/far': '2026-03-02T10:01:00Z',
    },
  });
});

it('leaves nothing behind when it is turned off in the middle of a run', async () => {
  const world = worldWith({ quick });
  await world.pass();
  world.edit('SnapshotPolicy', 'app', { spec: { verification: null } });
  await world.pass();
  expect([world.all('Job'), statusOf(world).pass ?? {}]).toEqual([[], {}]);
});

it('does not take an old quick run for a deep one when it is turned on again', async () => {
  const world = worldWith({ quick });
  await finishRun(world, passed());
  world.edit('SnapshotPolicy', 'app', { spec: { verification: null } });
  await world.pass();
  world.edit('SnapshotPolicy', 'app', { spec: { verification: { deep } } });
  expect((await finishRun(world, passed())).order.check.tier).toBe('deep');
});
