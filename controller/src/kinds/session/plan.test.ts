import { annotations, labels } from '@kopiur/shared/names';
import { expect, it } from 'vitest';
import { openOnTrust } from '../../jobs/gate/access.ts';
import { mergeMover } from '../../jobs/pod/mover.ts';
import { object, policy, readyClusterRepository, repositorySecret, secret } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { planSessions } from './plan.ts';

async function asked({ repository = {}, enabled = true, credentialProjection = true } = {}) {
  const world = new World([planSessions], { features: { credentialProjection } });
  const metadata = {
    labels: { [labels.sessionCreds]: 'projected' },
    annotations: { [annotations.sessionRepository]: 'central' },
  };
  world.add(
    readyClusterRepository({ credentialProjection: { allowed: true }, ...repository }),
    repositorySecret('kopiur-system'),
    policy({ repository: { kind: 'ClusterRepository', name: 'central' }, credentialProjection: { enabled } }),
    object('Job', 'browse', { template: { spec: {} } }, { metadata }),
  );
  await world.pass();
  return world;
}

it('lends a session the Secrets until its pod runs', async () => {
  const world = await asked();
  expect(world.get('Secret', 'browse-creds-0')).toMatchObject({
    metadata: { ownerReferences: [{ kind: 'Job', name: 'browse' }] },
    data: repositorySecret().data,
  });
  world.startPod('browse', { phase: 'Running' });
  await world.pass();
  expect(world.get('Secret', 'browse-creds-0')).toBeUndefined();
  expect(await world.plan()).toEqual([]);
});

it.each([
  ['no policy there has them projected', { enabled: false }, 'No SnapshotPolicy in namespace shop'],
  ['the namespace is not admitted', { repository: { allowedNamespaces: { list: ['other'] } } }, 'does not admit'],
  ['the repository does not allow it', { repository: { credentialProjection: { allowed: false } } }, ''],
  ['the chart does not allow it', { credentialProjection: false }, ''],
])('lends nothing if %s', async (_, setting, why) => {
  const world = await asked(setting);
  expect(world.all('Secret').map(({ metadata }) => metadata.namespace)).toEqual(['kopiur-system']);
  expect(world.get('Job', 'browse').metadata.annotations[annotations.sessionCredsRefused] ?? '').toContain(why);
});

it.each([
  [undefined, ['browse-creds-0']],
  [{ name: 'bucket' }, ['browse-creds-0', 'browse-creds-1']],
  [{ name: 'bucket', namespace: 'shop' }, ['browse-creds-0', 'bucket']],
])("with the backend's keys in %j, a session's pod names the very Secrets that it gets", async (secretRef, names) => {
  const repository = { backend: { s3: { bucket: 'vault', auth: secretRef && { secretRef } } } };
  const world = await asked({ repository });
  const keys = { AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'key' };
  world.add(secret('bucket', keys, 'kopiur-system'), secret('bucket', keys));
  world.edit('Job', 'browse', { metadata: { annotations: { [annotations.sessionCredsRefused]: null } } });
  await world.pass();
  const opening = { repository: world.get('ClusterRepository', 'central'), mover: mergeMover({}) };
  const { env } = await openOnTrust(world, opening, { namespace: 'shop', prefix: 'browse' });
  expect([...new Set(env.map(({ valueFrom }) => valueFrom.secretKeyRef.name))]).toEqual(names);
  expect(env.find(({ name }) => name.endsWith('PASSWORD_PREVIOUS')).valueFrom.secretKeyRef.name).toBe(names[0]);
  expect(names.filter((name) => !world.get('Secret', name))).toEqual([]);
});
