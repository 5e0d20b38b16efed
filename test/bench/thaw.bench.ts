// How long an application stays frozen for a short backup, with the CronJob alone driving.
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { openKit } from '../cluster/kit.ts';
import { say, startApp } from '../e2e/frozen-app.ts';

export const needs = 'cluster';

const touch = (name) => ({ workloadExec: { ...say(name).workloadExec, command: ['touch', `/data/${name}`] } });

export async function measure() {
  const s = await openKit('thaw');
  const hooks = { beforeSnapshot: [touch('frozen')], afterSnapshot: [touch('thawed')] };
  await Promise.all([s.repository(), startApp(s, { 'a.txt': 'one' }), s.policy('app', { hooks })]);
  await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
  const { timing } = await s.wait('the backup', async () => {
    const { status } = await s.get('Snapshot', 'first');
    return status?.phase === 'Succeeded' && status;
  });
  const folder = await s.claimPath('data');
  const [frozen, thawed] = await Promise.all(
    ['frozen', 'thawed'].map(async (name) => (await stat(join(folder, name))).mtimeMs),
  );
  await s.close();
  return [
    {
      name: 'still frozen after kopia has ended a short backup',
      unit: 's',
      value: (thawed - Date.parse(timing.endTime)) / 1000,
    },
    { name: 'frozen in all for a short Direct backup', unit: 's', value: (thawed - frozen) / 1000 },
  ];
}
