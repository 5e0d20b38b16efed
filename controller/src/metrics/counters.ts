// Counters outlive a pass as JSON, beside the rendered text.
import { isKopiurKind, KOPIUR_KINDS } from '@kopiur/shared/api';
import * as v from 'valibot';
import { addressOf, describe } from '../kube/api.ts';
import { COUNTERS, type Count, type CounterName, countOf } from '../pass/counts.ts';
import type { Fault } from '../pass/faults.ts';
import type { Report } from '../pass/options.ts';
import type { View } from '../pass/view.ts';
import { fit } from './render.ts';

const MAX_BYTES = 200_000;

const Stored = v.pipe(
  v.string(),
  v.parseJson(),
  v.array(
    v.object({
      name: v.string(),
      labels: v.record(v.pipe(v.string(), v.regex(/^[a-z][a-z_]*$/)), v.string()),
      value: v.pipe(v.number(), v.finite(), v.minValue(0)),
      owner: v.optional(v.string()),
    }),
  ),
);

function isCounterName(name: string): name is CounterName {
  return Object.hasOwn(COUNTERS, name);
}

/** Counters that cannot be read start again from nothing, which Prometheus takes for a restart. */
export function readCounters(json: string | undefined): Count[] {
  const stored = v.safeParse(Stored, json);
  if (!stored.success) return [];
  return stored.output.flatMap(({ name, ...rest }) => (isCounterName(name) ? [{ name, ...rest }] : []));
}

/** What the planners counted with the writes that took effect, and what the pass has to say of itself. */
export function incrementsOf({ applied, faults, seconds }: Report): Count[] {
  const errors = faults.map((fault) =>
    countOf('controller_reconcile_errors_total', { kind: fault.kind ?? 'none', class: classOf(fault) }),
  );
  if (applied.length === 0) return errors;
  const written = new Map(applied.map(({ target }) => [describe(addressOf(target)), target.kind]));
  return [
    countOf('busy_passes_total', {}),
    { name: 'busy_pass_seconds_total', labels: {}, value: seconds },
    ...errors,
    ...[...written.values()].filter(isKopiurKind).map((kind) => countOf('controller_reconciliations_total', { kind })),
    ...applied.flatMap((action) => (action.type === 'event' ? [] : (action.counts ?? []))),
  ];
}

function classOf({ transient, reason }: Fault): string {
  if (transient) return 'transient';
  return reason === 'InvariantViolated' ? 'terminal' : 'structural';
}

/** The newest to move come first, so those that are cut for size are the ones that have long stood still. */
export function advanceCounters(before: readonly Count[], increments: readonly Count[], view: View): Count[] {
  const totals = new Map<string, Count>();
  for (const count of [...increments, ...before]) {
    const key = count.name + JSON.stringify(count.labels);
    totals.set(key, { ...count, value: count.value + (totals.get(key)?.value ?? 0) });
  }
  const owners = new Set(
    KOPIUR_KINDS.flatMap((kind) =>
      [...view.lastSeen(kind), ...view.unreadable(kind).map(({ object }) => object)].map((object) =>
        describe(addressOf(object)),
      ),
    ),
  );
  const isSettled = (owner: string): boolean => {
    const [kind, namespace = ''] = owner.split('/');
    return kind === 'Snapshot' && !view.hasRead({ namespace });
  };
  const current = [...totals.values()].filter(
    ({ owner }) => owner === undefined || owners.has(owner) || isSettled(owner),
  );
  return fit(current, MAX_BYTES);
}
