import { randomBytes } from 'node:crypto';
import { readdir, rm } from 'node:fs/promises';
import { annotations, labels } from '@kopiur/shared/names';
import { expect } from 'vitest';
import { clusterPath } from '../cluster/layout.ts';
import { condition, extendedScenario } from '../cluster/scenario.ts';

extendedScenario(
  'copies snapshots to another repository, follows a deletion, and keeps them when the source is emptied',
  async (s) => {
    const { endpoint } = await s.minio();
    await s.keys('far-keys', { KOPIA_PASSWORD: 'another password' });
    const far = s.repositorySpec({ endpoint, secret: 'far-keys' });
    await Promise.all([s.repository(), s.repository('far', far), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
    const backUp = async (files) => {
      await s.write('data', files);
      await s.kopia(['snapshot', 'create', '--override-source=app@shop:/pvc/data', await s.claimPath('data')]);
    };
    const copies = () => s.list('Snapshot', { labelSelector: `${labels.origin}=replicated` });
    async function runByHand() {
      const requestedAt = new Date().toISOString();
      await s.patch('SnapshotReplication', 'off', {
        metadata: { annotations: { [annotations.runRequested]: requestedAt } },
      });
      return s.until('the run to end', async () => {
        const replication = await s.get('SnapshotReplication', 'off');
        // The phase is written after the run's result, once its Job is retired.
        const { manualRun, phase } = replication.status;
        return (
          manualRun?.requestedAt === requestedAt && manualRun.completedAt && phase !== 'Replicating' && replication
        );
      });
    }

    await s.backup('unwanted');
    await backUp({ 'a.txt': 'one' });
    await backUp({ 'b.txt': 'two' });
    await s.object('SnapshotReplication', 'off', {
      sourceRef: { name: 'main' },
      destinationRef: { name: 'far' },
      schedule: { cron: '0 0 1 1 *' },
      pruning: { mirrorSource: {} },
    });
    const { status } = await s.untilPhase('SnapshotReplication', 'off', 'Succeeded');
    expect(status.lastRun).toMatchObject({ identitiesSelected: 2, snapshotsCopied: 3, failed: 0, pruned: 0 });
    await s.delete('Snapshot', 'unwanted');
    await s.untilGone('Snapshot', 'unwanted');
    expect((await runByHand()).status.lastRun.pruned).toBe(1);
    await s.until('its copy to be erased', async () => (await copies()).length === 2);
    const [, newest] = (await copies()).sort(
      (a, b) => Date.parse(a.status.timing.endTime) - Date.parse(b.status.timing.endTime),
    );
    await s.restore('back', {
      source: { snapshotRef: { name: newest.metadata.name } },
      target: { pvc: { name: 'copy', capacity: '1Gi' } },
    });
    expect(await s.files('copy')).toEqual({ 'a.txt': 'one', 'b.txt': 'two' });

    // A third snapshot loses its data at the source. kopia's own migrate exits 0 on that.
    const bucket = clusterPath('minio', 'data', s.bucket);
    const sound = await readdir(bucket);
    await backUp({ 'c.bin': randomBytes(5000) });
    for (const blob of await readdir(bucket)) {
      if (blob.startsWith('p') && !sound.includes(blob)) await rm(`${bucket}/${blob}`, { recursive: true });
    }
    const failed = await runByHand();
    expect(failed.status).toMatchObject({ phase: 'Failed', lastRun: { failed: 1, alreadyPresent: 2 } });
    expect(condition(failed, 'Stalled')).toMatchObject({ status: 'True', reason: 'ReplicationFailed' });

    await s.kopia(['snapshot', 'delete', '--delete', ...(await s.manifests()).map(({ id }) => id)]);
    expect((await runByHand()).status.lastRun.pruned).toBe(0);
    const { message } = condition(await s.untilCondition('SnapshotReplication', 'off', 'CopiesHeld'), 'CopiesHeld');
    const wayOut = message.split('kubectl ').at(-1).split(' ');
    expect((await s.kubectl([...wayOut, '--dry-run=server', '-o', 'name'])).stdout.split('\n')).toHaveLength(2);

    // Both are still there, and can fill a new repository.
    const seed = { from: { repository: { name: 'far' } } };
    const reborn = await s.repository('reborn', { ...s.repositorySpec({ bucket: await s.newBucket('new') }), seed });
    expect(reborn.status.seed).toMatchObject({ mode: 'migrate', snapshotCount: 2, snapshotsCopied: 2 });
  },
);
