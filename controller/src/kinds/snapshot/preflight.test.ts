import { expect, it } from 'vitest';
import { object, readyRepository } from '../../testing/objects.ts';
import { preflightVariables } from './preflight.ts';
import { BackupWorld } from './testing/backup.ts';

const checks = [
  { name: 'up', expr: 'repository.ready && repository.backendReachable' },
  { name: 'tidy', expr: 'repository.indexBlobCount < 500', message: 'run maintenance first' },
];

it('holds on the first check that fails, as an unknown number does, and goes on once it passes', async () => {
  const world = new BackupWorld({ preflight: { checks } });
  await world.pass();
  expect(world.state()).toBe('Pending/PreflightFailed');
  expect(world.message()).toBe('preflight check "tidy" not satisfied: run maintenance first');
  world.edit('Repository', 'main', { status: { storageStats: { indexBlobCount: 12 } } });
  await world.pass();
  expect([world.status().phase, world.status().preflightSince]).toEqual(['Running', undefined]);
});

it('starts its clock at the first failed check, and not at creation', async () => {
  const world = new BackupWorld({ preflight: { checks } });
  world.edit('Repository', 'main', { status: { phase: 'Degraded' } });
  await world.pass();
  world.edit('Repository', 'main', { status: { phase: 'Ready' } });
  await world.after(3600);
  await world.after(599);
  expect(world.state()).toBe('Pending/PreflightFailed');
  await world.after(1);
  expect([world.state(), world.names('Job')]).toEqual(['Failed/PreflightFailed', []]);
});

it('waits without limit under timeout 0, and takes an error for a no', async () => {
  const expr = '1 / (repository.snapshotCount - 4) > 0';
  const world = new BackupWorld({ preflight: { checks: [{ name: 'odd', expr }], timeout: '0' } });
  world.edit('Repository', 'main', { status: { storageStats: { snapshotCount: 4 } } });
  await world.pass();
  await world.after(86_400);
  expect(world.state()).toBe('Pending/PreflightFailed');
  expect(world.message()).toMatch(/zero/);
});

it("takes ages from the repository's health and its own newest maintenance", () => {
  const ago = (seconds) => new Date(1e12 - seconds * 1000).toISOString();
  const conditions = [{ type: 'BackendReachable', status: 'False' }];
  const repository = readyRepository(
    {},
    { status: { phase: 'Ready', conditions, health: { lastHealthyAt: ago(90) } } },
  );
  const maintenance = (name, status) =>
    object('Maintenance', name, { repository: { kind: 'Repository', name } }, { status });
  const maintenances = [
    maintenance('main', { quick: { lastRunAt: ago(60), lastHandledAt: ago(5) }, full: { lastRunAt: ago(7200) } }),
    maintenance('other', { quick: { lastRunAt: ago(1) } }),
  ];
  expect(preflightVariables(repository, maintenances, 1e12)).toMatchObject({
    repository: {
      backendReachable: false,
      lastHealthyAgeSeconds: 90,
      lastHealthyKnown: true,
      lastReverifyKnown: false,
      sizeBytes: 2n ** 63n - 1n,
    },
    maintenance: { hasRun: true, lastSuccessAgeSeconds: 60 },
  });
});

it('starts its clock again if a pass that ran ahead has started it', async () => {
  const world = new BackupWorld({ preflight: { checks } });
  await world.after(30 * 86_400);
  await world.after(-30 * 86_400);
  await world.after(600);
  expect(world.state()).toBe('Failed/PreflightFailed');
});
