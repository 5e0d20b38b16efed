// All that is left is the bucket, a repository object and its Secret. Nobody writes a manifest.
import { mkdtemp, rm, stat, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { GROUP } from '@kopiur/shared/resources';
import { expect } from 'vitest';
import { extendedScenario } from '../cluster/scenario.ts';
import { sharedRepository } from './shared-repository.ts';

extendedScenario('three apps and an older backup come back from the bucket alone, with their histories', async (s) => {
  const labels = { backups: s.namespace };
  const [media, shop] = await Promise.all(['media', 'shop'].map((name) => s.otherNamespace(name, { labels })));
  const old = await mkdtemp(path.join(tmpdir(), 'kopiur-recover-'));
  s.cleanup(() => rm(old, { recursive: true }));
  await writeFile(path.join(old, 'state'), 'of legacy');
  await s.kopia(['repository', 'create']);
  await s.kopia(['snapshot', 'create', old, `--override-source=legacy@${shop.namespace}:/data`]);
  const spec = { allowedNamespaces: { selector: { matchLabels: labels } }, credentialProjection: { allowed: true } };
  const repository = await sharedRepository(s, spec);

  const workloadExec = {
    podSelector: { matchLabels: labels },
    command: ['echo', 'hush-hush'],
    continueOnFailure: true,
  };
  const hooks = { afterSnapshot: [{ workloadExec }] };
  const apps = [
    {
      at: media,
      name: 'wiki',
      policy: { retention: { keepLatest: 9 }, mover: { podSecurityContext: { runAsUser: 1000 } } },
    },
    {
      at: media,
      name: 'photos',
      policy: { copyMethod: 'Snapshot' },
      claim: { resources: { requests: { storage: '3Gi' } } },
    },
    {
      at: shop,
      name: 'db',
      policy: { identity: { username: 'postgres' }, hooks },
      claim: { accessModes: ['ReadWriteMany'] },
    },
  ];
  const each = (list, work) => Promise.all(list.map(work));
  await each(apps, async ({ at, name, policy, claim }) => {
    await at.claim(`${name}-data`, { state: `of ${name}` }, claim);
    const sources = [{ pvc: { name: `${name}-data` } }];
    await at.policy(name, { repository, sources, credentialProjection: { enabled: true }, ...policy });
    await at.object('SnapshotSchedule', name, { policyRef: { name }, schedule: { cron: '0 0 29 2 *' } });
    await at.backup(name, { policyRef: { name } });
  });
  expect(JSON.stringify(await s.manifests())).not.toContain('hush-hush');

  await each([media, shop], ({ namespace }) => s.delete('Namespace', namespace));
  await each([media, shop], ({ namespace }) => s.untilGone('Namespace', namespace));
  await s.delete('ClusterRepository', repository.name);
  await s.untilGone('ClusterRepository', repository.name);
  await sharedRepository(s, { ...spec, create: { enabled: false } });

  const kopiur = async (args, options) => {
    const result = await s.kopiur(args, options);
    expect(result.exitCode, result.stdout + result.stderr).toBe(0);
    return result;
  };
  const recover = (...args) => kopiur(['recover', '--repository', repository.name, ...args]);
  expect((await recover()).stdout.split('\n').slice(1, 5)).toEqual([
    expect.stringMatching(/-media +photos +photos-data +1 .* recorded$/),
    expect.stringMatching(/-media +wiki +wiki-data +1 .* recorded$/),
    expect.stringMatching(/-shop +db +db-data +1 .* recorded$/),
    expect.stringMatching(/-shop +legacy +legacy +1 .* guessed$/),
  ]);
  const { stdout: input } = await recover('-o', 'yaml');
  expect(input).toMatch(/^# .*db: The policy also had hooks/m);
  await kopiur(['validate', '-f', '-'], { input });
  await s.kubectl(['apply', '--namespace=', '-f', '-'], { input });

  const all = [
    ...apps.map((app) => ({ ...app, volume: `${app.name}-data` })),
    { at: shop, name: 'legacy', volume: 'legacy' },
  ];
  await each(all, async ({ at, name, volume }) => {
    await at.untilPhase('Restore', volume, 'Completed');
    expect(await at.files(volume)).toEqual({ state: `of ${name}` });
    await at.backup(`${name}-again`, { policyRef: { name } });
    await at.until(`the history of ${name} to be adopted`, async () =>
      (await at.list('Snapshot', { labelSelector: `${GROUP}/config=${name}` })).some(
        ({ status }) => status?.origin === 'adopted',
      ),
    );
  });
  expect((await stat(path.join(await media.claimPath('wiki-data'), 'state'))).uid).toBe(1000);
  expect((await media.get('SnapshotPolicy', 'wiki')).spec).toMatchObject(apps[0].policy);
  expect((await media.get('SnapshotSchedule', 'wiki')).spec.schedule.cron).toBe('0 0 29 2 *');
  expect((await media.get('PersistentVolumeClaim', 'photos-data')).spec).toMatchObject(apps[1].claim);
  expect((await shop.get('PersistentVolumeClaim', 'db-data')).spec).toMatchObject(apps[2].claim);
  const after = JSON.parse((await recover('-o', 'json')).stdout);
  expect(after.map(({ state, volumes }) => [state, volumes[0].backups >= 2])).toEqual(all.map(() => ['exists', true]));
});
