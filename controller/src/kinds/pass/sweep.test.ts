import { expect, it } from 'vitest';
import { timestamp } from '../../pass/round.ts';
import { World } from '../../testing/world.ts';
import { planEarlierPasses } from './sweep.ts';

const namespace = 'kopiur-system';
const labels = { 'app.kubernetes.io/name': 'kopiur', 'app.kubernetes.io/component': 'controller' };
const tick = { ttlSecondsAfterFinished: 600 };
const running = { running: {} };
const exited = (exitCode) => ({ terminated: { exitCode, finishedAt: '2026-03-02T10:00:10Z' } });

it.each([
  ['a pass that ended beside an injected container', { spec: tick, state: exited(0) }, 41],
  ['a pass that Kubernetes gave up on a dead node', { spec: tick, conditions: ['FailureTarget'] }, 61],
  ['a first pass that failed', { conditions: ['FailureTarget', 'Failed'] }, 601],
  ['a pass that still runs', { spec: tick, state: running }],
  ['a pass that failed beside an injected container', { spec: tick, state: exited(1) }],
  ['a failed pass that has a TTL', { spec: tick, conditions: ['FailureTarget', 'Failed'] }],
  ['a first pass that completed', { conditions: ['Complete'] }],
  ['a first pass beside an injected container', { state: exited(0) }],
  ["someone else's Job", { conditions: ['Failed'], own: {} }],
])('knows when to remove %s', async (_, { spec, state, conditions = [], own = labels }, goneAfter) => {
  const world = new World([planEarlierPasses]);
  const lastTransitionTime = timestamp(world.now);
  world.add({
    kind: 'Job',
    metadata: { name: 'earlier', namespace, labels: own },
    spec: { ...spec, template: { metadata: { labels: own }, spec: { containers: [] } } },
    status: { conditions: conditions.map((type) => ({ type, status: 'True', lastTransitionTime })) },
  });
  const containerStatuses = [
    { name: 'a-proxy', state: state === running ? exited(0) : running },
    { name: 'controller', state },
  ];
  if (state) world.startPod('earlier', { phase: 'Running', containerStatuses }, namespace);

  world.advance((goneAfter ?? 86_400) - 2);
  await world.pass();
  expect(world.all('Job')).toHaveLength(1);
  world.advance(2);
  await world.pass();
  expect(world.all('Job')).toHaveLength(goneAfter ? 0 : 1);
});
