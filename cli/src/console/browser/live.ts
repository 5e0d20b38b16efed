// Keeps the page up to date, without losing the focus or the place.
import { Idiomorph } from 'idiomorph';
import { element, markupAt } from './server.ts';

const POLL_MS = 2000;
const STALE_MS = 5 * 60_000;
let readAt = new Date();
let opener: HTMLElement | undefined;

/** Opens an object beside the page. The empty name closes it. */
export async function inspect(target: string, from?: HTMLElement): Promise<void> {
  const panel = element('#inspector');
  const address = new URL(location.href);
  address.hash = '';
  if (target) address.searchParams.set('inspect', target);
  else address.searchParams.delete('inspect');
  panel.innerHTML = target && (await markupAt(panel.dataset.source + address.search));
  history.pushState(null, '', address);
  if (from && !panel.contains(from) && from.isConnected) opener = from;
  panel.scrollTop = 0;
  (target ? element('h2', panel) : opener?.isConnected ? opener : element('main')).focus();
}

export async function refresh(): Promise<void> {
  // A page that tells of a failure must replace one that told of none.
  const response = await fetch(location.href);
  const page = new DOMParser().parseFromString(await response.text(), 'text/html');
  if (!page.querySelector('#inspector')) return location.reload();
  readAt = new Date();
  const callbacks = {
    beforeAttributeUpdated: (name: string) => name !== 'open' && name !== 'checked',
  };
  for (const part of ['main', '#inspector', '#pass'])
    Idiomorph.morph(element(part), element(part, page), { callbacks });
}

/** Whether its state has changed, which the rest of the page shows too. */
async function lookAgain(part: HTMLElement): Promise<boolean> {
  const fresh = new DOMParser().parseFromString(await markupAt(part.dataset.poll ?? ''), 'text/html').body
    .firstElementChild;
  if (!(fresh instanceof HTMLElement) || !fresh.dataset.poll || fresh.dataset.state !== part.dataset.state) return true;
  if (part.isConnected) Idiomorph.morph(part, fresh);
  return false;
}

/** A page that was left open must not go on saying that a pass has just run. */
function markStale(): void {
  const badge = document.querySelector('#pass:not(.idle)');
  if (!badge) return;
  badge.className = 'badge idle';
  badge.setAttribute('href', location.pathname + location.search);
  badge.textContent = `Read at ${readAt.toLocaleTimeString([], { timeStyle: 'short' })}. Reload`;
}

/** Only unfinished work has `data-poll`, so a quiet page sends nothing. Neither does a hidden one. */
export async function poll(): Promise<never> {
  for (;;) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (Date.now() - readAt.getTime() > STALE_MS) markStale();
    if (document.hidden) continue;
    const parts = [...document.querySelectorAll<HTMLElement>('[data-poll]')];
    const failed =
      (part: HTMLElement) =>
      (failure: Error): false => {
        part.querySelector('small')?.replaceChildren(`Not up to date: ${failure.message}`);
        return false;
      };
    const changes = await Promise.all(parts.map((part) => lookAgain(part).catch(failed(part))));
    if (changes.includes(true)) await refresh().catch(() => {});
  }
}
