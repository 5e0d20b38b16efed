// An app's backups, one square a day.
import type { Snapshot } from '@kopiur/controller/kube';
import { html } from 'hono/html';
import { DAY_MS, type Day, daysOf } from '../reports/history.ts';
import { counted } from '../reports/overview.ts';
import type { Visit } from '../request/visit.ts';
import { inspectAttributes, targetOf } from './links.ts';
import { DAY, type Html } from './markup.ts';

export const STRIP_DAYS = 30;
const WEEKS = 15;

const WORDS: Record<Day['state'], string> = {
  good: 'backed up',
  mixed: 'partly failed',
  failed: 'failed',
  lost: 'lost',
  gap: 'no backup',
  none: 'nothing yet',
};

export function legend(): Html {
  const states = ['good', 'mixed', 'failed', 'lost', 'gap'] as const;
  return html`<p class="legend">${states.map((state) => html`<span><i class="day ${state}"></i>${WORDS[state]}</span>`)}
    <span>Days are in UTC. Retention leaves gaps too.</span></p>`;
}

/** Gives a function, so that the rows of a table share their dates. */
export function strips(now: number): (snapshots: readonly Snapshot[]) => Html {
  const dates = daysOf([], STRIP_DAYS, now).map(({ time }) => DAY.format(time));
  return (snapshots) => {
    const days = daysOf(snapshots, STRIP_DAYS, now);
    const counts = Object.entries(WORDS).flatMap(([state, word]) => {
      const count = days.filter((day) => day.state === state).length;
      return count > 0 ? `${counted(count, 'day')} ${word}` : [];
    });
    const squares = days.map(
      ({ state }, index) => html`<i class="day ${state}" title="${dates[index]}: ${WORDS[state]}"></i>`,
    );
    return html`<span class="strip" role="img" aria-label="${counts.join(', ')}">${squares}</span>`;
  };
}

/** Weeks side by side, from Monday down. A day leads to its backup. */
export function calendar(visit: Visit, snapshots: readonly Snapshot[]): Html {
  const weekday = (new Date(visit.now).getUTCDay() + 6) % 7;
  const days = daysOf(snapshots, (WEEKS - 1) * 7 + weekday + 1, visit.now);
  const month = (time: number): string | undefined => DAY.format(time).split(' ')[1];
  const squares = days.map(({ time, state, snapshot }, index) => {
    const title = `${DAY.format(time)}: ${WORDS[state]}`;
    const heading = index % 7 === 0 && html`<small>${month(time) !== month(time - 7 * DAY_MS) && month(time)}</small>`;
    return snapshot
      ? html`${heading}<a class="day ${state}" title="${title}" aria-label="${title}" ${inspectAttributes(visit, targetOf(snapshot))}></a>`
      : html`${heading}<i class="day ${state}" title="${title}"></i>`;
  });
  const weekdays = ['', 'Mon', '', 'Wed', '', 'Fri', '', 'Sun'].map((name) => html`<small>${name}</small>`);
  return html`<div class="calendar" role="group" aria-label="Backups by day">${weekdays}${squares}</div>${legend()}`;
}
