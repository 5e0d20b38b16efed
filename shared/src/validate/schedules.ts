// Crons, zones and jitter, and the rules of SnapshotSchedule.
import type { CronSpec, KopiurObject, MaintenanceSchedule, SnapshotSchedule } from '../api/index.ts';
import { closest } from '../api/suggest.ts';
import { type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { everFires, parseCron } from '../grammar/cron.ts';
import { parseDuration } from '../grammar/duration.ts';
import { isTimezone, timezoneNames } from '../grammar/timezone.ts';
import { annotations } from '../kube/names.ts';
import { type KindRules, refuse, refuseIf, warn } from './rule.ts';
import { atLeast, duration, timestamp } from './values.ts';

const MAX_JITTER_SECONDS = 86_400;

export function cron(text: string, at: Path): Finding[] {
  const parsed = parseCron(text);
  const never = 'names no date that exists, so it never fires. Correct the day or the month.';
  if ('cron' in parsed) return everFires(parsed.cron) ? [] : warn('warn-never-fires', at, `${quote(text)} ${never}`);
  const fix = 'Write minute, hour, day of month, month and day of week, such as "H 2 * * *".';
  return refuse('cron', at, `${quote(text)} is not a cron expression: ${parsed.problem}. ${fix}`);
}

export function timezone(name: string | undefined, at: Path): Finding[] {
  if (name === undefined || isTimezone(name)) return [];
  const guess = closest(name, timezoneNames());
  const fix = guess ? `Did you mean ${guess}?` : 'Write one in its exact case, such as Europe/Oslo or UTC.';
  return refuse('timezone', at, `${quote(name)} is not the name of an IANA time zone. ${fix}`);
}

type Jittered = { jitter?: string | undefined } | undefined;

export function jitterSyntax(schedule: Jittered, at: Path): Finding[] {
  return duration('jitter-syntax', schedule?.jitter, at.key('jitter'));
}

export function jitterMax(schedule: Jittered, at: Path): Finding[] {
  return refuseIf(
    (parseDuration(schedule?.jitter ?? '0') ?? 0) > MAX_JITTER_SECONDS,
    'jitter-max',
    at.key('jitter'),
    'is above 24h, so a run could slip by more than a day. Shorten it, and use the cron to run less often.',
  );
}

export function cronAndZone(schedule: CronSpec | undefined, at: Path): Finding[] {
  return schedule ? [...cron(schedule.cron, at.key('cron')), ...timezone(schedule.timezone, at.key('timezone'))] : [];
}

export function maintenanceSchedule(schedule: MaintenanceSchedule | undefined, at: Path): Finding[] {
  return [
    ...cronAndZone(schedule?.quick, at.key('quick')),
    ...cronAndZone(schedule?.full, at.key('full')),
    ...timezone(schedule?.timezone, at.key('timezone')),
  ];
}

export function runAnnotations({ kind, metadata }: KopiurObject): Finding[] {
  const at = Path.root.key('metadata', 'annotations');
  const { [annotations.runRequested]: requested, [annotations.runMode]: mode } = metadata.annotations ?? {};
  if (requested === undefined) return [];
  return [
    ...timestamp('run-annotations', requested, at.entry(annotations.runRequested)),
    ...refuseIf(
      kind === 'Maintenance' && mode !== undefined && mode !== 'quick' && mode !== 'full',
      'run-annotations',
      at.entry(annotations.runMode),
      'names no kind of maintenance. Write quick or full.',
    ),
  ];
}

export const SCHEDULE = Path.spec.key('schedule');

function scheduleTarget({ policyRef, policySelector }: SnapshotSchedule['spec']): Finding[] {
  if (!policyRef && !policySelector) {
    const message = 'is missing, so there is nothing to back up. Set policyRef or policySelector.';
    return refuse('schedule-target', Path.spec.key('policyRef'), message);
  }
  const message = 'cannot be combined with policyRef. Remove one of them.';
  return refuseIf(policyRef && policySelector, 'schedule-target', Path.spec.key('policySelector'), message);
}

function warnSubHourly(schedule: CronSpec): Finding[] {
  const parsed = parseCron(schedule.cron);
  if ('problem' in parsed || parsed.cron.minutes.length < 2 || !everFires(parsed.cron)) return [];
  const message = 'fires more than once an hour, and each run leaves Snapshot objects. Keep the retention short.';
  return warn('warn-sub-hourly', SCHEDULE.key('cron'), message);
}

export const scheduleRules: KindRules<SnapshotSchedule> = {
  shared: ({ spec }) => [
    ...scheduleTarget(spec),
    ...cronAndZone(spec.schedule, SCHEDULE),
    ...jitterSyntax(spec.schedule, SCHEDULE),
  ],
  admission: ({ object: { spec } }) => [
    ...jitterMax(spec.schedule, SCHEDULE),
    ...atLeast(
      'starting-deadline',
      0,
      spec.schedule,
      ['startingDeadlineSeconds'],
      SCHEDULE,
      'every slot would count as missed. For no deadline, remove the field.',
    ),
    ...warnSubHourly(spec.schedule),
  ],
  later: [],
};
