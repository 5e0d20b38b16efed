import { expect } from 'vitest';
import { SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';
import { hooks, journal, say, startApp } from './frozen-app.ts';
import { killPass } from './kill-pass.ts';

scenario('a frozen app is thawed when the pass is killed', async (s) => {
  const command = ['sh', '-c', 'echo freeze >> /data/journal; until [ -e /data/go ]; do sleep 0.2; done'];
  const beforeSnapshot = [{ workloadExec: { ...say('freeze').workloadExec, command } }];
  await Promise.all([s.repository(), startApp(s), s.policy('app', { hooks: { ...hooks, beforeSnapshot } })]);
  await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
  await s.until('the freeze', async () => (await journal(s)).length > 0);
  await s.until('a pass to kill', () => killPass(s.in(SYSTEM_NAMESPACE)));
  await s.write('data', { go: '' });
  await s.untilPhase('Snapshot', 'first', 'Succeeded');
  expect(await journal(s)).toEqual(['freeze', 'thaw']);
  expect(await s.manifests()).toHaveLength(1);
});
