import { defaulted, type Infer, int, list, object, openEnum, optional, optionals, required, string } from './build.ts';
import { CredentialProjection, MaintenanceSchedule, RepositoryRef, statusFields, TakeoverPolicy } from './common.ts';
import { FailurePolicy, MoverSpec } from './mover.ts';

export const MaintenanceSpec = object({
  repository: RepositoryRef,
  schedule: MaintenanceSchedule,
  ownership: object({
    owner: required(string, 'The name under which this object holds the maintenance lease.'),
    ownerAliases: optional(list(string), 'Earlier names that count as this one.'),
    takeoverPolicy: defaulted(TakeoverPolicy, 'Never', 'If another holds the lease: yield, yield and ask, or take it.'),
  }),
  mover: optional(MoverSpec),
  failurePolicy: optional(FailurePolicy),
  credentialProjection: optional(CredentialProjection),
});
export type MaintenanceSpec = Infer<typeof MaintenanceSpec>;

const MaintenanceRun = object({
  ...optionals(string, 'lastRunAt', 'nextScheduledAt', 'lastHandledAt'),
  ...optionals(int, 'consecutiveFailures', 'lastContentReclaimedBytes'),
});

export const MaintenanceStatus = object({
  ...statusFields,
  ownership: optional(object(optionals(string, 'owner', 'claimedAt'))),
  ...optionals(MaintenanceRun, 'quick', 'full'),
  manualRun: optional(
    object({
      ...optionals(string, 'requestedAt', 'completedAt'),
      mode: optional(openEnum('quick', 'full')),
      phase: optional(openEnum('Running', 'Succeeded', 'Failed')),
    }),
    'The answer to the run-requested annotation.',
  ),
  observedIndexBlobs: optional(object({ count: defaulted(int, 0), observedAt: defaulted(string, '') })),
});
export type MaintenanceStatus = Infer<typeof MaintenanceStatus>;
