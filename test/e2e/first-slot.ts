import { expect } from 'vitest';

/** Waits for a schedule's first backup, and deletes it. Both must show in the repository. */
export async function backUpAndErase(s) {
  const { name } = await s.until('the schedule to fire', async () => (await s.list('Snapshot'))[0]?.metadata);
  await s.untilPhase('Snapshot', name, 'Succeeded');
  expect(await s.manifests()).toHaveLength(1);

  await s.delete('Snapshot', name);
  await s.untilGone('Snapshot', name);
  expect(await s.manifests()).toEqual([]);
}
