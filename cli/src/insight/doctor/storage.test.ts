import { expect, it } from 'vitest';
import { noStorageWaits } from './storage.ts';

const since = '2026-03-02T10:00:00Z';
const metadata = { name: 'db', namespace: 'shop' };
const waits = (kind, type, reason) => ({
  kind,
  metadata,
  status: { conditions: [{ type, status: 'True', reason, message: 'for this', lastTransitionTime: since }] },
});

it('names each wait for storage that has lasted, and since when', async () => {
  const objects = [
    waits('Snapshot', 'Reconciling', 'WaitingForStagedVolume'),
    waits('Snapshot', 'Reconciling', 'MoverJobRunning'),
    waits('SnapshotPolicy', 'CacheResetPending', 'CacheResetPending'),
    { kind: 'Repository', metadata, status: { pass: { abandonedClaims: [{ ...metadata, uid: 'u', since }] } } },
  ];
  const after = (seconds) =>
    noStorageWaits({ inventory: async () => ({ objects }), now: Date.parse(since) + seconds * 1000 });
  expect((await after(60)).map(({ level }) => level)).toEqual(['note']);
  expect((await after(180)).map(({ why }) => why)).toEqual([
    expect.stringContaining(`has waited since ${since}: WaitingForStagedVolume: for this`),
    expect.stringContaining(`has waited since ${since}: CacheResetPending: for this`),
    expect.stringContaining(`shop/db was deleted at ${since}`),
  ]);
});
