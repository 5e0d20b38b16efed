// An application that hooks freeze and thaw. Each hook adds its word to the file `journal` in the claim.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';

export function say(word) {
  return {
    workloadExec: {
      podSelector: { matchLabels: { app: 'db' } },
      command: ['sh', '-c', `echo ${word} >> /data/journal`],
    },
  };
}

export const hooks = { beforeSnapshot: [say('freeze')], afterSnapshot: [say('thaw')] };

export async function startApp(s, files = {}) {
  await s.claim('data', files);
  await s.pod('db-0', { claim: 'data', metadata: { labels: { app: 'db' } } });
}

export async function journal(s) {
  const text = await readFile(join(await s.claimPath('data'), 'journal'), 'utf8').catch(() => '');
  return text.split('\n').filter(Boolean);
}
