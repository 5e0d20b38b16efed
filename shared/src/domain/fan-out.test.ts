import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseInput } from '../api/parse.ts';
import { cap, h8 } from '../base/hash.ts';
import { API_VERSION } from '../kube/resources.ts';
import { fanOut, nameStamp } from './fan-out.ts';

const policy = (spec) =>
  parseInput({
    apiVersion: API_VERSION,
    kind: 'SnapshotPolicy',
    metadata: { name: 'pg', namespace: 'db' },
    spec: { repository: spec.repositories ? undefined : { name: 'main' }, ...spec },
  }).object;
const claim = (name, labels = { backup: 'yes' }) => ({ metadata: { name, labels } });
const selector = { pvcSelector: { labelSelector: { matchLabels: { backup: 'yes' } } } };
const base = `nightly-${nameStamp(Date.parse('2026-08-05T02:00:00Z'))}`;

it('names runs as the Rust operator does', () => {
  expect(h8('postgres-data')).toBe('5a5d7a49');
  expect(cap('x'.repeat(64))).toMatch(/^x{46}-[0-9a-f]{16}$/);
  expect(fanOut(policy({ sources: [selector] }), [claim('pgdata')], base).children[0].name).toBe(
    'nightly-20260805020000-pvc-pgdata-9c07500e',
  );
  expect(fanOut(policy({ sources: [{ pvc: { name: 'pgdata' } }] }), [], base).children).toMatchObject([
    { name: 'nightly-20260805020000', spec: { source: undefined, repository: undefined } },
  ]);
});

it('makes one Snapshot for each claim and repository, with one group for each repository', () => {
  const repositories = [{ name: 'near' }, { kind: 'ClusterRepository', name: 'far' }];
  const { children } = fanOut(
    policy({ sources: [selector], repositories }),
    [claim('a'), claim('b'), claim('c'), claim('d', {})],
    base,
  );
  expect(
    children.map(({ spec }) => `${spec.repository.namespace}/${spec.repository.name}:${spec.source.target.pvc.name}`),
  ).toEqual(
    ['db/near', 'undefined/far'].flatMap((repository) => ['a', 'b', 'c'].map((name) => `${repository}:${name}`)),
  );
  expect([...new Set(children.map(({ spec }) => spec.source.group.volumeGroupSnapshotName))]).toEqual([
    `${base}-${h8('db#0#Repository/db/near')}-grp`,
    `${base}-${h8('db#0#ClusterRepository/far')}-grp`,
  ]);
});

it('backs up every plain source, also beside a selector', () => {
  const sources = [{ pvc: { name: 'one' } }, { nfs: { server: 'nas', path: '/x' } }, selector];
  const { children } = fanOut(policy({ sources }), [claim('one'), claim('two')], base);
  expect(children.map(({ spec }) => [spec.source.sourceIndex, spec.source.target.pvc.name])).toEqual([
    [0, 'one'],
    [1, expect.stringMatching(/^nfs-/)],
    [2, 'two'],
  ]);
});

it("never selects the operator's own stages and caches", () => {
  const claims = [claim('data', {}), claim('stage', { 'app.kubernetes.io/managed-by': 'kopiur' })];
  expect(fanOut(policy({ sources: [{ pvcSelector: {} }] }), claims, base).children).toHaveLength(1);
});

it.each([
  ['SourcePathCollision', { ...selector, sourcePathOverride: '/data' }, 2],
  ['FanoutTooLarge', selector, 401],
  ['SelectorNotSupported', { pvcSelector: { namespaceSelector: { matchNames: ['other'] } } }, 1],
])('refuses the whole run with %s', (refused, source, count) => {
  const claims = Array.from({ length: count }, (_, index) => claim(`c${index}`));
  expect(fanOut(policy({ sources: [source] }), claims, base)).toMatchObject({ refused });
});

it('gives valid names that differ from slot to slot, however long the parts', () => {
  const name = fc
    .stringMatching(/^[a-z]([a-z.-]{0,70}[a-z])?$/, { size: 'max' })
    .filter((text) => !/\.[.-]|-\./.test(text));
  const property = fc.property(name, name, name, fc.boolean(), (schedule, pvc, repository, plain) => {
    const spec = plain
      ? { sources: [{ pvc: { name: pvc } }] }
      : { sources: [selector], repositories: [{ name: repository }] };
    const names = ['20260805020000', '20260805030000'].flatMap((stamp) => {
      const { children } = fanOut(policy(spec), [claim(`${pvc}1`), claim(`${pvc}2`)], `${schedule}-${stamp}`);
      return [
        ...children.map((child) => child.name),
        ...(plain ? [] : [children[0].spec.source.group.volumeGroupSnapshotName]),
      ];
    });
    expect(new Set(names).size).toBe(names.length);
    for (const each of names)
      expect(each).toMatch(/^(?=.{1,63}$)[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$/);
  });
  fc.assert(property, { seed: 63, numRuns: 300 });
});
