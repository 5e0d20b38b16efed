import { annotations } from '@kopiur/shared/names';
import { expect, it } from 'vitest';
import { ApiError } from '../../kube/api.ts';
import { forEach } from '../../pass/planner.ts';
import { object, readyClusterRepository, readyRepository } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { keepMaintenance } from './maintenance.ts';

async function planned(...objects) {
  const world = new World([forEach('Repository', keepMaintenance), forEach('ClusterRepository', keepMaintenance)]);
  world.add(...objects);
  await world.pass();
  return world;
}

const configured = (world, kind = 'Repository', name = 'main') => world.condition(kind, name, 'MaintenanceConfigured');
const names = (world) => world.all('Maintenance').map(({ metadata }) => `${metadata.namespace}/${metadata.name}`);
const usersOwn = (repository, name = 'mine') =>
  object('Maintenance', name, {
    repository,
    schedule: { quick: { cron: '@hourly' }, full: { cron: '@daily' } },
    ownership: { owner: 'me' },
  });

it('gives a repository a Maintenance, and keeps it in step without touching a request', async () => {
  const world = await planned(readyRepository());
  expect(world.get('Maintenance', 'main')).toMatchObject({
    metadata: { ownerReferences: [{ kind: 'Repository', name: 'main', controller: true }] },
    spec: { schedule: { quick: { cron: '0 */6 * * *', jitter: '30m' } }, ownership: { owner: 'kopiur/shop/main' } },
  });
  expect(configured(world)).toBe('True/MaintenanceConfigured');

  const request = { [annotations.runRequested]: '2026-03-02T10:00:00Z' };
  world.edit('Maintenance', 'main', { metadata: { annotations: request }, spec: { mover: { privilegedMode: true } } });
  world.edit('Repository', 'main', {
    spec: { identityDefaults: { cluster: 'east' }, maintenance: { takeoverPolicy: 'Force' } },
  });
  await world.pass();
  const { metadata, spec } = world.get('Maintenance', 'main');
  expect(spec.ownership).toEqual({
    owner: 'kopiur/east/shop/main',
    ownerAliases: ['kopiur/shop/main'],
    takeoverPolicy: 'Force',
  });
  expect([metadata.annotations, spec.mover]).toEqual([request, undefined]);
  expect(await world.plan()).toEqual([]);
});

it('waits for the first bootstrap', async () => {
  expect(names(await planned(readyRepository({}, { status: { phase: 'Initializing' } })))).toEqual([]);
});

it.each([{ maintenance: { enabled: false } }, { mode: 'ReadOnly' }])(
  'removes it, with no warning, for %j',
  async (spec) => {
    const world = await planned(readyRepository());
    world.edit('Repository', 'main', { spec });
    await world.pass();
    expect([names(world), configured(world), world.events()]).toEqual([[], 'False/MaintenanceDisabled', []]);
  },
);

it("gives way to a user's Maintenance", async () => {
  const world = await planned(readyRepository());
  world.add(usersOwn({ name: 'main' }));
  await world.pass();
  expect([names(world), configured(world)]).toEqual([['shop/mine'], 'True/MaintenanceConfigured']);
});

it('does not give way to a Maintenance from a namespace that lacks the password', async () => {
  const stranger = usersOwn({ name: 'main', namespace: 'shop' });
  stranger.metadata.namespace = 'lobby';
  expect(names(await planned(readyRepository(), stranger))).toContain('shop/main');
});

it("leaves alone another repository's Maintenance that has its name", async () => {
  const world = await planned(readyRepository(), usersOwn({ name: 'other' }, 'main'));
  expect(world.get('Maintenance', 'main').spec.ownership.owner).toBe('me');
  expect(configured(world)).toBe('False/MaintenanceApplyFailed');
});

it("puts a ClusterRepository's in the operator's namespace, moves it, and says when that is not admitted", async () => {
  const allowedNamespaces = { list: ['kopiur-system', 'ops'] };
  const world = await planned(
    readyClusterRepository({ allowedNamespaces }),
    usersOwn({ kind: 'ClusterRepository', name: 'central' }),
  );
  expect(names(world)).toEqual(['shop/mine', 'kopiur-system/central']);
  const moveTo = async (namespace) => {
    world.edit('ClusterRepository', 'central', { spec: { maintenance: { namespace } } });
    await world.pass();
  };
  await moveTo('ops');
  expect(names(world)).toEqual(['shop/mine', 'ops/central']);
  await moveTo('elsewhere');
  expect([configured(world, 'ClusterRepository', 'central'), world.events()]).toEqual([
    'False/MaintenanceApplyFailed',
    ['MaintenanceApplyFailed'],
  ]);
});

it('reports a write that fails as that, and not as disabled, and recovers', async () => {
  const world = await planned(readyRepository({ maintenance: { enabled: false } }));
  world.edit('Repository', 'main', { spec: { maintenance: null } });
  world.api.intercept = (verb, { kind }) => {
    if (verb === 'create' && kind === 'Maintenance') throw new ApiError(403, 'exceeded quota');
  };
  for (let pass = 0; pass < 3; pass += 1) await world.pass({ faults: true });
  expect(configured(world)).toBe('False/MaintenanceApplyFailed');
  expect(world.events().filter((reason) => reason === 'MaintenanceApplyFailed')).toHaveLength(1);
  world.api.intercept = () => {};
  await world.pass();
  expect(configured(world)).toBe('True/MaintenanceConfigured');
});
