import { chmod, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { expect } from 'vitest';
import { scenario } from '../cluster/scenario.ts';

const app = { runAsUser: 1000, runAsGroup: 1000 };

/** Owner, group, mode and time of each entry, by path. */
async function attributesOf(folder) {
  const { stdout } = await execa('find', [folder, '-printf', '%P|%U:%G %m %T@\\n'], { lines: true });
  return Object.fromEntries(stdout.map((line) => line.split('|')));
}

scenario('one file comes back into a live volume, and nothing else changes', async (s) => {
  const photos = { 'one.jpg': 'first', 'two.jpg': 'second', 'album/three.jpg': 'third', 'album/pack': 'fixed' };
  await Promise.all([s.repository(), s.claim('data', photos), s.policy('app', { mover: { securityContext: app } })]);
  const live = await s.claimPath('data');
  await execa('chown', ['-R', '1000:1000', live]);
  await execa('chmod', ['-R', 'go=', live]);
  await chmod(path.join(live, 'album/pack'), 0o444);
  const script = `trap exit TERM; until [ -e /data/go ]; do sleep 0.2; done; echo -n +app >> /data/one.jpg; sleep 86400 & wait`;
  await Promise.all([s.backup('first'), s.pod('app', { claim: 'data', script, securityContext: app })]);
  const { '': _, ...backedUp } = await attributesOf(live);
  expect(backedUp['two.jpg']).toMatch(/^1000:1000 600 /);

  await rm(path.join(live, 'one.jpg'));
  await writeFile(path.join(live, 'two.jpg'), 'edited since');
  const before = await attributesOf(live);
  // As a new volume is: empty, and root's.
  await s.claim('fresh');
  await execa('chown', ['0:0', await s.claimPath('fresh')]);
  // As a stopped app's fsGroup leaves it.
  await s.claim('grouped', { kept: 'mine' });
  const grouped = await s.claimPath('grouped');
  await execa('chown', ['0:2000', grouped]);
  await chmod(grouped, 0o2770);
  const { kept } = await attributesOf(grouped);
  const start = async (name, flags) => {
    const { exitCode, stderr } = await s.kopiur(`restore --name ${name} --from-snapshot first ${flags}`.split(' '));
    expect(exitCode, stderr).toBe(0);
  };
  await Promise.all([
    start('one', '--to-pvc data --path one.jpg'),
    start('copy', '--create-pvc copy --size 1Gi'),
    start('fresh', '--to-pvc fresh'),
    start('grouped', '--to-pvc grouped --path one.jpg'),
    start('whole', '--to-pvc data'),
  ]);
  const [one] = await Promise.all(
    ['one', 'copy', 'fresh', 'grouped'].map((name) => s.untilPhase('Restore', name, 'Completed')),
  );
  await s.untilCondition('Restore', 'whole', 'Stalled', { reason: 'TargetInUse' });

  expect(await attributesOf(live)).toEqual({
    ...before,
    '': expect.stringMatching(/^1000:1000 700 /),
    'one.jpg': backedUp['one.jpg'],
  });
  expect(await s.files('data')).toEqual({ ...photos, 'two.jpg': 'edited since' });
  expect(await attributesOf(grouped)).toMatchObject({ kept, 'one.jpg': backedUp['one.jpg'] });
  // kopia gives a folder the time of the newest entry in it.
  const whole = { ...backedUp, album: expect.stringMatching(/^1000:1000 700 /) };
  for (const claim of ['copy', 'fresh']) {
    const { '': top, ...entries } = await attributesOf(await s.claimPath(claim));
    expect([top, entries, await s.files(claim)]).toEqual([expect.stringMatching(/^0:1000 277/), whole, photos]);
  }
  await writeFile(path.join(live, 'go'), '');
  await s.wait('the app to write the file', async () => (await s.files('data'))['one.jpg'] === 'first+app');

  // Exported, and applied again under another name, so that only the object itself shows its earlier life.
  await s.create({
    kind: 'Restore',
    metadata: { name: 'again', annotations: one.metadata.annotations },
    spec: one.spec,
  });
  await s.untilCondition('Restore', 'again', 'Stalled', { reason: 'AlreadyRestored' });
  expect((await s.files('data'))['one.jpg']).toBe('first+app');
});
