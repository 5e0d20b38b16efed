// The small parts of every page. `html` escapes all that is put into it, and only icons are exempt.
import { formatBytes } from '@kopiur/shared/quantity';
import { html, raw } from 'hono/html';
import { CircleCheck, CircleHelp, CirclePause, CircleX, type IconNode, LoaderCircle, TriangleAlert } from 'lucide';
import { relativeTime } from '../../report/columns.ts';
import type { State, Tone } from '../reports/state.ts';

export type Html = ReturnType<typeof html>;
export type Content = Html | string | number | false | undefined | Content[];

export function icon(shapes: IconNode): Html {
  const attributes = (values: object): string =>
    Object.entries(values)
      .map(([key, value]) => `${key}="${value}"`)
      .join(' ');
  const inner = shapes.map(([tag, values]) => `<${tag} ${attributes(values)}/>`).join('');
  return raw(`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true">${inner}</svg>`);
}

/** Each tone has a shape of its own, so that none is told by colour alone. */
export const TONE_ICONS: Record<Tone, IconNode> = {
  good: CircleCheck,
  bad: CircleX,
  warn: TriangleAlert,
  busy: LoaderCircle,
  idle: CirclePause,
  unknown: CircleHelp,
};

export function badge({ tone, word }: State): Html {
  return html`<span class="badge ${tone}">${icon(TONE_ICONS[tone])}${word}</span>`;
}

export function notice(tone: Tone, content: Content): Html {
  return html`<div class="notice ${tone}">${icon(TONE_ICONS[tone])}<div>${content}</div></div>`;
}

export function notices(lines: readonly string[]): Content {
  return lines.map((line) => notice('unknown', line));
}

export function empty(shape: IconNode, title: string, advice: Content): Html {
  return html`<div class="card empty">${icon(shape)}<h2>${title}</h2><div>${advice}</div></div>`;
}

/** Our own sentences mark code with backticks. */
export function prose(text: string): Content {
  return text.split('`').map((part, index) => (index % 2 === 1 ? html`<code>${part}</code>` : part));
}

const utc = (options: Intl.DateTimeFormatOptions) => new Intl.DateTimeFormat('en-GB', { ...options, timeZone: 'UTC' });
export const DAY = utc({ day: 'numeric', month: 'short' });
export const CLOCK = utc({ timeStyle: 'short' });
const MOMENT = utc({ dateStyle: 'medium', timeStyle: 'medium' });

export function moment(time: number): string {
  return Number.isFinite(time) ? `${MOMENT.format(time)} UTC` : 'an unknown time';
}

export function ago(time: string | number | undefined, now: number): Content {
  const date = new Date(time ?? Number.NaN);
  if (Number.isNaN(date.getTime())) return undefined;
  const stamp = date.toISOString();
  return html`<time datetime="${stamp}" title="${moment(date.getTime())}">${relativeTime(stamp, now)}</time>`;
}

export function size(bytes: number | undefined): string | undefined {
  return bytes === undefined ? undefined : formatBytes(bytes);
}

export type Columns<Row> = Record<string, (row: Row) => Content>;

/** On a phone each row becomes a card, whose lines take their titles from `data-label`. */
export function table<Row>(label: string, columns: Columns<Row>, rows: readonly Row[]): Html {
  const cells = (row: Row): Html[] =>
    Object.entries(columns).map(
      ([title, cellOf]) => html`<td data-label="${title}">${cellOf(row) ?? html`<span class="muted">–</span>`}</td>`,
    );
  return html`<div class="card scroll" role="region" aria-label="${label}" tabindex="0"><table class="stack">
    <thead><tr>${Object.keys(columns).map((title) => html`<th scope="col">${title}</th>`)}</tr></thead>
    <tbody>${rows.map((row) => html`<tr>${cells(row)}</tr>`)}</tbody>
  </table></div>`;
}

/** Those without a value are left out. */
export function facts(pairs: Record<string, Content>): Html {
  const known = Object.entries(pairs).filter(([, value]) => value !== undefined && value !== false && value !== '');
  return html`<dl class="facts">${known.map(([title, value]) => html`<dt>${title}</dt><dd>${value}</dd>`)}</dl>`;
}

export function code(label: string, text: string): Html {
  return html`<pre role="group" aria-label="${label}" tabindex="0">${text}</pre>`;
}

export function options(
  values: readonly (readonly [value: string, label: string])[],
  chosen: string | undefined,
): Content {
  return values.map(
    ([value, label]) => html`<option value="${value}" ${value === chosen && 'selected'}>${label}</option>`,
  );
}

export function hidden(values: Record<string, string | undefined>): Content {
  return Object.entries(values).map(
    ([name, value]) => value && html`<input type="hidden" name="${name}" value="${value}">`,
  );
}
