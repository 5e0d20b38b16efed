// Which policies a schedule runs, and the zone and jitter that follow from them.

import { parseDuration } from '@kopiur/shared/duration';
import { policyRepositories } from '@kopiur/shared/repository-key';
import { matchesSelector } from '@kopiur/shared/selector';
import type { SnapshotPolicy, SnapshotSchedule } from '../../kube/objects.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { indexOf, type Round } from '../../pass/round.ts';

export interface Selection {
  /** Suspended ones too: they are passed over when a slot fires. */
  policies: SnapshotPolicy[];
  /** The names of those that match a selector and cannot be read. */
  unreadable?: string[] | undefined;
  /** Why a slot that is due must wait. */
  hold?: Outcome | undefined;
}

const policiesIn = indexOf(
  ({ view }) => view.all('SnapshotPolicy'),
  ({ metadata }) => metadata.namespace,
);

export function selectionOf(round: Round, { metadata: { namespace }, spec }: SnapshotSchedule): Selection {
  const { policyRef, policySelector = {} } = spec;
  const unreadable = round.view
    .unreadable('SnapshotPolicy')
    .map(({ object }) => object.metadata)
    .filter(
      (each) =>
        each.namespace === namespace &&
        (policyRef ? each.name === policyRef.name : matchesSelector(policySelector, each.labels)),
    )
    .map(({ name }) => name);
  if (!policyRef) {
    const matching = policiesIn(round, namespace).filter(
      ({ metadata }) => !metadata.deletionTimestamp && matchesSelector(policySelector, metadata.labels),
    );
    return { policies: matching.toSorted((a, b) => a.metadata.name.localeCompare(b.metadata.name)), unreadable };
  }
  if (unreadable.length > 0) return { policies: [], hold: awaitReadable(policyRef.name) };
  if (policyRef.namespace && policyRef.namespace !== namespace) {
    const message = `A schedule runs only policies of its own namespace. Move it to ${policyRef.namespace}.`;
    return { policies: [], hold: stalled('InvalidSpec', message) };
  }
  const policy = round.view.find('SnapshotPolicy', policyRef.name, namespace);
  if (policy && !policy.metadata.deletionTimestamp) return { policies: [policy] };
  const message = `SnapshotPolicy ${policyRef.name} does not exist, so no backup can start. Create it, or correct spec.policyRef.`;
  return { policies: [], hold: waiting('MissingDependency', message, { event: 'Warning' }) };
}

export function awaitReadable(policy: string): Outcome {
  return stalled('MissingDependency', `SnapshotPolicy ${policy} cannot be read. Correct it.`);
}

/** A part is absent while the objects that decide it cannot be read. That never moves a booked slot. */
export interface Timing {
  timezone: string | undefined;
  jitter: string | undefined;
  zonesDisagree: boolean;
}

export function timingOf(
  { view }: Round,
  { spec: { schedule } }: SnapshotSchedule,
  { policies, hold, unreadable }: Selection,
): Timing {
  const repositories = policies
    .flatMap(policyRepositories)
    .map((ref) => view.readable(ref.kind, ref.name, ref.namespace));
  const known = !hold && !unreadable?.length && repositories.every((repository) => repository !== undefined);
  const defaults = repositories.map((repository) => repository?.spec.scheduleDefaults);
  const zones = new Set(defaults.map((each) => each?.timezone ?? 'UTC'));
  const jitters = new Set(defaults.map((each) => jitterSeconds(each?.jitter)));
  return {
    timezone: schedule.timezone ?? (known ? (zones.size === 1 && defaults[0]?.timezone) || 'UTC' : undefined),
    jitter: schedule.jitter ?? (known ? (jitters.size === 1 && defaults[0]?.jitter) || '0s' : undefined),
    zonesDisagree: known && schedule.timezone === undefined && zones.size > 1,
  };
}

export function jitterSeconds(jitter: string | undefined): number {
  return parseDuration(jitter ?? '0') ?? 0;
}
