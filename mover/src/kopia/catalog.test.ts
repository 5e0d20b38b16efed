import { describe, expect, it } from 'vitest';
import { APP, idOf, manifest } from '../testing/manifests.ts';
import { buildCatalog } from './catalog.ts';

const scan = (manifests, options = {}, lossy = false) => buildCatalog({ manifests, lossy }, options);
const many = (count, fields) => Array.from({ length: count }, (_, index) => manifest(index + 10, fields));
const described = ({ snapshots }) => snapshots.map(({ id }) => id);

describe('a scan', () => {
  it('does not let a busy identity crowd out a quiet one', () => {
    const catalog = scan([manifest(1, { identity: { ...APP, username: 'quiet' } }), ...many(1200)]);
    expect(catalog).toMatchObject({ coverage: 'Capped', snapshotCount: 1201, totalSizeBytes: 1209 + 1 });
    expect([catalog.snapshots.length, catalog.ids.length]).toEqual([1000, 1201]);
    expect([described(catalog)[0], described(catalog).at(-1)]).toEqual([idOf(1209), idOf(1)]);
  });

  it('counts no backup that failed or was cancelled', () => {
    const catalog = scan([
      manifest(1),
      manifest(2, { summ: { numFailed: 1 } }),
      manifest(3, { incomplete: 'canceled' }),
    ]);
    expect(catalog).toMatchObject({ coverage: 'Complete', ids: [idOf(1)], snapshotCount: 1 });
  });

  it('proves no absence when kopia left something out', () => {
    expect(scan([manifest(1)], {}, true)).toMatchObject({ coverage: 'Partial', ids: undefined });
  });

  it('counts, but does not describe, what is foreign or already held', () => {
    const on = (number, hostname) => manifest(number, { identity: { ...APP, hostname } });
    const manifests = [on(1, 'media'), on(2, 'media.east'), on(3, 'media.east'), on(4, 'media.west')];
    const catalog = scan(manifests, { cluster: 'east', skipIds: [idOf(3)] });
    expect(described(catalog)).toEqual([idOf(2), idOf(1)]);
    expect(catalog.hostnames).toContainEqual({ hostname: 'media.west', count: 1 });
    expect(catalog.ids).toHaveLength(4);
  });

  it("fits a pod's log whatever the repository holds", () => {
    const identity = { ...APP, sourcePath: '\u0001'.repeat(4096) };
    const catalog = scan(many(1000, { identity, description: '\u0001'.repeat(5000) }));
    expect(catalog.coverage).toBe('Capped');
    expect(catalog.snapshots[0].description).toHaveLength(1024);
    expect(JSON.stringify(catalog).length).toBeLessThan(5e6);
  });

  it.each([
    ['{"schema":1,"src":"new","uid":5,"more":1}', { schema: 1, src: 'unknown', uid: 5 }],
    ['{"schema":2,"src":"explicit"}', undefined],
    ['{"schema":1}', undefined],
    ['{"schema":1,"src":"explicit","uid":"0"}', undefined],
    ['{"schema":1,"src":"explicit","uid":-1}', undefined],
    ['[', undefined],
  ])('reads the recorded identity %s', (meta, recorded) => {
    expect(scan([manifest(1, { tags: { 'kopiur-meta': meta } })]).snapshots[0].recorded).toEqual(recorded);
  });
});
