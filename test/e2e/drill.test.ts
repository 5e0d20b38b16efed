// The disaster drill: lose every object and volume, keep the bucket, and apply the same manifests again.
import { stat, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { expect } from 'vitest';
import { condition, extendedScenario, scenario } from '../cluster/scenario.ts';
import { usualApp } from './usual-app.ts';

const KINDS = ['Pod', 'SnapshotSchedule', 'SnapshotPolicy', 'Restore', 'Repository', 'PersistentVolumeClaim'];
const each = (apps, work) => Promise.all(Object.entries(apps).map(([name, app]) => work(name, app)));

function manifestsOf(s, apps, where) {
  const repository = { kind: 'Repository', metadata: { name: 'main' }, spec: s.repositorySpec(where) };
  // An hourly slot could fall into the drill, and capture the old data beside the run that is meant to be the newest.
  const schedule = { cron: '0 0 29 2 *', runOnCreate: true };
  return [repository, ...Object.entries(apps).flatMap(([name, app]) => usualApp(name, { ...app, schedule }))];
}

const untilStarted = (s, name) =>
  s.until(
    `${name} to start`,
    async () =>
      (await s.get('PersistentVolumeClaim', name)).status.phase === 'Bound' && 'found' in (await s.files(name)),
  );

const untilBackedUp = (s, name) =>
  s.until(
    `the schedule of ${name} to succeed`,
    async () => (await s.get('SnapshotSchedule', name)).status?.lastSuccessfulSchedule,
  );

/** The first deploy starts on empty volumes. Each app ends with two backups, of which the newer holds its name. */
async function live(s, apps, manifests) {
  await s.keys();
  await Promise.all(manifests.map((manifest) => s.apply(manifest)));
  await each(apps, async (name) => {
    await untilStarted(s, name);
    expect(condition(await s.untilPhase('Restore', name, 'Completed'), 'Ready').reason).toBe('NoSnapshotContinue');
    await untilBackedUp(s, name);
    await writeFile(path.join(await s.claimPath(name), 'state'), `newest of ${name}`);
    await s.backup(`${name}-newest`, { policyRef: { name } });
  });
}

async function loseEverything(s) {
  for (const kind of KINDS)
    await Promise.all((await s.list(kind)).map(({ metadata }) => s.delete(kind, metadata.name)));
  await s.until(
    'everything to be gone',
    async () => (await Promise.all([...KINDS, 'Snapshot', 'Job'].map((kind) => s.list(kind)))).flat().length === 0,
  );
}

/** Backwards, so that each object arrives before what it depends on. */
async function applyAgain(s, manifests) {
  for (const manifest of manifests.toReversed()) await s.apply(manifest);
}

async function expectRecovered(s, apps, where) {
  await each(apps, async (name, { uid }) => {
    await untilStarted(s, name);
    await s.wait(`${name} to read its state`, async () => (await s.files(name)).found === `newest of ${name}`);
    expect((await stat(path.join(await s.claimPath(name), 'state'))).uid).toBe(uid);
    expect(condition(await s.untilPhase('Restore', name, 'Completed'), 'Ready').reason).toBe('RestoreSucceeded');
    await untilBackedUp(s, name);
    await s.until(`the history of ${name} to be adopted`, async () => {
      const history = await s.list('Snapshot', { labelSelector: `kopiur.home-operations.com/config=${name}` });
      return history.filter(({ status }) => status?.origin === 'adopted').length >= 2;
    });
  });
  // The schedules fired the moment they were applied, and still no empty volume went over the good history.
  const manifests = await s.manifests(where);
  await each(apps, async (name) => {
    const own = manifests.filter(({ source }) => source.userName === name);
    expect(own.length).toBeGreaterThanOrEqual(3);
    expect(await s.kopia(['show', `${own.at(-1).rootEntry.obj}/state`], where)).toBe(`newest of ${name}`);
  });
}

/** The claim stays unbound, nothing is decided or backed up, and the Restore says why. */
async function expectHeld(s, name, cause) {
  await s.until(`the Restore to name ${cause}`, async () =>
    condition(await s.get('Restore', name), 'Ready')?.message.includes(cause),
  );
  await s.pass();
  expect((await s.get('PersistentVolumeClaim', name)).status.phase).toBe('Pending');
  expect((await s.get('Restore', name)).status.resolved).toBeUndefined();
  expect((await s.list('Snapshot')).map(({ status }) => status.phase)).toEqual(['Pending']);
}

scenario('every app comes back on its own newest data, with its history', async (s) => {
  const apps = { wiki: { uid: 1000 }, photos: { uid: 2000, storageClassName: 'late' }, mail: { uid: 568 } };
  const manifests = manifestsOf(s, apps);
  await live(s, apps, manifests);
  await loseEverything(s);
  await applyAgain(s, manifests);
  await expectRecovered(s, apps);
});

extendedScenario('a rebuild waits for a bucket that is down, and then finishes unaided', async (s) => {
  const minio = await s.minio();
  await minio.bucket(s.bucket);
  const [apps, where] = [{ wiki: { uid: 1000 } }, { endpoint: minio.endpoint }];
  const manifests = manifestsOf(s, apps, where);
  await live(s, apps, manifests);
  await loseEverything(s);
  await minio.stop();
  await applyAgain(s, manifests);
  await expectHeld(s, 'wiki', 'RepositoryUnavailable');
  await minio.start();
  await expectRecovered(s, apps, where);
});

extendedScenario('a rebuild waits for the right password, and then finishes unaided', async (s) => {
  const apps = { wiki: { uid: 1000 } };
  const manifests = manifestsOf(s, apps);
  await live(s, apps, manifests);
  await loseEverything(s);
  await s.keys('keys', { KOPIA_PASSWORD: 'not the one' });
  await applyAgain(s, manifests);
  await expectHeld(s, 'wiki', 'AuthFailure');
  await s.keys();
  await expectRecovered(s, apps);
});
