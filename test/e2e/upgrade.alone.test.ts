import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { expect } from 'vitest';
import { IMAGE } from '../cluster/images.ts';
import { clusterPath } from '../cluster/layout.ts';
import { isTrue, NODE_ADDRESS, S3_ENDPOINT, scenario } from '../cluster/scenario.ts';
import { chartPath, helm } from '../webhook/chart.ts';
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

scenario('a helm upgrade during a backup loses nothing', async (s) => {
  const storage = await gatedStorage(s);
  await Promise.all([s.repository('main', s.repositorySpec(storage)), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
  storage.shut = true;
  await s.object('Snapshot', 'during', { policyRef: { name: 'app' } });
  await s.untilPhase('Snapshot', 'during', 'Running');
  await s.wait('the mover to connect', () => storage.waiting.length > 0);
  const movers = async () => (await s.list('Pod', { labelSelector: 'job-name=during' })).map((pod) => pod.metadata.uid);
  const before = await movers();

  // It changes the pods of the pass and of the webhook, and those of movers to come.
  await s.upgrade({ 'logging.level': 'debug' });
  await s.pass();
  expect((await s.get('Snapshot', 'during')).status.phase).toBe('Running');
  expect([before.length, await movers()]).toEqual([1, before]);

  storage.open();
  const { status } = await s.untilPhase('Snapshot', 'during', 'Succeeded');
  expect((await s.manifests()).map(({ id }) => id)).toEqual([status.snapshot.kopiaSnapshotID]);
});

/** A second release, which manages only the scenario's namespace. Its ticks are off: `pass` starts one. */
function namespacedRelease(s) {
  const values = { installScope: 'namespaced', image: IMAGE, pass: { suspend: true } };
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

scenario('a namespaced install backs up, rests, survives helm uninstall, and restores', (s) =>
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

    const objects = await kept();
    await release.uninstall();
    expect(await s.get('CronJob', 'kopiur-controller')).toBeUndefined();
    expect(await kept()).toEqual(objects);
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
