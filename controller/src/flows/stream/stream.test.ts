import { annotations } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { planRestores } from '../../kinds/restore/plan.ts';
import { planResolveJobs } from '../../kinds/restore/resolver.ts';
import { ALLOW_OVERWRITE } from '../../kinds/restore/target.ts';
import { RestoreWorld, stored } from '../../kinds/restore/testing/world.ts';
import { planSnapshots } from '../../kinds/snapshot/planner.ts';
import { ApiError } from '../../kube/api.ts';
import { object, policy, readyRepository, repositorySecret, workload } from '../../testing/objects.ts';
import { planRelays } from './relay.ts';

const SYSTEM = 'kopiur-system';
const stream = {
  fileName: 'dump',
  workloadExec: { podSelector: { matchLabels: { app: 'db' } }, command: ['pg_dump'] },
};
const database = (name = 'db-0') => workload(name, { labels: { app: 'db' } });
const RUNNING = { phase: 'Running', containerStatuses: [{ name: 'mover', state: { running: {} } }] };
const BACKUP = object('Snapshot', 'run', { policyRef: { name: 'app' } });
const RESTORE = object('Restore', 'back', { source: { fromPolicy: { name: 'app' } }, target: { streamExec: stream } });

function allow(world, value = 'true') {
  world.add({ kind: 'Namespace', metadata: { name: 'shop', annotations: { [annotations.streamExecMovers]: value } } });
}

function worldOf(objects, settings) {
  const world = new RestoreWorld([planSnapshots, planRestores, planResolveJobs, planRelays], settings);
  world.add(
    readyRepository(),
    repositorySecret(),
    policy({ sources: [{ stream }], copyMethod: 'Snapshot' }),
    ...objects,
  );
  allow(world);
  return world;
}

async function relayed(run) {
  const world = worldOf([database(), run]);
  await world.pass();
  if (run === RESTORE) await world.answer(stored('a'));
  expect(world.open('relay')).toEqual([]);
  const mover = world.startPod(run.metadata.name, RUNNING);
  await world.pass();
  return { world, mover, relay: world.open('relay')[0] };
}

const statusOf = (world) => world.get('Snapshot', 'run').status;

describe('the backup of a stream', () => {
  it('gives the token to a relay and the Secrets to a mover, and lets the relay go with the mover', async () => {
    const { world, mover, relay } = await relayed(BACKUP);
    expect(mover.spec.automountServiceAccountToken).toBe(false);
    expect(relay.spec).toMatchObject({ backoffLimit: 0, template: { spec: { automountServiceAccountToken: true } } });
    expect(JSON.stringify(relay)).not.toContain('secretKeyRef');
    expect(world.order(relay.metadata.name, SYSTEM)).toMatchObject({
      namespace: 'shop',
      mover: { pod: mover.metadata.name },
      workload: { pod: 'db-0', container: 'app' },
      timeoutSeconds: 3600,
    });
    expect(world.order('run').identity.sourcePath).toBe('/stream/dump');
    await world.finishJob('run', { ok: true, snapshot: stored('a', { files: 1 }) });
    await world.pass();
    expect(statusOf(world)).toMatchObject({ phase: 'Succeeded', stats: { filesNew: 1 } });
    expect(world.open('relay')).toEqual([]);
  });

  it('waits for the opt-in, and says how to give it', async () => {
    const world = worldOf([database(), BACKUP]);
    allow(world, 'false');
    await world.pass();
    await world.pass();
    expect(world.condition('Snapshot', 'run', 'MoverPermitted')).toBe('False/StreamExecNotPermitted');
    expect([statusOf(world).phase, world.all('Job'), world.events()]).toEqual([
      'Pending',
      [],
      ['StreamExecNotPermitted'],
    ]);
    allow(world);
    await world.pass();
    expect(world.condition('Snapshot', 'run', 'MoverPermitted')).toBe('True/Permitted');
  });

  it('names the chart value where the Namespace cannot be read', async () => {
    const world = worldOf([database(), BACKUP]);
    const get = world.api.get.bind(world.api);
    world.api.get = (address) =>
      address.kind === 'Namespace' ? Promise.reject(new ApiError(403, 'forbidden')) : get(address);
    await world.pass();
    expect(JSON.stringify(statusOf(world))).toContain('rbacNamespaceReadForStreamSources');
  });

  it.each([
    ['no pod in namespace shop matches', []],
    ['is running (db-0)', [{ ...database(), status: { phase: 'Pending' } }]],
    ['2 running pods match podSelector (db-0, db-1)', [database(), database('db-1')]],
  ])('picks no pod: %s', async (message, pods) => {
    const world = worldOf([...pods, BACKUP]);
    await world.pass();
    const failure = { kopiaErrorClass: 'StreamFailed', message: expect.stringContaining(message) };
    expect([statusOf(world), world.all('Job')]).toMatchObject([{ phase: 'Failed', failure }, []]);
  });

  it.each([
    ['stream attach', 'Failed'],
    ['stream exec', 'Running'],
  ])('is ended for a failed relay only if the mover cannot know: %s', async (op, phase) => {
    const { world, relay } = await relayed(BACKUP);
    const failure = { kopiaErrorClass: 'StreamFailed', message: 'forbidden', retryRecommended: false, op };
    await world.finishJob(relay.metadata.name, { ok: false, failure }, { namespace: SYSTEM });
    await world.pass();
    expect(statusOf(world).phase).toBe('Running');
    await world.after(31);
    expect(statusOf(world).phase).toBe(phase);
  });

  it("gives the dump to no pod that only bears the Job's labels", async () => {
    const world = worldOf([database(), BACKUP]);
    await world.pass();
    const { metadata, spec } = world.startPod('run', { phase: 'Pending' });
    const copy = { name: 'copy', namespace: 'shop', labels: metadata.labels };
    world.add({ kind: 'Pod', metadata: copy, spec, status: RUNNING });
    await world.pass();
    expect(world.open('relay')).toEqual([]);
  });

  it('stops its relay when it is deleted', async () => {
    const { world } = await relayed(BACKUP);
    world.remove('Snapshot', 'run');
    await world.pass();
    expect(world.open('relay')).toEqual([]);
  });
});

