// Edges that the conformance cases leave out.
import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import { parseInput } from '../api/parse.ts';
import { RULE_IDS } from './rule.ts';
import { checkStored } from './stored.ts';
import {
  clusterRepository,
  findingsOf,
  mirror,
  policy,
  repository,
  restore,
  snapshot,
  snapshotSchedule,
} from './testing/manifests.ts';

const cache = (settings) => policy({ mover: { cache: settings } });
const paths = (...list) => restore({ selection: { paths: list } });
const hook = (httpRequest) => policy({ hooks: { beforeSnapshot: [{ httpRequest }] } });
const authorization = [{ name: 'AUTHORIZATION', value: 'a\tb' }];

it.each([['spec.execution.mode', clusterRepository({ execution: { mode: 'Central' } })]])(
  'refuses %s as not supported, in the controller too',
  async (field, object) => {
    expect(await findingsOf(object)).toEqual([`not-supported ${field}`]);
    expect(await checkStored(parseInput(object).object)).toMatchObject([{ code: 'not-supported', field }]);
  },
);

it.each([
  [
    'cache-budget spec.mover.cache.contentCacheSize',
    cache({ contentCacheSize: { size: '1Gi' }, contentCacheSizeMb: 5 }),
  ],
  ['cache-budget spec.mover.cache.contentCacheSize.percent', cache({ contentCacheSize: { percent: 0 } })],
  ['cache-budget spec.mover.cache.metadataCacheSize.size', cache({ metadataCacheSize: { size: '1M' } })],
  ['cache-budget spec.mover.cache', cache({ contentCacheSize: { percent: 80 }, metadataCacheSize: { percent: 11 } })],
  [
    'cache-budget spec.mover.cache',
    cache({ capacity: '1Gi', contentCacheSize: { size: '900Mi' }, metadataCacheSizeMb: 100 }),
  ],
  [
    'cache-budget spec.moverDefaults.cache.contentCacheSize.percent',
    repository({ moverDefaults: { cache: { contentCacheSize: { percent: 5 } } } }),
  ],
  ['cache-capacity spec.mover.cache.capacity', cache({ capacity: 'big' })],
  ['restore-selection spec.selection.paths[0]', paths('/etc')],
  ['restore-selection spec.selection.paths[0]', paths('a/../b')],
  ['restore-selection spec.selection.paths[0]', paths('a/b', 'a')],
  ['restore-selection spec.selection.paths[1]', paths('a', 'a')],
  ['restore-selection spec.selection.paths', paths('é'.repeat(8193))],
  [
    'source-path spec.source.fromPolicy.sourcePath',
    restore({ source: { fromPolicy: { name: 'main', sourcePath: '' } } }),
  ],
  [
    'mover-inherit spec.mover.inheritSecurityContextFrom',
    snapshot({ mover: { inheritSecurityContextFrom: { snapshot: {} } } }),
  ],
  ['access-modes spec.staging.accessModes[0]', policy({ staging: { accessModes: ['RWO'] } })],
  ['identity-component spec.identity.hostname', policy({ identity: { hostname: 'é'.repeat(127) } })],
  ['snapshot-tags spec.tags["k"]', snapshot({ tags: { k: 'é'.repeat(129) } })],
  [
    'resources spec.mover.resources.requests.cpu',
    policy({ mover: { resources: { requests: { cpu: 1 }, limits: { cpu: '999m' } } } }),
  ],
  [
    'hook-headers spec.hooks.beforeSnapshot[0].httpRequest.headers',
    hook({ url: 'http://a@b/', headers: authorization }),
  ],
  [
    'replication-secret-namespace spec.destination.rclone.configSecretRef.namespace',
    mirror({ destination: { rclone: { remotePath: 'a:b', configSecretRef: { name: 's', namespace: 'other' } } } }),
  ],
  ['warn-sub-hourly spec.schedule.cron', snapshotSchedule({ schedule: { cron: '0,30 3 29 2 *' } })],
])('reports %s', async (finding, object) => {
  expect(await findingsOf(object)).toEqual([finding]);
});

it.each([
  [
    'budgets of exactly 90%',
    cache({ capacity: '1000Mi', contentCacheSize: { percent: 80 }, metadataCacheSize: { size: '100Mi' } }),
  ],
  ['budgets in MiB beyond the capacity, as ever', cache({ capacity: '1Gi', contentCacheSizeMb: 5000 })],
  ['paths that only start alike', paths('a', 'ab', '.a/..b')],
  ['an @ outside the authority of a URL', hook({ url: 'http://b?to=a@b', method: 'get', headers: authorization })],
  ['InNamespace execution', clusterRepository({ execution: { mode: 'InNamespace' } })],
  ['a tag that every JavaScript object has', snapshot({ tags: JSON.parse('{"__proto__":"a","constructor":"b"}') })],
])('accepts %s', async (_name, object) => {
  expect(await findingsOf(object)).toEqual([]);
});

it("lets one run size an ephemeral cache, but not change its policy's persistent one", async () => {
  const run = (settings, mode) =>
    findingsOf(snapshot({ mover: { cache: settings } }), {
      existing: [policy(), repository({ moverDefaults: { cache: { mode } } })],
    });
  expect(await run({ mode: 'Ephemeral', capacity: '5Gi' }, undefined)).toEqual([]);
  expect(await run({ mode: 'Persistent' }, undefined)).toEqual(['snapshot-mover-cache spec.mover.cache.mode']);
  expect(await run({ capacity: '5Gi' }, 'Persistent')).toEqual(['snapshot-mover-cache spec.mover.cache.capacity']);
});

it('has every rule in the manual, with its reason and fix, and no other', () => {
  const manual = readFileSync(new URL('../../../docs/rules.md', import.meta.url), 'utf8');
  const documented = [...manual.matchAll(/^\| `([\w-]+)` \| [SAW, ]+ \|(?: [^|]+ \|){3}$/gm)].map(([, id]) => id);
  expect(documented.sort()).toEqual([...RULE_IDS].sort());
});

it.each([
  ['spec.mover.resources.claims', policy({ mover: { resources: { claims: [{ name: 'gpu' }] } } })],
  ['spec.mover.cache.mode', mirror({ mover: { cache: { mode: 'Persistent', capacity: '1Gi' } } })],
])('warns that %s has no effect, and lets the controller run it', async (field, object) => {
  expect(await findingsOf(object)).toEqual([expect.stringContaining(`warn-no-effect ${field}`)]);
  expect(await checkStored(parseInput(object).object)).toEqual([]);
});
