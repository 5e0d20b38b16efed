import { describe, expect, it } from 'vitest';
import { running } from '../flows/recur/testing/runs.ts';
import { ApiError } from '../kube/api.ts';
import { noticesOf } from '../metrics/notices.ts';
import { timestamp } from '../pass/round.ts';
import { backup } from '../testing/history.ts';
import { object, policy, readyClusterRepository, readyRepository } from '../testing/objects.ts';
import { World } from '../testing/world.ts';
import { MAX_WAITING } from './outbox.ts';
import { planNotices } from './plan.ts';

const url = 'https://receiver.test/hush';
const EVERY = ['Success', 'Failure', 'Recovery', 'Overdue', 'Lost', 'Held'];
const condition = (type, status, reason, message = '') => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: '2026-03-02T10:00:00Z',
});
const planned = { status: { phase: 'Ready', conditions: [condition('Ready', 'True', 'Reconciled')] } };
const ofPolicy = { status: { conditions: planned.status.conditions } };
const refusal = (op) => ({
  ok: false,
  failure: { kopiaErrorClass: 'HookFailed', message: 'The receiver answered HTTP 503.', retryRecommended: false, op },
});

class Told extends World {
  constructor(...objects) {
    super([planNotices]);
    this.add(...objects);
  }

  /** A run that ends a minute from now. */
  ends(name, phase, { claim, app = 'app', message = 'The storage is down.', ...status } = {}) {
    this.advance(60);
    const spec = {
      policyRef: { name: app },
      ...(claim && { source: { sourceIndex: 0, target: { pvc: { name: claim, namespace: 'shop' } } } }),
    };
    const metadata = { labels: { 'kopiur.home-operations.com/config': app } };
    const other = { snapshot: undefined, conditions: [condition('Ready', 'False', 'RepositoryUnavailable', message)] };
    const own = { phase, ...(phase !== 'Succeeded' && other), ...status };
    this.add(backup(name, timestamp(this.now), { spec, metadata, status: own }));
  }

  /** Lets every Job deliver, and gives the notices. */
  async delivered() {
    const notices = [];
    for (await this.pass(); running(this).length > 0; await this.pass()) {
      for (const { metadata } of this.all('Job').filter((job) => running(this).includes(job.metadata.name))) {
        notices.push(...this.order(metadata.name, metadata.namespace).notices);
        await this.finishJob(metadata.name, { ok: true }, { namespace: metadata.namespace });
      }
    }
    expect(await this.plan()).toEqual([]);
    return notices;
  }

  async heard() {
    return (await this.delivered()).map(({ event }) => event);
  }

  says(status) {
    this.edit('SnapshotPolicy', 'app', { status });
  }
}

async function listening(receiver = {}, spec = {}) {
  const notify = [{ url, ...receiver }];
  const world = new Told(readyRepository({}, planned), policy({ notify, ...spec }, ofPolicy), backup('old'));
  expect(await world.heard()).toEqual([]);
  return world;
}

