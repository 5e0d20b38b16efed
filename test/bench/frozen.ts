// A Direct backup of an application that is frozen for all of it.
import { stat } from 'node:fs/promises';
import { join } from 'node:path';
import { say, startApp } from '../e2e/frozen-app.ts';

const touch = (name) => ({ workloadExec: { ...say(name).workloadExec, command: ['touch', `/data/${name}`] } });
const hooks = { beforeSnapshot: [touch('frozen')], afterSnapshot: [touch('thawed')] };

export function prepareFrozen(s, files, repository = {}) {
  return Promise.all([s.repository('main', repository), startApp(s, files), s.policy('app', { hooks })]);
}

/** When each thing happened, in epoch seconds. It starts no pass. */
export async function backUpFrozen(s, patience = {}) {
  await s.object('Snapshot', 'first', { policyRef: { name: 'app' } });
  const succeeded = async () => {
    const { status } = await s.get('Snapshot', 'first');
    return status?.phase === 'Succeeded' && status;
  };
  const { timing, job } = await s.wait('the backup', succeeded, { everyMs: 2000, ...patience });
  const folder = await s.claimPath('data');
  const touched = async (name) => (await stat(join(folder, name))).mtimeMs / 1000;
  // The pod's status has only whole seconds.
  const [mover] = await s.list('Pod', { labelSelector: `job-name=${job.name}` });
  const [lastWord] = (await s.logs(mover.metadata.name, { timestamps: true, tailLines: 1 })).split(' ');
  return {
    frozen: await touched('frozen'),
    kopiaStarted: Date.parse(timing.startTime) / 1000,
    kopiaEnded: Date.parse(timing.endTime) / 1000,
    moverEnded: Date.parse(lastWord) / 1000,
    thawed: await touched('thawed'),
  };
}
