// How long an application stays frozen for a short backup, with the CronJob alone driving.
import { openKit } from '../cluster/kit.ts';
import { backUpFrozen, prepareFrozen } from './frozen.ts';

export const needs = 'cluster';

export async function measure() {
  const s = await openKit('thaw');
  await prepareFrozen(s, { 'a.txt': 'one' });
  const { frozen, kopiaEnded, thawed } = await backUpFrozen(s);
  await s.close();
  return [
    { name: 'still frozen after kopia has ended a short backup', unit: 's', value: thawed - kopiaEnded },
    { name: 'frozen in all for a short Direct backup', unit: 's', value: thawed - frozen },
  ];
}
