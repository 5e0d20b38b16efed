// A run as it goes. While it has not ended, the script asks for it again.
import type { ObjectOf } from '@kopiur/controller/kube';
import { html } from 'hono/html';
import { explain, isFinished } from '../../cluster/work.ts';
import { describeProgress } from '../../report/progress.ts';
import { moverLog } from '../reports/details.ts';
import { stateOf } from '../reports/state.ts';
import type { Visit } from '../request/visit.ts';
import { href, keyOf, targetOf } from './links.ts';
import { code, type Html } from './markup.ts';

export async function progress(
  visit: Visit,
  work: ObjectOf<'Snapshot' | 'Restore'>,
  withLog = false,
): Promise<Awaited<Html>> {
  if (isFinished(work) && !work.metadata.deletionTimestamp) return html`<div></div>`;
  const log = await moverLog(visit, work).catch(() => undefined);
  const { bytes = 0, totalBytes } = log?.progress ?? {};
  const again = href(visit, '/parts/progress', { object: keyOf(targetOf(work)), log: withLog ? 1 : undefined });
  const { tone, word } = stateOf(work);
  return html`<div class="progress" data-poll="${again}" data-state="${word}">
    ${tone === 'busy' && html`<progress aria-label="Progress of ${work.metadata.name}" ${totalBytes ? html`value="${Math.min(bytes, totalBytes)}" max="${totalBytes}"` : ''}></progress>`}
    <small>${log?.progress ? describeProgress(log.progress) : explain(work)}</small>
    ${withLog && log && log.lines.length > 0 && code("The mover's log", log.lines.join('\n'))}
  </div>`;
}
