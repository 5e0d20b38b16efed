import { defaulted, documented, type Infer, int, list, object, openEnum, optional, required, string } from './build.ts';
import { CredentialProjection, MaintenanceSchedule, RepositoryRef, statusFields, TakeoverPolicy } from './common.ts';
import { FailurePolicy, MoverSpec } from './mover.ts';

export const MaintenanceSpec = object({
  repository: required(RepositoryRef, 'The repository to maintain.'),
  schedule: MaintenanceSchedule,
  ownership: object({
    owner: required(string, 'The name under which this object holds the maintenance lease.'),
    ownerAliases: optional(list(string), 'Earlier names that count as this one.'),
    takeoverPolicy: defaulted(TakeoverPolicy, 'Never', 'If another holds the lease: yield, yield and ask, or take it.'),
  }),
  mover: optional(MoverSpec, "Laid over the repository's moverDefaults."),
  failurePolicy: optional(FailurePolicy, 'Retries and deadlines of the Job.'),
  credentialProjection: optional(CredentialProjection, 'For a repository whose Secrets are in another namespace.'),
});
export type MaintenanceSpec = Infer<typeof MaintenanceSpec>;

const MaintenanceRun = object({
  ...documented(string, {
    lastRunAt: 'When it last ran.',
    nextScheduledAt: 'When it is due.',
    lastHandledAt: 'When a slot was last served, even if the run only yielded the lease.',
  }),
  ...documented(int, {
    consecutiveFailures: 'Failed runs since the last success.',
    lastContentReclaimedBytes: 'The storage that the last run freed, if measured.',
  }),
});

export const MaintenanceStatus = object({
  ...statusFields,
  ownership: optional(
    object(
      documented(string, {
        owner: 'Who holds the lease.',
        claimedAt: 'Since when.',
      }),
    ),
  ),
  ...documented(MaintenanceRun, {
    quick: 'The record of quick maintenance.',
    full: 'The record of full maintenance.',
  }),
  manualRun: optional(
    object({
      ...documented(string, {
        requestedAt: "The annotation's value.",
        completedAt: 'When that run ended.',
      }),
      mode: optional(openEnum('quick', 'full')),
      phase: optional(openEnum('Running', 'Succeeded', 'Failed')),
    }),
    'The answer to the run-requested annotation.',
  ),
  observedIndexBlobs: optional(object({ count: defaulted(int, 0), observedAt: defaulted(string, '') })),
});
export type MaintenanceStatus = Infer<typeof MaintenanceStatus>;
