import { expect, it } from 'vitest';
import { ready, stalled } from '../../pass/conditions.ts';
import { forEach } from '../../pass/planner.ts';
import { object, readyClusterRepository, repositorySecret } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { clear } from '../gate/clear.ts';
import { ownJob } from './follow.ts';
import { run } from './launch.ts';

/** A whole new kind of Job. It knows nothing of tenancy, credentials, names that are taken or results that get lost. */
async function listOnce(draft) {
  const [repository] = draft.round.view.repositories();
  const progress = await run(draft, {
    ...ownJob(draft, 'resolve', { name: 'list' }),
    ifLost: { again: 1 },
    due: async () => (draft.status.phase ? undefined : clear(draft, { where: 'own', repository, readOnly: true })),
    job: (clearance) => ({
      clearance,
      order: { op: 'resolve', repository: clearance.first.connection, questions: [] },
    }),
    record({ failure, cause }) {
      draft.status.phase = failure ? 'Failed' : 'Succeeded';
      draft.conclude(failure ? stalled(cause, failure.message) : ready('Idle', 'Listed.'));
    },
  });
  if (progress.stage === 'held') draft.conclude(progress.hold);
}

async function started({ allowed = ['shop'], moverDefaults = {}, secrets = [repositorySecret()] } = {}) {
  const world = new World([forEach('Snapshot', listOnce)]);
  const repository = readyClusterRepository({ allowedNamespaces: { list: allowed }, moverDefaults });
  world.add(object('Snapshot', 'asker', {}), repository, ...secrets);
  await world.pass();
  return world;
}

const state = (world) => world.condition('Snapshot', 'asker');

it.each([
  ['NamespaceNotAllowed', { allowed: ['other'] }],
  ['PrivilegedMoverNotPermitted', { moverDefaults: { securityContext: { runAsUser: 0 } } }],
  ['MissingCredentialsSecret', { secrets: [] }],
])('launches nothing for a new kind of Job while %s', async (reason, setup) => {
  const world = await started(setup);
  expect([state(world), world.all('Job')]).toEqual([`False/${reason}`, []]);
});

it('gives the Job its TTL only once its result is recorded', async () => {
  const world = await started();
  const ttl = () => world.get('Job', 'list').spec.ttlSecondsAfterFinished;
  await world.finishJob('list', { ok: true, answers: [] });
  expect(ttl()).toBeUndefined();
  await world.pass();
  expect([state(world), ttl(), await world.plan()]).toEqual(['True/Idle', 3600, []]);
});

it('repeats a Job whose result is lost as often as the work allows, and then fails it', async () => {
  const world = await started();
  const states = [];
  for (let tries = 0; tries < 2; tries++) {
    await world.finishJob('list', undefined, { complete: true });
    await world.pass();
    states.push(state(world));
  }
  expect(states).toEqual([undefined, 'False/MoverResultLost']);
  expect(world.get('Snapshot', 'asker').status.pass).toBeUndefined();
});
