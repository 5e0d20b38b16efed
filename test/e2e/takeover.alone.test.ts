import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { REVISION_ANNOTATION } from '@kopiur/shared/api/revision';
import { annotations } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import { expect } from 'vitest';
import { condition, extendedScenario, SYSTEM_NAMESPACE } from '../cluster/scenario.ts';
import { leaveRustState } from './rust-state.ts';
import { versionsOf } from './versions.ts';

/** The Rust operator's CRDs carry no revision of ours. */
async function withForeignCrd(s, action) {
  const name = `snapshots.${GROUP}`;
  const mark = (revision) =>
    s.patch('CustomResourceDefinition', name, { metadata: { annotations: { [REVISION_ANNOTATION]: revision } } });
  const { metadata } = await s.get('CustomResourceDefinition', name);
  await mark(null);
  try {
    await action();
  } finally {
    await mark(metadata.annotations[REVISION_ANNOTATION]);
  }
}

extendedScenario("takes over the Rust operator's objects and repository, once its CRDs are replaced", async (s) => {
  const left = await s.withoutPasses(async () => {
    const [state] = await Promise.all([leaveRustState(s), s.claim('data', { 'a.txt': 'today' })]);
    await withForeignCrd(s, async () => {
      const everything = () =>
        Promise.all([versionsOf(s, [...KOPIUR_KINDS, 'Job']), versionsOf(s.in(SYSTEM_NAMESPACE), ['Lease'])]);
      const before = await everything();
      expect(await s.pass()).toMatch(/Nothing was written.*outdated: snapshots\.kopiur.*kubectl apply/);
      expect(await everything()).toEqual(before);
    });
    return state;
  });

  // The finished run is recorded from its Job, and the schedule moves on without firing that slot again.
  await s.untilPhase('Snapshot', left.names[1], 'Succeeded');
  await s.until('the next slot', async () => {
    const { status } = await s.get('SnapshotSchedule', 'nightly');
    return Date.parse(status.nextSchedule.at) > Date.now();
  });
  expect((await s.get('Job', left.names[1])).metadata.uid).toBe(left.job.metadata.uid);

  // The old history restores, a new backup continues it, and a scan and maintenance find nothing foreign.
  const requestedAt = new Date().toISOString();
  await s.patch('Repository', 'main', {
    metadata: { annotations: { [annotations.catalogScanRequestedAt]: requestedAt } },
  });
  await s.patch('Maintenance', 'main', { metadata: { annotations: { [annotations.runRequested]: requestedAt } } });
  const [today] = await Promise.all([
    s.backup('today'),
    s.restore('back', {
      source: { snapshotRef: { name: left.names[0] } },
      target: { pvc: { name: 'copy', capacity: '1Gi' } },
    }),
    s.until('the scan', async () => {
      // The policy may ask for a scan too, which replaces our request.
      const { metadata, status } = await s.get('Repository', 'main');
      return status.catalog.scanRequestHonored === metadata.annotations[annotations.catalogScanRequestedAt];
    }),
    s.until('maintenance', async () => (await s.get('Maintenance', 'main')).status.manualRun.phase === 'Succeeded'),
  ]);
  expect(await s.files('copy')).toEqual({ 'a.txt': 'older' });
  expect(condition(await s.get('Maintenance', 'main'), 'LeaseOwned').status).toBe('True');
  expect((await s.get('Repository', 'main')).status).toMatchObject({ phase: 'Ready', uniqueId: left.uniqueId });

  const ids = [...left.ids, today.status.snapshot.kopiaSnapshotID];
  const rows = (await s.list('Snapshot')).map(({ metadata, status }) => [
    metadata.name,
    status.snapshot?.kopiaSnapshotID,
  ]);
  expect(rows).toEqual([...left.names, 'today'].map((name, index) => [name, ids[index]]));

  // The way back: the new snapshot has the source and the tags of the old ones, and the owner is as it was.
  const [manifests, info] = await Promise.all([s.manifests(), s.kopia(['maintenance', 'info', '--json'])]);
  expect(manifests.map(({ id }) => id)).toEqual(ids);
  expect(manifests[2]).toMatchObject({ source: manifests[0].source, tags: manifests[0].tags });
  expect(JSON.parse(info).owner).toBe(left.maintenanceOwner);
});
