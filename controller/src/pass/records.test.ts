import { labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { prune } from '../flows/erase/prune.ts';
import { object } from '../testing/objects.ts';
import { World } from '../testing/world.ts';
import { Plan } from './plan.ts';
import { View } from './view.ts';

const snapshot = (name, phase, { namespace = 'shop', policy = 'app', spec = {} } = {}) =>
  object('Snapshot', name, spec, { metadata: { namespace, labels: { [labels.config]: policy } }, status: { phase } });
const names = (snapshots) => snapshots.map(({ metadata }) => metadata.name);
const at = (name) => ({ name, namespace: 'shop' });

async function viewOf(...objects) {
  const world = new World([]);
  world.add(...objects);
  const { api, settings } = world.options();
  const view = new View(api, settings);
  await view.read(['everywhere']);
  return { world, view, plan: () => new Plan({ view, settings, now: 0 }) };
}

describe('the records of a scope', () => {
  it('hold its Snapshots and no others, readable or not', async () => {
    const { view } = await viewOf(
      snapshot('own', 'Succeeded'),
      snapshot('broken', 'Succeeded', { policy: 'db', spec: { pin: 'yes' } }),
      snapshot('neighbour', 'Running', { policy: 'db' }),
      snapshot('stranger', 'Succeeded', { namespace: 'lab' }),
    );
    const held = (scope) => [names(view.records(scope).all).sort(), view.records(scope).unreadable.length];
    expect(held({ namespace: 'shop', policy: 'app' })).toEqual([['own'], 0]);
    expect(held({ namespace: 'shop' })).toEqual([['neighbour', 'own'], 1]);
    expect(held('everywhere')).toEqual([['neighbour', 'own', 'stranger'], 1]);
    expect(view.records('everywhere').get(at('broken'))).toBe('unreadable');
    expect(names(view.live())).toEqual(['neighbour']);
  });

  it('are a history only in the round that read them', async () => {
    const { view, plan } = await viewOf(snapshot('old', 'Succeeded'));
    const ask = (each) => [each.requireHistory(view.records('everywhere')), each.finish().wantsHistory.length > 0];
    expect([...ask(plan()), view.records('everywhere').get(at('other'))]).toEqual([true, false, 'absent']);
    await view.read([]);
    expect([...ask(plan()), view.records('everywhere').get(at('other'))]).toEqual([false, true, 'unknown']);
  });

  it('let nothing outside them be pruned', async () => {
    const { view, plan } = await viewOf(snapshot('own', 'Succeeded'), snapshot('other', 'Succeeded', { policy: 'db' }));
    const history = view.records({ namespace: 'shop', policy: 'app' });
    expect(() => prune(plan(), history, view.records('everywhere').all, 'retention')).toThrow('Snapshot other is not');
  });
});

describe('looking up one Snapshot', () => {
  it('finds one that someone else finished since the last full read', async () => {
    const { world, view } = await viewOf(snapshot('run', 'Running'));
    world.api.edit(world.get('Snapshot', 'run'), { status: { phase: 'Succeeded' } });
    await view.read([]);
    expect((await view.snapshot('run', 'shop')).status.phase).toBe('Succeeded');
    expect(await view.snapshot('never', 'shop')).toBeUndefined();
  });

  it('costs no request after a full read, or for one that is known', async () => {
    const { world, view } = await viewOf(snapshot('old', 'Succeeded'));
    expect(await view.snapshot('never', 'shop')).toBeUndefined();
    await view.read([]);
    expect((await view.snapshot('old', 'shop')).metadata.name).toBe('old');
    expect(world.api.requests.filter((request) => request.startsWith('get '))).toEqual([]);
  });
});
