import { expect, it } from 'vitest';
import { apiReader } from './api-reader.ts';

function reading(status, answer, options = {}) {
  const sent = [];
  const send = async (request) => {
    sent.push(request);
    return { status, body: new Response(JSON.stringify(answer)).body };
  };
  return { sent, reader: apiReader({ url: 'https://api/', send, ...options })(new AbortController().signal) };
}

it('tells an object that is missing from one that could not be read', async () => {
  expect(await reading(404, {}).reader.get('Namespace', 'shop')).toBeUndefined();
  await expect(reading(403, {}).reader.get('Namespace', 'shop')).rejects.toThrow('HTTP 403');
  await expect(reading(404, {}).reader.list('SnapshotPolicy')).rejects.toThrow('HTTP 404');
  await expect(reading(200, 'a login page').reader.get('Namespace', 'shop')).rejects.toThrow('not a Namespace');
});

it('keeps of a listed object only what rules read, and gives it its kind', async () => {
  const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{}', team: 'a' };
  const pod = { metadata: { name: 'web', managedFields: [{}], annotations }, spec: {}, status: { conditions: [{}] } };
  expect(await reading(200, { items: [pod] }).reader.list('Pod', 'shop')).toEqual([
    { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'web', annotations: { team: 'a' } }, spec: {}, status: {} },
  ]);
});

it('lists only its own namespace in a namespaced install, with the current token', async () => {
  const tokens = ['first', 'second'];
  const { reader, sent } = reading(200, { items: [] }, { namespace: 'shop', token: () => tokens.shift() });
  await reader.list('Pod');
  await reader.list('Pod');
  expect(sent.map(({ url, headers }) => `${url} ${headers.authorization}`)).toEqual([
    'https://api/api/v1/namespaces/shop/pods Bearer first',
    'https://api/api/v1/namespaces/shop/pods Bearer second',
  ]);
});
