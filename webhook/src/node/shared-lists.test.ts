import { setImmediate } from 'node:timers/promises';
import { expect, it } from 'vitest';
import { sharingLists } from './shared-lists.ts';

function listing() {
  const requests = [];
  const open = sharingLists(() => ({
    list: (kind) => new Promise((resolve, reject) => requests.push({ kind, resolve, reject })),
  }));
  return { requests, list: (kind = 'SnapshotPolicy') => open(new AbortController().signal).list(kind) };
}

it('answers all who asked during one list from the next, and none from the one that had begun', async () => {
  const { requests, list } = listing();
  const first = list();
  await setImmediate();
  const later = [list(), list(), list()];
  requests[0].resolve(['old']);
  await setImmediate();
  requests[1].resolve(['new']);
  expect([await first, await Promise.all(later), requests.length]).toEqual([['old'], Array(3).fill(['new']), 2]);
});

it('lets neither a failure nor another kind hold up a list', async () => {
  const { requests, list } = listing();
  const failing = expect(list()).rejects.toThrow('away');
  await setImmediate();
  list();
  list('Repository');
  await setImmediate();
  requests[0].reject(new Error('away'));
  await failing;
  await setImmediate();
  expect(requests.map(({ kind }) => kind)).toEqual(['SnapshotPolicy', 'Repository', 'SnapshotPolicy']);
});
