import { describe, expect, it } from 'vitest';
import { APP, idOf, manifest, timeOf } from '../testing/manifests.ts';
import { decide } from './delete.ts';

const stale = { key: 'a', identity: APP, id: idOf(99), startTime: timeOf(1) };

function decision(member, manifests, { lossy = false, keep = [] } = {}) {
  const { outcome, erase } = decide(member, { manifests, lossy }, new Set(keep));
  return [outcome.outcome, ...erase.map(({ snapshot }) => snapshot.id)];
}

describe('a member whose id is gone', () => {
  it('is found by identity and start time', () => {
    const neighbour = manifest(2, { identity: { ...APP, hostname: 'other' }, startTime: timeOf(1) });
    expect(decision(stale, [manifest(1), neighbour])).toEqual(['deleted', idOf(1)]);
  });

  it('never takes a snapshot that started a nanosecond later', () => {
    expect(decision(stale, [manifest(1, { startTime: '2026-01-01T00:01:00.000000001Z' })])).toEqual(['absent']);
  });

  it('never takes one of several, or one that another Snapshot owns', () => {
    expect(decision(stale, [manifest(1), manifest(2, { startTime: timeOf(1) })])).toEqual(['refused']);
    expect(decision(stale, [manifest(1)], { keep: [idOf(1)] })).toEqual(['kept']);
  });

  it('is not called absent if the listing left something out', () => {
    expect(decision(stale, [], { lossy: true })).toEqual(['refused']);
  });
});
