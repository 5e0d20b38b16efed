import { ApiError } from '@kopiur/controller/kube';
import { annotations } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { World } from '../../../controller/src/testing/world.ts';
import { passPodsAreWell } from '../insight/doctor/install.ts';
import { standingOfPass } from './reconcile.ts';

const namespace = 'kopiur-system';
const labels = { 'app.kubernetes.io/name': 'kopiur', 'app.kubernetes.io/component': 'controller' };
const inContainer = (state) => ({
  containerStatuses: [
    { name: 'a-proxy', state: { running: {} } },
    { name: 'controller', state },
  ],
});
const oomKilled = inContainer({ terminated: { reason: 'OOMKilled', exitCode: 137 } });

/** A pass whose pod has this status and an injected container. A `nodeReady` of null may not be read. */
function passWith(status, nodeReady = 'True') {
  const world = new World([]);
  const own = { name: 'controller', image: 'kopiur:9', resources: { limits: { memory: '64Mi' } } };
  const template = { metadata: { labels }, spec: { nodeName: 'n1', containers: [{ name: 'a-proxy' }, own] } };
  const job = world.add({ kind: 'Job', metadata: { name: 'now', namespace }, spec: { template } });
  const pod = world.startPod('now', status, namespace);
  async function json() {
    if (nodeReady === null) throw new ApiError(403, 'cannot get nodes');
    return { status: { conditions: [{ type: 'Ready', status: nodeReady }] } };
  }
  const cluster = { api: world.api, transport: { json } };
  const controller = async () => ({ metadata: { namespace } });
  const doctor = (seconds = 120) => passPodsAreWell({ cluster, controller, now: world.now + seconds * 1000 });
  return { world, pod, doctor, wait: () => standingOfPass(cluster, job) };
}

describe('reconcile --wait and doctor', () => {
  it.each([
    ['killed for memory, at its limit of 64Mi', oomKilled],
    ['most likely for memory', inContainer({ terminated: { reason: 'Error', exitCode: 137 } })],
    ['cannot get its image kopiur:9', inContainer({ waiting: { reason: 'ImagePullBackOff' } })],
    ['cannot get its image kopiur:9', inContainer({ waiting: { reason: 'ErrImageNeverPull' } })],
    ['stopped (Evicted): low on memory', { phase: 'Failed', reason: 'Evicted', message: 'low on memory' }],
    ['sits on node n1, which is not ready', inContainer({ running: {} }), 'Unknown'],
    ['sits on node n1, which is not ready', { phase: 'Pending' }, 'Unknown'],
  ])('say "%s"', async (words, status, nodeReady) => {
    const { wait, doctor } = passWith(status, nodeReady);
    const why = expect.stringContaining(words);
    expect(await wait()).toMatchObject({ state: 'failed', lines: [why, expect.any(String)] });
    expect(await doctor()).toMatchObject([{ level: 'fail', why }]);
  });

  it('give a pod time to be scheduled, and say what it waits for', async () => {
    const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: 'no cpu' }];
    const { wait, doctor } = passWith({ conditions });
    const why = expect.stringContaining('Unschedulable: no cpu');
    expect(await wait()).toEqual({ state: 'running', lines: [why] });
    expect([await doctor(5), await doctor()]).toMatchObject([[], [{ why }]]);
  });

  it.each([
    [0, 'succeeded', 'pass completed'],
    [1, 'failed', 'pass failed: it exited with code 1'],
  ])('see exit code %d while an injected container runs on', async (exitCode, state, headline) => {
    const { world, pod, wait, doctor } = passWith(inContainer({ terminated: { exitCode } }));
    world.api.podLogs.set(`${namespace}/${pod.metadata.name}`, 'pass finished faults=0');
    expect(await wait()).toEqual({ state, lines: [headline, '  | pass finished faults=0'] });
    expect(await doctor()).toMatchObject([
      { why: expect.stringContaining('has ended, but container a-proxy runs on') },
    ]);
  });
});

describe('doctor', () => {
  it('only warns of a pass that a good one has followed', async () => {
    const { world, doctor } = passWith(oomKilled);
    const noted = { [annotations.lastGoodPass]: '2026-03-02T10:01:00Z' };
    world.add({ kind: 'Lease', metadata: { name: 'kopiur-controller', namespace, annotations: noted } });
    expect(await doctor()).toMatchObject([{ level: 'warn' }]);
  });

  it('tells a dead node by a pod that outstays its deletion, if it may not read Nodes', async () => {
    const { world, pod, doctor } = passWith(inContainer({ running: {} }), null);
    expect(await doctor()).toEqual([]);
    world.edit('Pod', pod.metadata.name, { metadata: { finalizers: ['test/hold'] } }, namespace);
    world.remove('Pod', pod.metadata.name, namespace);
    expect([await doctor(30), await doctor()]).toMatchObject([[], [{ why: expect.stringContaining('node n1') }]]);
  });
});
