import { bool, defaulted, documented, type Infer, int, object, oneOf, optional, string, uint } from './build.ts';
import { Cascade, cronFields, objectRef, statusFields } from './common.ts';
import { LabelSelector } from './kubernetes.ts';

export const SnapshotScheduleSpec = object(
  {
    policyRef: optional(objectRef('SnapshotPolicy'), 'Set this or policySelector.'),
    policySelector: optional(LabelSelector, "Every matching policy in the schedule's namespace."),
    schedule: object({
      ...cronFields,
      runOnCreate: defaulted(bool, false, 'Also fire once when the schedule is created.'),
      suspend: optional(bool, 'Create no Snapshots.'),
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
  { alternatives: ['policyRef', 'policySelector'] },
);
export type SnapshotScheduleSpec = Infer<typeof SnapshotScheduleSpec>;

const Slot = object({
  ...documented(string, {
    at: 'When the slot fires, jitter included.',
    scheduledAt: 'An older name of at.',
    timezone: 'The zone that the slot was worked out in.',
    jitter: 'The jitter that it was worked out with.',
    cron: 'The cron that it was worked out from.',
  }),
  snapshotRef: optional(object({ name: string })),
});
export type Slot = Infer<typeof Slot>;

export const SnapshotScheduleStatus = object({
  ...statusFields,
  ...documented(Slot, {
    lastSchedule: 'The slot that fired last.',
    nextSchedule: 'The slot that fires next.',
    lastSuccessfulSchedule: 'The last slot that succeeded.',
  }),
  consecutiveFailures: optional(int, 'Failed runs since the last success.'),
});
export type SnapshotScheduleStatus = Infer<typeof SnapshotScheduleStatus>;
