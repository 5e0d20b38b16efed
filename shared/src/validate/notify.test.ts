import { expect, it } from 'vitest';
import { parseInput } from '../api/parse.ts';
import { admit } from './admit.ts';
import { checkStored } from './stored.ts';
import { clusterRepository, findingsOf, policy, repository } from './testing/manifests.ts';

const url = 'https://receiver.test/hush';
const elsewhere = { urlSecretRef: { name: 'pager', namespace: 'other' } };

it.each([
  ['[0]', [{}]],
  ['[0]', [{ url, urlSecretRef: { name: 'pager' } }]],
  ['[0].url', [{ url: 'receiver.test/hush' }]],
  ['[0].url', [{ url: 'https://[hush' }]],
  ['[0].urlSecretRef.namespace', [elsewhere]],
  ['[0].urlSecretRef.key', [{ urlSecretRef: { name: 'pager', key: 'a b' } }]],
  ['[1]', [{ url }, { url, events: ['Success'] }]],
  ['[0].events', [{ url, events: ['Recovery'] }]],
  ['[0].overdueAfter', [{ url, overdueAfter: '2d' }]],
  ['[0].overdueAfter', [{ url, overdueAfter: '26h', events: ['Failure'] }]],
])('refuses spec.notify%s without quoting the URL, and stops no backup for it', async (field, notify) => {
  for (const object of [policy({ notify }), repository({ notify })]) {
    expect(await findingsOf(object)).toEqual([`notify spec.notify${field}`]);
    expect(JSON.stringify((await admit({ object })).findings)).not.toContain('hush');
    expect(await checkStored(parseInput(object).object)).toEqual([]);
  }
});

it("lets a ClusterRepository name its Secret's namespace", async () => {
  expect(await findingsOf(clusterRepository({ notify: [elsewhere, { url }, { url, format: 'ntfy' }] }))).toEqual([]);
});
