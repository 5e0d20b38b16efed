import { expect } from 'vitest';
import { s3Keys } from '../cluster/minio.ts';
import { scenario } from '../cluster/scenario.ts';
import { sharedRepository } from './shared-repository.ts';

const KINDS = ['Snapshot', 'Job', 'Pod', 'Secret', 'ConfigMap', 'PersistentVolumeClaim', 'ServiceAccount'];

scenario('lends credentials for a run, shows them nowhere, and leaves no more behind after many runs', async (s) => {
  const tenant = await s.otherNamespace('tenant');
  const repository = await sharedRepository(s, { allowedNamespaces: { list: [tenant.namespace] } });
  await tenant.claim('data', { file: 'one' });
  await tenant.policy('app', {
    repository,
    adoption: 'Ignore',
    retention: { keepLatest: 1 },
    credentialProjection: { enabled: true },
  });

  await tenant.object('Snapshot', 'run-1', { policyRef: { name: 'app' } });
  const unmet = { status: 'False', reason: 'MissingCredentialsSecret' };
  await tenant.untilCondition('Snapshot', 'run-1', 'CredentialsAvailable', unmet);
  expect([await tenant.list('Job'), await tenant.list('Secret')]).toEqual([[], []]);

  await s.patch('ClusterRepository', repository.name, { spec: { credentialProjection: { allowed: true } } });
  // The pod of a CronJob's pass soon goes, so its log is taken at once.
  const passesThat = (verb) =>
    s.until(`the log of the pass that was to ${verb} the copy`, async () => {
      const lines = await s.passLines();
      return lines.some((line) => line.includes(`${verb} Secret/${tenant.namespace}/`)) && lines;
    });
  const lending = await passesThat('create');
  await tenant.untilPhase('Snapshot', 'run-1', 'Succeeded');
  await tenant.untilCondition('Snapshot', 'run-1', 'CredentialsAvailable', { reason: 'Projected' });
  await tenant.until('the copy to go', async () => (await tenant.list('Secret')).length === 0);

  const seen = [
    lending,
    await passesThat('delete'),
    await s.get('ClusterRepository', repository.name),
    await s.in('default').list('Event'),
  ];
  for (const where of [s, tenant]) {
    for (const kind of ['Job', 'Pod', 'Snapshot', 'SnapshotPolicy', 'Event']) seen.push(await where.list(kind));
    // The change of spec connects and scans anew, and a pod has no log until it has started.
    const logs = await where.until('the logs of its pods', async () => {
      const pods = await where.list('Pod');
      return pods.length > 0 && Promise.all(pods.map(({ metadata }) => where.logs(metadata.name)));
    });
    seen.push(logs);
  }
  await s.pass();
  seen.push(await s.passLines());
  for (const value of [s.password, ...Object.values(s3Keys)]) {
    for (const form of [value, btoa(value)]) expect(JSON.stringify(seen)).not.toContain(form);
  }

  // Finished Jobs stay for their TTL. Without one, what is left after a run is left for good.
  await s.patch('ClusterRepository', repository.name, { spec: { moverDefaults: { ttlSecondsAfterFinished: 0 } } });
  const census = async (where) =>
    Object.fromEntries(await Promise.all(KINDS.map(async (kind) => [kind, (await where.list(kind)).length])));
  const [home, away] = [await census(s), await census(tenant)];
  for (const run of [2, 3, 4, 5]) await tenant.backup(`run-${run}`);
  await s.until('the leftovers to go', async () => {
    expect(await census(tenant)).toEqual({ ...away, Job: 0, Pod: 0 });
    expect(await census(s)).toEqual({ ...home, Job: 0, Pod: 0 });
    return true;
  });
  expect(await s.manifests()).toHaveLength(1);
});

scenario('an identity goes to the policy that can open the repository, and covers its selected claims', async (s) => {
  const stranger = await s.otherNamespace('stranger');
  await Promise.all([s.repository(), s.claim('data', { file: 'one' })]);
  const same = {
    repository: { name: 'main', namespace: s.namespace },
    identity: { username: 'app', hostname: s.namespace },
  };
  await stranger.policy('app', same);
  await s.until('the pass to find that the stranger has no password', async () => {
    return (await stranger.get('SnapshotPolicy', 'app')).status?.pass?.lockedOut;
  });
  await s.policy();
  await s.backup('first');
  await stranger.untilCondition('SnapshotPolicy', 'app', 'Stalled', { reason: 'IdentityCollision' });

  const sources = [{ pvcSelector: { labelSelector: {} }, sourcePathStrategy: 'PvcName' }];
  await expect(s.policy('all', { ...same, sources })).rejects.toThrow('[identity-collision]');
});
