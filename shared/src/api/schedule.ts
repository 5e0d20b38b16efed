import {
  bool,
  defaulted,
  eitherRules,
  type Infer,
  int,
  object,
  oneOf,
  optional,
  optionals,
  string,
  uint,
} from './build.ts';
import { Cascade, cronFields, objectRef, statusFields } from './common.ts';
import { LabelSelector } from './kubernetes.ts';

export const SnapshotScheduleSpec = object(
  {
    policyRef: optional(objectRef('SnapshotPolicy'), 'Set this or policySelector.'),
    policySelector: optional(LabelSelector, "Every matching policy in the schedule's namespace."),
    schedule: object({
      ...cronFields,
      runOnCreate: defaulted(bool, false, 'Also fire once when the schedule is created.'),
      suspend: optional(bool),
      concurrencyPolicy: defaulted(
        oneOf('Forbid', 'Allow', 'Replace'),
        'Forbid',
        'If an earlier run is still going: wait for it, run beside it, or cancel it.',
      ),
      startingDeadlineSeconds: optional(int, 'Skip a slot that is later than this.'),
    }),
    failedJobsHistoryLimit: defaulted(uint, 10, 'How many Failed Snapshots to keep.'),
    deletion: optional(
      object({
        onScheduleDelete: defaulted(Cascade, 'Retain', 'Whether deleting the schedule may erase its kopia snapshots.'),
      }),
    ),
  },
  { rules: eitherRules('policyRef', 'policySelector') },
);
export type SnapshotScheduleSpec = Infer<typeof SnapshotScheduleSpec>;

const Slot = object({
  ...optionals(string, 'at', 'scheduledAt', 'timezone', 'jitter', 'cron'),
  snapshotRef: optional(object({ name: string })),
});
export type Slot = Infer<typeof Slot>;

export const SnapshotScheduleStatus = object({
  ...statusFields,
  ...optionals(Slot, 'lastSchedule', 'nextSchedule', 'lastSuccessfulSchedule'),
  consecutiveFailures: optional(int),
});
export type SnapshotScheduleStatus = Infer<typeof SnapshotScheduleStatus>;
