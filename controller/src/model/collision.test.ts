import { describe, expect, it } from 'vitest';
import { planPolicies } from '../kinds/policy/plan.ts';
import { BackupWorld, created, snapshot } from '../kinds/snapshot/testing/backup.ts';
import { boundClaim, policy, readyClusterRepository, readyRepository, repositorySecret } from '../testing/objects.ts';

const central = { kind: 'ClusterRepository', name: 'central' };
const claims = (...names) => ({ sources: names.map((name) => ({ pvc: { name } })) });
const selector = { sources: [{ pvcSelector: { labelSelector: {} }, sourcePathStrategy: 'PvcName' }] };
const inLab = { metadata: { namespace: 'lab' } };
const older = { metadata: { namespace: 'lab', creationTimestamp: '2020-01-01T00:00:00Z' } };
const source = (sourceIndex, name) => ({ source: { sourceIndex, target: { pvc: { namespace: 'shop', name } } } });

/** Policy `app` of namespace `shop`, and an older one of `lab`, both as `app@fleet`. */
function twoTenants(ours, theirs, snapshotSpec = {}) {
  const world = new BackupWorld({ repository: central, ...ours }, snapshotSpec);
  world.planners.push(planPolicies);
  world.add(
    readyClusterRepository({ identityDefaults: { hostnameExpr: "'fleet'" } }),
    repositorySecret('kopiur-system'),
    repositorySecret('lab'),
    policy({ repository: central, ...theirs }, older),
  );
  return world;
}

const states = (world) =>
  Object.fromEntries(
    world
      .all('SnapshotPolicy')
      .map(({ metadata, status }) => [
        metadata.namespace,
        status.conditions.find(({ type }) => type === 'Ready').reason,
      ]),
  );

describe('an identity has one owner', () => {
  it.each([
    ["the older policy's second source", claims('data'), claims('logs', 'data'), {}],
    ["the younger policy's second source", claims('logs', 'data'), claims('data'), source(1, 'data')],
    ["a claim that the older policy's selector finds", claims('data'), selector, {}],
    ["a claim that the younger policy's selector finds", selector, claims('data'), source(0, 'data')],
  ])('if it is %s', async (_, ours, theirs, snapshotSpec) => {
    const world = twoTenants(ours, theirs, snapshotSpec);
    world.add(boundClaim('data', {}, inLab));
    await world.pass();
    expect([world.state(), world.names('Job')]).toEqual(['Pending/IdentityCollision', []]);
    expect(states(world)).toEqual({ shop: 'IdentityCollision', lab: 'Reconciled' });
  });

  it('and the other sources of a policy are still backed up', async () => {
    const world = twoTenants(claims('data', 'logs'), claims('logs'), source(0, 'data'));
    await world.pass();
    expect(world.names('Job')).toEqual(['first']);
  });

  it('who keeps it when an older policy comes to find a claim of that name', async () => {
    const world = twoTenants(claims('data'), selector);
    await world.pass();
    const identity = world.order('first').identity;
    await world.finish(created({ identity }));
    world.add(boundClaim('data', {}, inLab), snapshot('second'));
    await world.pass();
    expect(world.state('second')).toBe('Running/MoverJobRunning');
    expect(states(world)).toEqual({ shop: 'Reconciled', lab: 'IdentityCollision' });
  });

  it.each([
    ['no password', (world) => world.remove('Secret', 'keys', 'lab')],
    ['a wrong password', (world) => world.add(repositorySecret('lab', 'a guess'))],
  ])('who is never a policy with %s', async (_, arrange) => {
    const world = twoTenants(claims('data'), claims('data'));
    arrange(world);
    await world.pass();
    expect(world.state()).toBe('Running/MoverJobRunning');
    expect(states(world)).toEqual({ shop: 'Reconciled', lab: 'IdentityCollision' });
    expect(world.get('SnapshotPolicy', 'app', 'lab').status.pass.lockedOut).toEqual(['ClusterRepository/central']);
  });

  it("who is never a stranger that names the owner's Repository and identity", async () => {
    const world = new BackupWorld();
    world.add(policy({ repository: { name: 'main', namespace: 'shop' }, identity: { hostname: 'shop' } }, older));
    await world.pass();
    expect(world.state()).toBe('Running/MoverJobRunning');
  });

  it.each([
    ['Pending/IdentityCollision', 'the same storage', {}, {}],
    ['Running/MoverJobRunning', 'a mirror', { backend: { s3: { bucket: 'mirror' } } }, {}],
    ['Running/MoverJobRunning', 'the same storage, ReadOnly', { mode: 'ReadOnly' }, {}],
    ['Running/MoverJobRunning', 'the same storage, for a suspended policy', {}, { suspend: true }],
  ])('so a backup is %s if another Repository is %s', async (state, _, repositorySpec, policySpec) => {
    const world = new BackupWorld();
    world.add(readyRepository(repositorySpec, inLab), policy({ identity: { hostname: 'shop' }, ...policySpec }, older));
    await world.pass();
    expect(world.state()).toBe(state);
  });
});
