import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { ORDER_ENV } from '@kopiur/shared/mover/protocol';
import { expect } from 'vitest';
import { IMAGE } from '../cluster/images.ts';
import { clusterPath } from '../cluster/layout.ts';
import { extendedScenario, isTrue, NODE_ADDRESS, S3_ENDPOINT } from '../cluster/scenario.ts';
import { chartPath, helm } from '../webhook/chart.ts';
import { importPreviousRelease } from './previous-release.ts';
import { versionsOf } from './versions.ts';

/** The bucket behind a gate. While that is shut, a mover that connects waits. */
async function gatedStorage(s) {
  const [host, port] = S3_ENDPOINT.split(':');
  const gate = { shut: false, waiting: [] };
  const forward = (socket) => pipeline(socket, connect(Number(port), host), socket, () => {});
  const server = createServer((socket) => (gate.shut ? gate.waiting.push(socket) : forward(socket)));
  await once(server.listen(0, NODE_ADDRESS), 'listening');
  s.cleanup(() => void server.close());
  const open = () => {
    gate.shut = false;
    gate.waiting.splice(0).forEach(forward);
  };
  return Object.assign(gate, { open, endpoint: `${NODE_ADDRESS}:${server.address().port}` });
}

extendedScenario(
  'an upgrade from the first release, with Jobs in flight, erases nothing that it would have kept',
  async (s) => {
    const tag = await importPreviousRelease();
    await s.withoutPasses(() => s.upgrade({ 'image.tag': tag }));
    const storage = await gatedStorage(s);
    await Promise.all([
      s.repository('main', s.repositorySpec(storage)),
      s.claim('data', { 'a.txt': 'one' }),
      s.claim('logs', { 'b.txt': 'two' }),
      s.policy(),
    ]);
    // That release counts this one apart from the later backups of the same claim, since its spec names no source.
    const early = await s.backup('early');
    const claims = ['data', 'logs'];
    const sources = claims.map((name) => ({ pvc: { name } }));
    const of = (name) => ({
      policyRef: { name: 'app' },
      source: { sourceIndex: claims.indexOf(name), target: { pvc: { namespace: s.namespace, name } } },
    });
    await s.policy('app', { sources });
    const [, retained] = await Promise.all([
      s.backup('outranked', of('data')),
      s.backup('retained', { ...of('logs'), deletionPolicy: 'Retain' }),
    ]);
    const newest = await s.backup('newest', of('data'));

    storage.shut = true;
    await s.policy('app', { sources, retention: { keepLatest: 1 } });
    await s.object('Snapshot', 'during', of('logs'));
    const target = { pvc: { name: 'copy', capacity: '1Gi' } };
    await s.object('Restore', 'back', { source: { snapshotRef: { name: 'early' } }, target });
    const movers = async () =>
      (await s.list('Pod', { fieldSelector: 'status.phase=Running' })).map(({ metadata, spec }) => {
        const { op, version } = JSON.parse(spec.containers[0].env.find(({ name }) => name === ORDER_ENV).value);
        return `${op} v${version} ${metadata.uid}`;
      });
    const inFlight = await s.until('a backup, a prune and a restore to be under way', async () => {
      const running = (await movers()).sort();
      expect(running.map((each) => each.slice(0, each.lastIndexOf(' ')))).toEqual([
        'backup v1',
        'delete v1',
        'restore v1',
      ]);
      return running;
    });

    await s.withoutPasses(() => s.upgrade({}));
    await s.pass();
    expect(await movers()).toEqual(expect.arrayContaining(inFlight));
    storage.open();
    const during = await s.untilPhase('Snapshot', 'during', 'Succeeded');
    await s.untilPhase('Restore', 'back', 'Completed');
    expect(await s.files('copy')).toEqual({ 'a.txt': 'one' });
    await Promise.all([s.untilGone('Snapshot', 'outranked'), s.untilGone('Snapshot', 'retained')]);
    const startOf = ({ status }) => status.timing.startTime;
    const inKopia = async () =>
      Object.fromEntries((await s.manifests()).map(({ startTime, pins }) => [startTime, pins]));
    const logs = { [startOf(retained)]: ['kopiur-keep'], [startOf(during)]: undefined };
    expect(await inKopia()).toStrictEqual({ ...logs, [startOf(early)]: undefined, [startOf(newest)]: undefined });

    // With a backup of this release, the claim's two parts are one history.
    const after = await s.backup('after', of('data'));
    await Promise.all([s.untilGone('Snapshot', 'early'), s.untilGone('Snapshot', 'newest')]);
    expect(await inKopia()).toStrictEqual({ ...logs, [startOf(after)]: undefined });
  },
);

