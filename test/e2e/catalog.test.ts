import { annotations, labels } from '@kopiur/shared/names';
import { expect } from 'vitest';
import { condition, scenario } from '../cluster/scenario.ts';
import { plainRepository } from './plain-kopia.ts';

const ofOrigin = (s, origin) => s.list('Snapshot', { labelSelector: `${labels.origin}=${origin}` });
const idOf = ({ status }) => status?.snapshot?.kopiaSnapshotID;

async function untilIds(s, origin, ids) {
  await s.until(`${ids.length} ${origin} Snapshots`, async () => {
    expect((await ofOrigin(s, origin)).map(idOf).sort()).toEqual(ids.toSorted());
    return true;
  });
}

scenario('discovers, adopts, prunes and restores a history that plain kopia wrote', async (s) => {
  const plain = await plainRepository(s);
  const [ours, theirs] = [[], []];
  for (let day = 40; day >= 1; day -= 1) ours.unshift(await plain.snapshot(`app@${s.namespace}:/pvc/data`, day));
  for (let day = 5; day >= 1; day -= 1) theirs.push(await plain.snapshot('someone@laptop:/home', day));

  const repository = await s.repository();
  expect(repository.status.uniqueId).toBe(plain.uniqueId);
  await untilIds(s, 'discovered', [...ours, ...theirs]);
  expect((await s.get('Repository', 'main')).status.storageStats.snapshotCount).toBe(45);

  await s.policy('app', { retention: { keepDaily: 7 } });
  // Whoever made them may still be at work, until a person says otherwise or a day of our own backups shows it.
  await untilIds(s, 'adopted', ours);
  const held = condition(await s.untilCondition('SnapshotPolicy', 'app', 'AdoptedHistoryHeld'), 'AdoptedHistoryHeld');
  await s.kubectl(/kubectl (.*)$/.exec(held.message)[1].split(' '));
  const kept = ours.slice(0, 7);
  await untilIds(s, 'adopted', kept);
  expect((await s.manifests()).map(({ id }) => id).sort()).toEqual([...kept, ...theirs].sort());
  await untilIds(s, 'discovered', theirs);

  const third = (await ofOrigin(s, 'adopted')).find((each) => idOf(each) === ours[2]).metadata.name;
  await s.restore('back', {
    source: { snapshotRef: { name: third } },
    target: { pvc: { name: 'copy', capacity: '1Gi' } },
  });
  expect(await s.files('copy')).toEqual({ day: '3' });

  // Data that outlives its object comes back at the next scan, and what was erased does not.
  await s.patch('SnapshotPolicy', 'app', { spec: { adoption: 'Ignore' } });
  await s.patch('Snapshot', third, { spec: { deletionPolicy: 'Retain' } });
  await s.delete('Snapshot', third);
  await s.untilGone('Snapshot', third);
  await s.patch('Repository', 'main', { metadata: { annotations: { [annotations.catalogScanRequestedAt]: 'again' } } });
  const retained = (await s.manifests()).find(({ pins }) => pins?.includes('kopiur-keep'));
  await untilIds(s, 'discovered', [...theirs, retained.id]);

  await s.delete('Repository', 'main');
  await untilIds(s, 'discovered', []);
  expect(await ofOrigin(s, 'adopted')).toHaveLength(6);
  expect(await s.manifests()).toHaveLength(12);
});
