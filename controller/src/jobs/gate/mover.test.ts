import { describe, expect, it } from 'vitest';
import { ready } from '../../pass/conditions.ts';
import { forEach } from '../../pass/planner.ts';
import { isOutcome } from '../../pass/steps.ts';
import { boundClaim, object, readyRepository, workload } from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { cacheOrder, mergeCache } from '../pod/cache.ts';
import { mergeMover, recordedIdentity } from '../pod/mover.ts';
import { requirePlace } from '../pod/placement.ts';
import { colocate } from './colocation.ts';
import { prepareMover } from './mover.ts';

const merged = (moverDefaults, recipe, inherited, access) =>
  mergeMover(
    { repository: readyRepository({ moverDefaults }), recipes: [recipe], access },
    inherited && { source: 'inherited', ...inherited },
  );

/** Runs `step` as the planner of a Snapshot, and returns what it gave. */
async function attempt(step, ...objects) {
  let result;
  const planner = forEach('Snapshot', async (draft) => {
    result = await step(draft);
    draft.conclude(isOutcome(result) ? result : ready('Done', ''));
  });
  const world = new World([planner]);
  world.add(object('Snapshot', 'run', {}), ...objects);
  await world.pass();
  return { world, result, has: (type) => world.condition('Snapshot', 'run', type) };
}

describe('the layers of a mover', () => {
  it('keep the hardening when one field is overridden', () => {
    const { security } = merged({}, { securityContext: { runAsUser: 1000, capabilities: { add: ['NET_RAW'] } } });
    expect(security.container).toMatchObject({
      runAsNonRoot: true,
      capabilities: { drop: ['ALL'], add: ['NET_RAW'] },
      seccompProfile: { type: 'RuntimeDefault' },
    });
    expect(JSON.stringify(recordedIdentity(security))).toBe('{"schema":1,"src":"explicit","uid":1000,"fsGroup":65532}');
  });

  it("let a workload's pod-level uid beat a container-level one in moverDefaults", () => {
    const { security } = merged({ securityContext: { runAsUser: 1 } }, {}, { podSecurityContext: { runAsUser: 2 } });
    expect([security.container.runAsUser, security.uidSource]).toEqual([2, 'inherited']);
  });

  it('never ask for a root pod that must not be root', () => {
    const { security } = merged(
      { podSecurityContext: { runAsNonRoot: true } },
      {},
      { podSecurityContext: { runAsUser: 0 } },
    );
    expect([security.container.runAsNonRoot, security.pod.runAsNonRoot]).toEqual([false, false]);
  });

  it.each([
    [0, 'read', ['DAC_OVERRIDE']],
    [0, 'write', ['CHOWN', 'DAC_OVERRIDE', 'FOWNER', 'FSETID']],
    [1000, 'write', undefined],
  ])('give privilegedMode as uid %i for %s: %j', (runAsUser, access, added) => {
    expect(
      merged({}, { privilegedMode: true, securityContext: { runAsUser } }, undefined, access).security.container
        .capabilities.add,
    ).toEqual(added);
  });

  it('merge resources by name, and a cache budget over its other spelling', () => {
    const { resources } = merged(
      { resources: { limits: { cpu: 1, memory: '1Gi' } } },
      { resources: { limits: { memory: '2Gi' } } },
    );
    expect(resources.limits).toEqual({ cpu: 1, memory: '2Gi' });
    const cache = mergeCache([
      { capacity: '1Gi', contentCacheSize: { percent: 50 }, metadataCacheSize: { percent: 10 } },
      { contentCacheSizeMb: 7 },
    ]);
    expect(cacheOrder(cache).budgets).toEqual({ contentBytes: 7 * 2 ** 20, metadataBytes: 102 * 2 ** 20 });
  });
});

describe('inheriting', () => {
  const inherit = (extra) => (draft) =>
    prepareMover(draft, {
      namespace: 'shop',
      sourceClaim: 'data',
      recipes: [{ inheritSecurityContextFrom: { pvcConsumer: {} }, ...extra }],
    });
  const own = { securityContext: { runAsUser: 7 } };
  const app = (securityContext) => [workload('app', { securityContext })];

  it.each([
    ['True/InheritApplied', {}, app({ runAsUser: 1000 })],
    ['False/InheritPinnedNoUid', {}, app({ readOnlyRootFilesystem: true })],
    ['False/InheritOverridden', own, app({ runAsUser: 1000 })],
    ['False/InheritFallback', own, []],
  ])('reports %s and goes on', async (expected, recipe, pods) => {
    const { has } = await attempt(inherit(recipe), ...pods);
    expect([has('SecurityContextInherited'), has('Ready')]).toEqual([expected, 'True/Done']);
  });

  it('waits when there is nothing to inherit, and never inherits from a mover', async () => {
    const mover = workload('mover', {
      securityContext: { runAsUser: 5 },
      labels: { 'app.kubernetes.io/managed-by': 'kopiur' },
    });
    expect((await attempt(inherit(), mover)).has('SecurityContextResolved')).toBe('False/InheritSourceMissing');
  });

  it('holds an inherited root until the namespace opts in', async () => {
    const { world, has } = await attempt(inherit(), ...app({ runAsUser: 0 }));
    expect(has('MoverPermitted')).toBe('False/PrivilegedMoverNotPermitted');
    world.edit('Namespace', 'shop', {
      metadata: { annotations: { 'kopiur.home-operations.com/privileged-movers': 'true' } },
    });
    await world.pass();
    expect(has('MoverPermitted')).toBe('True/Permitted');
  });
});

describe('co-location', () => {
  const holder = workload('app', { tolerations: [{ key: 'gpu' }] });
  const attachment = object(
    'VolumeAttachment',
    'a',
    { nodeName: 'node2', source: { persistentVolumeName: 'pv-data' } },
    { status: { attached: true } },
  );

  it.each([
    ['ReadWriteOnce', 'Auto', [holder], { node: 'node1', tolerations: [{ key: 'gpu' }] }],
    ['ReadWriteOnce', 'Auto', [attachment], { node: 'node2' }],
    ['ReadWriteOnce', 'Auto', [], {}],
    ['ReadWriteOnce', 'Required', [], expect.objectContaining({ reason: 'SourceNodeUnknown' })],
    ['ReadWriteOnce', 'Disabled', [holder], {}],
    ['ReadWriteMany', 'Required', [holder], {}],
    ['ReadWriteOncePod', 'Auto', [holder], expect.objectContaining({ reason: 'ClaimInUse' })],
  ])('of a %s claim under %s (case %#)', async (accessMode, mode, objects, expected) => {
    const step = ({ round }) =>
      colocate(round, merged({ sourceColocation: { mode } }), boundClaim('data', { accessModes: [accessMode] }));
    expect((await attempt(step, ...objects)).result).toEqual(expected);
  });

  it('adds the node to every term that the affinity has', () => {
    const zone = { key: 'zone', operator: 'Exists' };
    const { nodeAffinity } = requirePlace(
      {
        nodeAffinity: {
          requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions: [zone] }] },
        },
      },
      { node: 'node1' },
    );
    for (const term of nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms) {
      expect([...term.matchExpressions, ...(term.matchFields ?? [])]).toEqual([
        zone,
        expect.objectContaining({ values: ['node1'] }),
      ]);
    }
  });
});