/** A second release, which manages only the scenario's namespace. Its ticks are off: `pass` starts one. */
function namespacedRelease(s) {
  const values = { installScope: 'namespaced', image: IMAGE, pass: { suspend: true, warmSeconds: 0 } };
  const kubeconfig = clusterPath('kubeconfig');
  const labelSelector = 'app.kubernetes.io/component=controller';
  const ended = (job) => isTrue(job, 'Complete') || isTrue(job, 'Failed');
  const atRest = () => s.wait('passes to end', async () => (await s.list('Job', { labelSelector })).every(ended));
  let passes = 0;

  async function pass() {
    await atRest();
    const name = `by-hand-${++passes}`;
    await s.kubectl(['create', 'job', name, '--from=cronjob/kopiur-controller']);
    await atRest();
    const [pod] = await s.list('Pod', { labelSelector: `job-name=${name}` });
    return s.logs(pod.metadata.name);
  }

  return {
    pass,
    install: () => helm(['install', 'kopiur', chartPath, '-n', s.namespace, '--wait'], values, kubeconfig),
    uninstall: () => helm(['uninstall', 'kopiur', '-n', s.namespace, '--ignore-not-found'], undefined, kubeconfig),
    untilPhase: (kind, name, phase) =>
      s.wait(`${kind} ${name} to be ${phase}`, async () => {
        await atRest();
        const object = await s.get(kind, name);
        if (object.status?.phase === phase) return object;
        throw new Error(await pass());
      }),
  };
}

extendedScenario('a namespaced install backs up, rests, survives helm uninstall, and restores', (s) =>
  s.withoutPasses(async () => {
    const release = namespacedRelease(s);
    s.cleanup(release.uninstall);
    await Promise.all([s.repository('main', {}, { wait: false }), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
    await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
    await release.install();
    const { status } = await release.untilPhase('Snapshot', 'first', 'Succeeded');

    // Its webhook finds what it needs with no right beyond the namespace.
    const { spec } = await s.get('SnapshotPolicy', 'app');
    const another = { kind: 'SnapshotPolicy', metadata: { name: 'another' }, spec };
    await s.wait('its webhook to admit a policy', () => s.create(another, { dryRun: 'All' }));
    const [webhook] = await s.list('Pod', { labelSelector: 'app.kubernetes.io/component=webhook' });
    expect(await s.logs(webhook.metadata.name)).not.toContain('lookup failed');

    const kept = () => versionsOf(s, [...KOPIUR_KINDS, 'PersistentVolumeClaim']);
    const written = async () => ({ ...(await kept()), ...(await versionsOf(s, ['Secret', 'ConfigMap', 'Lease'])) });
    const before = await s.wait('a pass with nothing to do', async () => {
      const versions = await written();
      expect(await release.pass()).toMatch(/pass finished rounds=1 .*writes=0 faults=0/);
      return versions;
    });
    const changed = Object.entries(await written()).filter(([name, version]) => before[name] !== version);
    expect(changed.map(([name]) => name)).toEqual(['Lease/kopiur-controller']);

    const claims = await versionsOf(s, ['PersistentVolumeClaim']);
    const objects = Object.keys(await kept());
    await release.uninstall();
    expect(await s.get('CronJob', 'kopiur-controller')).toBeUndefined();
    expect(Object.keys(await kept())).toEqual(objects);
    expect(await versionsOf(s, ['PersistentVolumeClaim'])).toEqual(claims);
    expect((await s.get('Snapshot', 'first')).metadata.finalizers).toBeUndefined();
    expect((await s.manifests()).map(({ id }) => id)).toEqual([status.snapshot.kopiaSnapshotID]);

    const target = { pvc: { name: 'copy', capacity: '1Gi' } };
    await s.wait('the registration to go', () =>
      s.object('Restore', 'back', { source: { snapshotRef: { name: 'first' } }, target }),
    );
    await release.install();
    await release.untilPhase('Restore', 'back', 'Completed');
    expect(await s.files('copy')).toEqual({ 'a.txt': 'one' });
  }),
);
