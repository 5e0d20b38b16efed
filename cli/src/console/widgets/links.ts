// Addresses, and the controls that lead to them.
import type { KopiurObject } from '@kopiur/controller/kube';
import { html } from 'hono/html';
import { ChevronLeft, ChevronRight, type IconNode } from 'lucide';
import { LISTS } from '../reports/lists.ts';
import type { Target } from '../request/fields.ts';
import type { Right } from '../request/rights.ts';
import { refusalOf, type Visit } from '../request/visit.ts';
import { type Content, type Html, icon } from './markup.ts';

export type Query = Record<string, string | number | undefined>;

/** It keeps the namespace, unless `query` has that key. */
export function href({ host, namespace }: Visit, path: string, query: Query = {}): string {
  const pairs = Object.entries({ namespace, ...query }).flatMap(([key, value]) => (value ? [[key, `${value}`]] : []));
  return `${host.base}${path}${pairs.length > 0 ? `?${new URLSearchParams(pairs)}` : ''}`;
}

export function targetOf({ kind, metadata: { name, namespace } }: KopiurObject): Target {
  return { kind, name, namespace };
}

export function keyOf({ kind, namespace = '', name }: Target): string {
  return `${kind}/${namespace}/${name}`;
}

export function listPageOf({ kind }: Target): string {
  const [name = 'snapshots'] = Object.entries(LISTS).find(([, kinds]) => kinds.some((each) => each === kind)) ?? [];
  return `/${name}`;
}

/** The script opens the object beside whichever page is shown. The address opens it beside its own list. */
export function inspectAttributes(visit: Visit, target: Target): Html {
  const inspect = keyOf(target);
  return html`href="${href(visit, listPageOf(target), { inspect })}" data-inspect="${inspect}"`;
}

export function inspectLink(visit: Visit, target: Target, content: Content = target.name): Html {
  return html`<a ${inspectAttributes(visit, target)}>${content}</a>`;
}

export function objectCell(visit: Visit, target: Target): Html {
  return html`<span class="name">${inspectLink(visit, target)}${!visit.namespace && html`<small>${target.namespace ?? 'cluster-wide'}</small>`}</span>`;
}

export interface Button {
  label: string;
  shape: IconNode;
  /** The dialog that it opens, and what that is about. */
  dialog: string;
  query: Query & { namespace: string | undefined };
  right: Right;
  style?: 'primary' | 'danger';
}

/** One that is forbidden stays, disabled, with the reason beside it. */
export async function button(
  visit: Visit,
  { label, shape, dialog, query, right, style }: Button,
): Promise<Awaited<Html>> {
  const refusal = await refusalOf(visit, right, query.namespace);
  if (refusal) return forbidden(label, shape, refusal);
  return html`<button type="button" class="button ${style}" data-dialog="${href(visit, `/parts/dialog/${dialog}`, query)}">${icon(shape)}${label}</button>`;
}

export function forbidden(label: string, shape: IconNode, reason: string): Html {
  return html`<span class="forbidden"><button type="button" class="button" disabled>${icon(shape)}${label}</button><small>${reason}</small></span>`;
}

/** It always says how many there are. */
export function pager(visit: Visit, total: number, offset: number, limit: number): Html {
  const to = (start: number): string => href(visit, visit.path, { ...visit.query, inspect: undefined, offset: start });
  const end = Math.min(total, offset + limit);
  return html`<nav class="pager" aria-label="Pages">
    <span class="muted">${offset < end ? `${offset + 1}–${end}` : 'None'} of ${total.toLocaleString('en')}</span>
    ${offset > 0 && html`<a class="button" href="${to(Math.max(0, offset - limit))}">${icon(ChevronLeft)}Previous</a>`}
    ${end < total && html`<a class="button" href="${to(end)}">Next${icon(ChevronRight)}</a>`}
  </nav>`;
}
