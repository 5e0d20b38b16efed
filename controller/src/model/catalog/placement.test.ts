import { describe, expect, it } from 'vitest';
import { object, readyClusterRepository, readyRepository } from '../../testing/objects.ts';
import { placer } from './placement.ts';

const namespaces = [
  ...['shop', 'closed', 'lost'].map((name) => object('Namespace', name)),
  object('Namespace', 'going', undefined, { metadata: { deletionTimestamp: '2026-03-02T09:00:00Z' } }),
];

function place(build, hostname, spec) {
  const where = placer(
    build({ allowedNamespaces: { list: ['shop', 'going', 'absent'] }, ...spec }),
    namespaces,
  )(hostname);
  return where.namespace ?? where;
}

const east = { identityDefaults: { cluster: 'east' } };
const fallback = { catalog: { fallbackNamespace: 'lost' } };
const takesForeign = { catalog: { fallbackNamespace: 'lost', foreignSnapshots: 'Fallback' } };

describe('where a discovered snapshot appears', () => {
  it.each([
    ['shop', {}, 'shop', 'shop'],
    ['shop.east', east, 'shop', 'shop'],
    ['shop', east, 'shop', 'shop'],
    ['closed', {}, 'shop', 'unplaced'],
    ['going', {}, 'shop', 'unplaced'],
    ['absent', fallback, 'shop', 'lost'],
    ['absent', { catalog: { fallbackNamespace: 'nowhere' } }, 'shop', 'unplaced'],
    ['shop.west', fallback, 'shop', 'lost'],
    ['closed.east', { ...east, ...fallback }, 'shop', 'lost'],
    ['closed', { ...east, ...fallback }, 'shop', 'ignored'],
    ['closed', { ...east, ...takesForeign }, 'shop', 'lost'],
    ['shop.west', { ...east, ...fallback }, 'ignored', 'ignored'],
    ['shop.a.east', east, 'ignored', 'ignored'],
    ['shop.west', { ...east, ...takesForeign }, 'ignored', 'lost'],
  ])('%s under %j: %s, or for a ClusterRepository %s', (hostname, spec, namespaced, cluster) => {
    expect(place(readyRepository, hostname, spec)).toBe(namespaced);
    expect(place(readyClusterRepository, hostname, spec)).toBe(cluster);
  });
});
