// What a pass remembers under `status.pass`. Programs import only the type; docs/reasons.md shows the list.
import type { KopiurKind } from './kinds.ts';

const REPOSITORIES = ['Repository', 'ClusterRepository'] as const;
const REPLICATIONS = ['RepositoryReplication', 'SnapshotReplication'] as const;

/** A key that ends in `*` stands for several. Later releases must still read each note, so none changes its shape. */
export const NOTES = [
  { key: 'connect', on: REPOSITORIES, holds: 'How the last connect ended, and with which spec and credentials.' },
  { key: 'scan', on: REPOSITORIES, holds: 'How far a scan has come, and which backups were erased since it began.' },
  { key: 'password', on: REPOSITORIES, holds: 'A change of the password is owed, and how its last Job failed.' },
  { key: 'seed', on: REPOSITORIES, holds: 'Why and when the last attempt to seed failed.' },
  {
    key: 'applyingMaintenance',
    on: REPOSITORIES,
    holds: 'Its Maintenance is being written. If it stays, that failed.',
  },
  { key: 'serviceAnnotations', on: REPOSITORIES, holds: "The annotations on the web UI's Service that are ours." },
  { key: 'reinitializeAck', on: REPOSITORIES, holds: 'The idle `allow-reinitialize` that an Event has told of.' },
  {
    key: 'ignoredMassDeletionAck',
    on: REPOSITORIES,
    holds: 'The bad `allow-mass-deletion` that an Event has told of.',
  },
  {
    key: 'notify',
    on: ['SnapshotPolicy', ...REPOSITORIES],
    holds: 'For each receiver: what it was told, and the notices that wait.',
  },
  { key: 'abandonedClaims', on: REPOSITORIES, holds: 'Deleted staged claims whose retained volumes may yet appear.' },
  { key: 'lockedOut', on: ['SnapshotPolicy'], holds: 'The repositories that it cannot open. The webhook reads this.' },
  { key: 'verified', on: ['SnapshotPolicy'], holds: 'When each tier of verification last passed, by repository.' },
  {
    key: 'verify-*',
    on: ['SnapshotPolicy'],
    holds: "One repository's verification: its run, next slots and failures.",
  },
  { key: 'drill-*', on: ['SnapshotPolicy'], holds: "One repository's drill, until its claim and its Job are gone." },
  { key: 'pinnedAt', on: ['SnapshotSchedule'], holds: 'When the next slot was last worked out or checked.' },
  { key: 'retries', on: ['SnapshotSchedule'], holds: 'How often the last slot was taken again after an outage.' },
  { key: 'heldSlot', on: ['SnapshotSchedule'], holds: 'The last slot, and the policies that still wait to take it.' },
  { key: 'firedEarly', on: ['SnapshotSchedule'], holds: 'The last slot that a wrong clock fired before its time.' },
  { key: 'slot', on: ['Snapshot', ...REPLICATIONS], holds: "Its place in the queue of a repository's runs." },
  { key: 'run', on: ['Snapshot'], holds: 'The run is admitted: the user that it inherited, and its lost results.' },
  { key: 'beforeHooks', on: ['Snapshot'], holds: 'The `beforeSnapshot` hooks, and which of them runs.' },
  { key: 'afterHooks', on: ['Snapshot'], holds: 'The `afterSnapshot` hooks that it owes, and which of them runs.' },
  { key: 'captureHooks', on: ['Snapshot'], holds: 'The `afterCapture` hooks that it owes, and which of them runs.' },
  { key: 'cut', on: ['Snapshot'], holds: 'The CSI snapshot after which the app may thaw, and how that thaw failed.' },
  { key: 'beforeRestoreHooks', on: ['Restore'], holds: 'The `beforeRestore` hooks, and which of them runs.' },
  {
    key: 'afterRestoreHooks',
    on: ['Restore'],
    holds: 'The `afterRestore` hooks that it owes, and which of them runs.',
  },
  { key: 'hookPods', on: ['Snapshot', 'Restore'], holds: 'The pod that each selector of its hooks chose.' },
  { key: 'hooksLead', on: ['Snapshot'], holds: 'It runs the hooks for its slot, and how far the freeze has come.' },
  { key: 'hooksWith', on: ['Snapshot'], holds: 'The Snapshot of its slot that runs the hooks for it.' },
  {
    key: 'verdict',
    on: ['Snapshot', 'Restore'],
    holds: 'How the run ended, until the app is thawed and the stage is gone.',
  },
  { key: 'pinning', on: ['Snapshot'], holds: 'A pin Job is ordered, so the id on record may be stale.' },
  {
    key: 'repeats',
    on: ['Snapshot', 'Restore'],
    holds: 'How often its Job was started again because its result or its pod was lost.',
  },
  {
    key: 'cacheless',
    on: [...REPOSITORIES, ...REPLICATIONS, 'SnapshotPolicy', 'Snapshot', 'Restore', 'Maintenance'],
    holds: 'When a Job last waited in vain for its cache claim.',
  },
  { key: 'inARow', on: ['Snapshot'], holds: "How many backups this installation has made since another's." },
  { key: 'followedStranger', on: ['Snapshot'], holds: 'The id of the backup before it, if that was not on record.' },
  { key: 'sourceUniqueId', on: ['Snapshot'], holds: "kopia's id of the repository that this copy came from." },
  { key: 'erasure', on: ['Snapshot'], holds: 'Since when it is ready to be erased, and the last batch that failed.' },
  { key: 'fills', on: ['Restore'], holds: 'For each claim: its question to the repository, its choice, any outage.' },
  { key: 'target', on: ['Restore'], holds: 'What a Job last saw in the claim: whether it is empty, and its owner.' },
  { key: 'relayed', on: ['Restore'], holds: 'The mover pod that has a relay, so its command may have started.' },
  { key: 'marked', on: ['Restore'], holds: 'The claim that is marked as half restored.' },
  { key: 'rollback', on: ['Restore'], holds: 'The workloads that it must start again, and whether it has written.' },
  { key: 'runs', on: ['Maintenance'], holds: 'Its run, next slots and failures.' },
  { key: 'yielded', on: ['Maintenance'], holds: 'The last run yielded to another holder of the lease.' },
  { key: 'run', on: REPLICATIONS, holds: 'Its run, next slot and failures.' },
  { key: 'missingIndex', on: ['RepositoryReplication'], holds: "An index of the mirror's that the source never had." },
] as const satisfies readonly { key: string; on: readonly KopiurKind[]; holds: string }[];

type Expanded<Key> = Key extends `${infer Stem}*` ? `${Stem}${string}` : Key;

export type NoteKey = Expanded<(typeof NOTES)[number]['key']>;