describe('a failure', () => {
  it('is told once however many runs fail, and its end once', async () => {
    const world = await listening();
    world.ends('a', 'Failed');
    expect(await world.delivered()).toMatchObject([
      { event: 'Failure', name: 'app', namespace: 'shop', snapshot: 'a', reason: 'RepositoryUnavailable' },
    ]);
    world.ends('b', 'Failed');
    expect(await world.heard()).toEqual([]);
    world.ends('c', 'Succeeded');
    expect(await world.delivered()).toMatchObject([{ event: 'Recovery', snapshot: 'c' }]);
    world.ends('d', 'Succeeded');
    expect(await world.heard()).toEqual([]);
  });

  it("does not end when the failed run is deleted, or with another volume's success", async () => {
    const world = await listening({ events: EVERY });
    world.ends('db-1', 'Succeeded', { claim: 'db' });
    expect(await world.heard()).toEqual(['Success']);
    world.ends('db-2', 'Failed', { claim: 'db' });
    expect(await world.heard()).toEqual(['Failure']);
    world.ends('files-1', 'Succeeded', { claim: 'files' });
    expect(await world.heard()).toEqual([]);
    world.api.edit(world.get('Snapshot', 'db-2'), { metadata: { finalizers: null } });
    world.remove('Snapshot', 'db-2');
    expect(await world.heard()).toEqual([]);
    world.ends('db-3', 'Succeeded', { claim: 'db' });
    expect(await world.heard()).toEqual(['Recovery', 'Success']);
  });

  it('includes a run that waits for a repository that is down, but not for one that is new', async () => {
    const world = await listening();
    world.edit('Repository', 'main', { status: { phase: 'Initializing' } });
    world.ends('a', 'Pending', { conditions: [condition('Ready', 'False', 'RepositoryNotReady')] });
    expect(await world.heard()).toEqual([]);
    world.edit('Repository', 'main', { status: { phase: 'Degraded' } });
    expect(await world.heard()).toEqual(['Failure']);
    world.edit('Repository', 'main', { status: { phase: 'Ready' } });
    expect(await world.heard()).toEqual([]);
  });

  it('includes a run that has waited for a person for two minutes', async () => {
    const world = await listening();
    world.ends('a', 'Pending', { conditions: [condition('Stalled', 'True', 'MissingCredentialsSecret')] });
    expect(await world.heard()).toEqual([]);
    world.advance(60);
    expect(await world.heard()).toEqual(['Failure']);
  });

  it('includes a verification, which only a pass ends', async () => {
    const world = await listening();
    const verified = (status, reason) => {
      world.says({ conditions: [condition('Verified', status, reason)] });
      return world.heard();
    };
    expect(await verified('False', 'VerificationFailed')).toEqual(['Failure']);
    expect(await verified('Unknown', 'MissingCredentialsSecret')).toEqual([]);
    expect(await verified('True', 'VerificationSucceeded')).toEqual(['Recovery']);
  });

  it('includes an app that is left frozen, or stopped on half a volume', async () => {
    const world = await listening();
    const spec = { source: { fromPolicy: { name: 'app' } }, target: { pvcRef: { name: 'data' } } };
    const status = { conditions: [condition('VolumeWhole', 'False', 'VolumeHalfWritten')] };
    const { metadata } = world.add(object('Restore', 'back', spec, { status }));
    world.edit('Snapshot', 'old', { metadata: { labels: { 'kopiur.home-operations.com/safety-for': metadata.uid } } });
    world.ends('a', 'Running', { conditions: [condition('Thawed', 'False', 'ThawBlocked')] });
    expect(await world.delivered()).toMatchObject([
      { event: 'Failure', reason: 'VolumeHalfWritten' },
      { event: 'Failure', reason: 'ThawBlocked' },
    ]);
  });

  it('includes half a volume whose safety backup has been deleted', async () => {
    const world = await listening();
    const status = { conditions: [condition('VolumeWhole', 'False', 'VolumeHalfWritten')] };
    for (const name of ['data', 'another']) {
      const target = { pvcRef: { name } };
      const spec = { source: { fromPolicy: { name: 'app' } }, target };
      world.add(object('Restore', name, spec, { status: { ...status, target } }));
      if (name === 'data') expect(await world.delivered()).toMatchObject([{ reason: 'VolumeHalfWritten' }]);
      else expect(await world.heard()).toEqual(['Recovery']);
      world.remove('Restore', name);
    }
  });

  it('is one line of bounded length, whatever the run said', async () => {
    const world = await listening();
    world.ends('a', 'Failed', { message: `one\r\ntwo \u001b[2J${'é'.repeat(3000)}` });
    const [{ message }] = await world.delivered();
    expect(message).toMatch(/^Backup a failed\. one two \\u001b\[2Jé+$/);
    expect(Buffer.byteLength(message)).toBeLessThanOrEqual(900);
  });
});

describe('a success', () => {
  it('waits for the other volumes of its slot, and is not told if one fails', async () => {
    const world = await listening({ events: ['Success'] });
    world.ends('db', 'Running', { claim: 'db' });
    world.ends('files', 'Succeeded', { claim: 'files' });
    expect(await world.heard()).toEqual([]);
    world.edit('Snapshot', 'db', { status: { phase: 'Failed' } });
    expect(await world.heard()).toEqual([]);
    world.ends('db-again', 'Succeeded', { claim: 'db' });
    expect(await world.heard()).toEqual(['Success']);
  });

  it('is not made of an adopted backup', async () => {
    const world = await listening({ events: ['Success'] });
    world.ends('found', 'Succeeded', { origin: 'adopted' });
    expect(await world.heard()).toEqual([]);
  });
});

it('tells of data that is lost or held, and not of what needs nobody', async () => {
  const world = await listening();
  const hold = (reason) => ({ reason, history: 'h', count: 1, sizeBytes: 1, message: 'Do this.' });
  world.says({ holds: ['BackupsLost', 'BackupCollapsed', 'HistoryDormant'].map(hold) });
  world.edit('Snapshot', 'old', { status: { conditions: [condition('DeletionHeld', 'True', 'MassDeletionBreaker')] } });
  expect((await world.delivered()).map(({ event, reason }) => `${event} ${reason}`)).toEqual([
    'Lost BackupsLost',
    'Held BackupCollapsed',
    'Held DeletionHeld',
  ]);
  world.says({ holds: [hold('BackupsLost')] });
  expect(await world.delivered()).toMatchObject([{ event: 'Recovery', reason: 'BackupCollapsed' }]);
});

describe('an overdue backup', () => {
  it('is told once its slot has brought none, also under a suspension', async () => {
    const world = await listening();
    const spec = { policyRef: { name: 'app' }, schedule: { cron: '0 12 * * *', suspend: true } };
    world.add(object('SnapshotSchedule', 'daily', spec, { status: { nextSchedule: { at: '2026-03-02T12:00:00Z' } } }));
    world.advance(2.5 * 3600);
    expect(await world.heard()).toEqual([]);
    world.advance(3600);
    expect(await world.delivered()).toMatchObject([
      { event: 'Overdue', message: expect.stringContaining('suspended') },
    ]);
    world.advance(72 * 3600);
    expect(await world.heard()).toEqual([]);
    world.ends('a', 'Succeeded');
    expect(await world.heard()).toEqual(['Recovery']);
  });

  it('adds nothing to a failure that was told, and goes by overdueAfter', async () => {
    const world = await listening({ overdueAfter: '48h' });
    world.advance(15 * 3600);
    expect(await world.heard()).toEqual(['Overdue']);
    world.ends('a', 'Succeeded');
    expect(await world.heard()).toEqual(['Recovery']);
    world.ends('b', 'Failed');
    expect(await world.heard()).toEqual(['Failure']);
    world.advance(100 * 3600);
    expect(await world.heard()).toEqual([]);
  });
});

describe('a receiver that is down', () => {
  it('gets what it has not taken later, in order, and the policy says so meanwhile', async () => {
    const world = await listening({ events: EVERY });
    world.ends('a', 'Failed');
    await world.pass();
    const [name] = running(world);
    await world.finishJob(name, refusal());
    await world.pass();
    expect([running(world), await world.plan()]).toEqual([[], []]);
    const app = world.get('SnapshotPolicy', 'app');
    expect(noticesOf([app], world.now)).toMatchObject([{ reason: 'NoticeUndelivered', level: 'warn' }]);
    expect(JSON.stringify([app.status, world.all('Event'), world.logLines])).not.toContain('hush');

    world.ends('b', 'Succeeded');
    await world.pass();
    await world.finishJob(name, refusal(`notice ${world.order(name).notices[1].id}`));
    await world.pass();
    world.ends('c', 'Succeeded');
    expect(await world.delivered()).toMatchObject([
      { event: 'Recovery', snapshot: 'b' },
      { event: 'Success', snapshot: 'c' },
    ]);
    expect(world.condition('SnapshotPolicy', 'app', 'Notified')).toBeUndefined();
  });

  it('holds up no other, and leaves nothing behind when it is removed', async () => {
    const world = await listening({}, { notify: [{ url }, { url, format: 'slack' }] });
    world.ends('a', 'Failed');
    await world.pass();
    expect(running(world)).toHaveLength(2);
    world.edit('SnapshotPolicy', 'app', { spec: { notify: null } });
    await world.pass();
    expect([world.all('Job'), world.get('SnapshotPolicy', 'app').status.pass]).toEqual([[], undefined]);
  });

  it('is spaced out and shown if its Job is refused', async () => {
    const world = await listening();
    world.api.create = async () => Promise.reject(new ApiError(403, 'exceeded quota'));
    for (const name of 'abc') {
      world.ends(name, 'Failed');
      expect((await world.pass({ faults: true })).faults).toHaveLength(1);
      expect(await world.plan()).toEqual([]);
    }
    expect(world.condition('SnapshotPolicy', 'app', 'Notified')).toBe('False/NoticeUndelivered');
    expect(world.condition('SnapshotPolicy', 'app', 'Reconciled')).toBeUndefined();
  });
});

it('does not send again if the pod of a Job that completed has vanished', async () => {
  const world = await listening();
  world.ends('a', 'Failed');
  await world.pass();
  await world.finishJob(running(world)[0], undefined, { complete: true });
  expect(await world.heard()).toEqual([]);
});

it('skips a receiver that breaks a rule, and says why', async () => {
  const world = await listening({}, { notify: [{ url: 'file:///hush' }, { url }] });
  world.ends('a', 'Failed');
  expect(await world.heard()).toEqual(['Failure']);
  expect(world.condition('SnapshotPolicy', 'app', 'Notified')).toBe('False/InvalidSpec');
});

it("sends from the policy's namespace, with no token, credentials or privileges, and never reads the Secret", async () => {
  const mover = { securityContext: { runAsUser: 0 }, resources: { limits: { memory: '99Mi' } } };
  const world = await listening({ url: undefined, urlSecretRef: { name: 'pager' } }, { mover });
  world.ends('a', 'Failed');
  await world.pass();
  const [{ metadata, spec }] = world.all('Job');
  const { automountServiceAccountToken, serviceAccountName, containers } = spec.template.spec;
  expect([metadata.namespace, automountServiceAccountToken, serviceAccountName]).toEqual(['shop', false, undefined]);
  expect(containers[0].env.flatMap(({ valueFrom }) => valueFrom?.secretKeyRef ?? [])).toEqual([
    { name: 'pager', key: 'url', optional: true },
  ]);
  expect(containers[0]).toMatchObject({ securityContext: { runAsNonRoot: true }, resources: mover.resources });
  expect(JSON.stringify(world.api.requests)).not.toContain('Secret');
});

describe("a repository's receiver", () => {
  const repository = { kind: 'ClusterRepository', name: 'central' };
  const central = (receiver, list = ['shop']) =>
    readyClusterRepository({ notify: [{ url, ...receiver }], allowedNamespaces: { list } }, planned);
  const app = (name) => policy({ repository }, { metadata: { name } });

  it('hears of every policy from its own namespace, with a bound on what waits', async () => {
    const names = Array.from({ length: MAX_WAITING + 5 }, (_, index) => `app${index}`);
    const world = new Told(central(), ...names.map(app));
    for (const name of names) world.ends(name, 'Failed', { app: name });
    await world.pass();
    expect(world.all('Job')).toMatchObject([{ metadata: { namespace: 'kopiur-system' } }]);
    const [{ waiting }] = Object.values(world.get('ClusterRepository', 'central').status.pass.notify);
    expect(waiting).toHaveLength(MAX_WAITING);
    expect((await world.delivered()).map(({ name }) => name).sort()).toEqual(names.sort());
  });

  it('hears nothing from a namespace that may not use it', async () => {
    const world = new Told(central({}, ['other']), app('app'));
    world.ends('a', 'Failed');
    expect(await world.heard()).toEqual([]);
  });

  it('is not pinged with good news while another app is in trouble', async () => {
    const world = new Told(central({ format: 'healthchecks' }), app('one'), app('two'));
    await world.pass();
    world.ends('a', 'Failed', { app: 'one' });
    world.ends('b', 'Succeeded', { app: 'two' });
    expect(await world.heard()).toEqual(['Failure']);
    world.ends('c', 'Succeeded', { app: 'one' });
    expect(await world.heard()).toEqual(['Recovery', 'Success']);
  });
});