describe('the restore into a command', () => {
  it('makes no claim, and has one pod', async () => {
    const { world, relay } = await relayed(RESTORE);
    expect(world.order(relay.metadata.name, SYSTEM).direction).toBe('restore');
    expect([world.get('Job', 'back').spec.backoffLimit, world.all('PersistentVolumeClaim')]).toEqual([0, []]);
    await world.endRestores();
    expect(world.state).toBe('Completed/RestoreSucceeded');
  });

  it('does not load again when an exported copy is applied, until that is allowed', async () => {
    const exported = (await relayed(RESTORE)).world.get('Restore', 'back').metadata.annotations;
    const world = worldOf([
      database(),
      { ...RESTORE, metadata: { ...RESTORE.metadata, uid: 'second', annotations: exported } },
    ]);
    await world.pass();
    expect([world.state, world.said(), world.all('Job')]).toEqual([
      'Pending/AlreadyRestored',
      expect.stringContaining('The command did not run'),
      [],
    ]);
    const { uid } = world.get('Restore', 'back').metadata;
    world.edit('Restore', 'back', { metadata: { annotations: { [ALLOW_OVERWRITE]: uid } } });
    await world.pass();
    await world.answer(stored('a'));
    expect(world.open('restore')).toHaveLength(1);
  });

  it('does not repeat a load that the Rust operator began, whose Job is gone', async () => {
    const status = { phase: 'Restoring', timing: { startTime: '2026-01-01T00:00:00Z' } };
    const world = worldOf([database(), { ...RESTORE, status }]);
    await world.pass();
    expect([world.status.phase, world.said()]).toEqual(['Failed', expect.stringContaining('may be partial')]);
  });

  it('says that the command did not run if there is no snapshot', async () => {
    const world = worldOf([database(), RESTORE]);
    await world.pass();
    await world.answer(undefined);
    expect([world.state, world.said()]).toEqual([
      'Completed/NoSnapshotContinue',
      expect.stringContaining('did not run'),
    ]);
  });

  it.each([
    ['its Job is deleted', (world) => world.remove('Job', 'back')],
    [
      'its target is edited',
      (world) => world.edit('Restore', 'back', { spec: { target: { streamExec: null, pvcRef: { name: 'data' } } } }),
    ],
    ['its mover is killed', (world) => world.finishJob('back')],
    [
      'its pod is replaced',
      (world, { metadata }) => [world.remove('Pod', metadata.name), world.startPod('back', RUNNING)],
    ],
  ])('never starts its command again, if %s', async (_, act) => {
    const { world, mover } = await relayed(RESTORE);
    await act(world, mover);
    world.collectGarbage();
    await world.pass();
    expect([world.status.phase, world.said()]).toEqual(['Failed', expect.stringContaining('may be partial')]);
    expect([...world.open('restore'), ...world.open('relay')]).toEqual([]);
  });
});
