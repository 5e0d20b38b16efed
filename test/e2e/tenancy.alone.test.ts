import { annotations, finalizers, labels } from '@kopiur/shared/names';
import { expect } from 'vitest';
import { condition, scenario } from '../cluster/scenario.ts';
import { plainRepository } from './plain-kopia.ts';
import { sharedRepository } from './shared-repository.ts';

scenario("keeps a namespace from another's snapshots even with the webhook off", async (s) => {
  const [outsider, guesser] = await Promise.all([s.otherNamespace('outsider'), s.otherNamespace('guesser')]);
  const identity = { username: 'app', hostname: s.namespace };
  const plain = await plainRepository(s);
  const ids = [];
  for (const day of [2, 1]) ids.push(await plain.snapshot(`app@${s.namespace}:/pvc/data`, day));
  const repository = await sharedRepository(s, { allowedNamespaces: { list: [s.namespace, guesser.namespace] } });
  const rows = await s.until('the catalog', async () => {
    const found = (await s.list('Snapshot')).filter(({ status }) => status?.snapshot);
    return found.length === 2 && found;
  });
  await s.upgrade({ 'webhook.enabled': false });
  await Promise.all([outsider.keys(), guesser.keys('keys', { KOPIA_PASSWORD: 'a guess' })]);

  async function tryEverything(other, { status: { snapshot } }) {
    await other.policy('app', { repository, identity, retention: { keepLatest: 1 } });
    const sources = {
      'by-identity': { identity },
      'by-object': { snapshotRef: { name: rows[0].metadata.name, namespace: s.namespace } },
    };
    for (const [name, source] of Object.entries(sources)) {
      await other.claim(name);
      await other.object('Restore', name, { repository, source, target: { pvcRef: { name } } });
    }
    // A Snapshot that claims the other's data, as a forged result from the tenant's own pod would leave it.
    const metadata = { labels: { [labels.origin]: 'adopted' }, finalizers: [finalizers.snapshotCleanup] };
    await other.object('Snapshot', 'claimed', { deletionPolicy: 'Delete' }, metadata);
    await other.patchStatus('Snapshot', 'claimed', {
      phase: 'Succeeded',
      origin: 'adopted',
      snapshot,
      resolved: { repository },
    });
    await other.delete('Snapshot', 'claimed');
    other.cleanup(() =>
      other.patch('Snapshot', 'claimed', { metadata: { annotations: { [annotations.skipSnapshotCleanup]: 'true' } } }),
    );
    await other.untilCondition('Snapshot', 'claimed', 'Ready', { status: 'False', reason: 'NamespaceNotAllowed' });
    for (const name of Object.keys(sources)) await other.untilCondition('Restore', name, 'Stalled');
  }
  // Each claims another snapshot: a deletion that finds a second owner is let go at once, with the data kept.
  await Promise.all([tryEverything(outsider, rows[0]), tryEverything(guesser, rows[1])]);
  await s.patch('ClusterRepository', repository.name, {
    metadata: { annotations: { [annotations.catalogScanRequestedAt]: 'after the claims' } },
  });
  await s.until('a scan that meets the claims', async () => {
    const { status } = await s.get('ClusterRepository', repository.name);
    return status.catalog?.scanRequestHonored === 'after the claims';
  });

  expect(condition(await outsider.get('SnapshotPolicy', 'app'), 'Ready').reason).toBe('NamespaceNotAllowed');
  expect(condition(await guesser.get('SnapshotPolicy', 'app'), 'HistoryAdoptable').status).toBe('False');
  expect(await outsider.list('Job')).toEqual([]);
  for (const other of [outsider, guesser]) {
    expect([await other.files('by-identity'), await other.files('by-object')]).toEqual([{}, {}]);
    expect((await other.list('Snapshot')).map(({ metadata }) => metadata.name)).toEqual(['claimed']);
    expect((await other.get('Restore', 'by-identity')).status.resolved?.kopiaSnapshotID).toBeUndefined();
  }
  expect((await s.list('Snapshot')).map(({ status }) => status.phase)).toEqual(['Discovered', 'Discovered']);
  expect((await s.manifests()).map(({ id }) => id).sort()).toEqual(ids.sort());
});
