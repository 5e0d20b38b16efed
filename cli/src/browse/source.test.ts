import { GROUP } from '@kopiur/shared/resources';
import { expect, it } from 'vitest';
import { ApiError } from '../../../controller/src/kube/api.ts';
import { object, policy, readyClusterRepository, readyRepository } from '../../../controller/src/testing/objects.ts';
import { World } from '../../../controller/src/testing/world.ts';
import { answer } from '../../../mover/src/ops/resolve.ts';
import { idOf, manifest, timeOf } from '../../../mover/src/testing/manifests.ts';
import { reach } from './origin.ts';
import { chooseBackup, sourceOf } from './source.ts';

const identity = { username: 'app', hostname: 'shop', sourcePath: '/pvc/data' };
const manifests = [1, 2, 3, 4].map((number) => manifest(number, { identity, summ: { files: number < 4 ? 1 : 0 } }));
const read = async ({ question }, output) => {
  const history = manifests.toReversed().map(({ snapshot }) => ({ snapshot, root: 'k1' }));
  output.write(JSON.stringify(question ? answer(manifests, question) : history));
};

function clusterWith(...objects) {
  const world = new World([], { features: { credentialProjection: true } });
  world.add(readyRepository(), readyClusterRepository({ credentialProjection: { allowed: true } }), ...objects);
  return { api: world.api, namespace: 'shop', world };
}

function snapshot(name, number, spec = {}, status = {}) {
  const stored = { snapshot: { kopiaSnapshotID: idOf(number), identity }, resolved: { repository: { name: 'main' } } };
  const metadata = { finalizers: [`${GROUP}/snapshot-cleanup`] };
  return object(
    'Snapshot',
    name,
    { policyRef: { name: 'app' }, ...spec },
    { metadata, status: { ...stored, ...status } },
  );
}

const chosen = async (cluster, choice = {}) =>
  Number((await chooseBackup(read, await sourceOf(cluster, 'app', choice), choice)).snapshot.id);

it.each([
  [{}, {}, 3],
  [{ collapseGuard: false }, {}, 4],
  [{}, { offset: 2 }, 2],
  [{}, { asOf: timeOf(2), offset: 1 }, 1],
])('a policy with %j and %j gives the backup that a Restore gets', async (spec, choice, number) => {
  expect(await chosen(clusterWith(policy(spec)), choice)).toBe(number);
});

it.each([
  ['Delete', 2],
  ['Retain', 3],
])('passes over a backup that is being deleted only if that erases it: %s', async (deletionPolicy, number) => {
  const cluster = clusterWith(policy(), snapshot('third', 3, { deletionPolicy }));
  cluster.world.remove('Snapshot', 'third');
  expect(await chosen(cluster)).toBe(number);
});

it('takes a pruned backup for the latest if no newer one holds a file, but does not count it in an offset', async () => {
  const cluster = clusterWith(policy(), snapshot('third', 3, { deletionPolicy: 'Delete' }));
  cluster.world.edit('Snapshot', 'third', { metadata: { annotations: { [`${GROUP}/pruned-by`]: 'retention' } } });
  cluster.world.remove('Snapshot', 'third');
  expect([await chosen(cluster), await chosen(cluster, { offset: 1 })]).toEqual([3, 2]);
});

it('takes a name for a Snapshot, unless a flag is for a policy', async () => {
  const cluster = clusterWith(policy(), snapshot('app', 1));
  expect((await sourceOf(cluster, 'app')).locator.id).toBe(idOf(1));
  expect(await chosen(cluster, { offset: 0 })).toBe(3);
});

it.each([
  [{}, { offset: 4 }, 'has 4 backup(s)'],
  [{ sources: [{ pvc: { name: 'a' } }, { pvc: { name: 'b' } }] }, {}, '--source-path with one of /pvc/a, /pvc/b'],
  [{ repositories: [{ name: 'main' }, { name: 'far' }] }, {}, 'Pass --repository'],
  [{}, { repository: 'far' }, 'Pass --repository'],
])('guesses nothing for %j and %j', async (spec, choice, message) => {
  await expect(chosen(clusterWith(policy(spec)), choice)).rejects.toThrow(message);
});

const central = { kind: 'ClusterRepository', name: 'central' };
const projecting = policy({ repository: central, credentialProjection: { enabled: true } });

it.each([
  ['a discovered Snapshot', {}, [], true, 'kopiur-system'],
  ['one that ran on its own Secrets', { job: { name: 'x' } }, [], true, 'shop'],
  ['a tenant whose backups are lent the Secrets', {}, [projecting], false, 'shop, borrowing'],
  ['a tenant whose backups are not', {}, [], false, 'shop'],
])('under projection the session for %s runs where it gets the Secrets', async (_, status, more, isAdmin, place) => {
  const cluster = clusterWith(snapshot('one', 1, {}, { resolved: { repository: central }, ...status }), ...more);
  const start = async ({ namespace, borrows }) => {
    if (namespace !== 'shop' && !isAdmin) throw new ApiError(403, 'forbidden');
    return borrows ? `${namespace}, borrowing` : namespace;
  };
  expect(await reach(cluster, await sourceOf(cluster, 'one'), cluster.world.settings, 'trust', start)).toBe(place);
});
