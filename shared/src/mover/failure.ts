// How a mover says that it failed.
import type { Failure } from '../api/common.ts';

/**
 * Each value of `failure.kopiaErrorClass`, and what may cure it. `retry`: another pod, at once. `time`: no other pod of
 * this Job, but the world may change unaided, as when a bucket is created a little later. `person`: only an edit.
 */
const cures = {
  /** Network, TLS, a timeout or a server error. */
  RepositoryUnavailable: 'retry',
  Locked: 'retry',
  /** The source could not be read, for another reason than permissions. */
  SourceError: 'retry',
  /** The mover was told to stop: its deadline passed, or its pod was deleted. */
  Interrupted: 'retry',
  Unknown: 'retry',
  /** The wrong password. */
  AuthFailure: 'person',
  /** The storage refused the backend's keys, or they are missing. */
  AccessDenied: 'person',
  /** File permissions: of the source, the target or a filesystem repository. */
  PermissionDenied: 'person',
  /** At connect, the bucket or container does not exist. Later, the snapshot or a path in it does not. */
  NotFound: 'time',
  /** The storage answers and holds no repository. */
  RepositoryNotInitialized: 'time',
  /** The storage holds another repository than `uniqueId`, or data without a repository. */
  RepositoryMismatch: 'person',
  /** Packs that the repository's index names are missing or cut short. */
  RepositoryDamaged: 'time',
  /** The order cannot be carried out as it is: kopia refuses a setting, or a limit in it was reached. */
  InvalidSpec: 'person',
  /** The storage has no room left, or its quota is used up. */
  RepositoryFull: 'time',
  /** The volume that is restored into has no room left. */
  TargetFull: 'person',
  HookFailed: 'time',
  /** A stream's command failed, wrote nothing, ran out of time, or had no single pod. */
  StreamFailed: 'time',
  SeedSourceNotFound: 'time',
  SeedSourceEmpty: 'time',
  /** After the copy, some snapshots are missing, or all. */
  SeedIncomplete: 'time',
  SeedLeftEmpty: 'time',
} as const;

export type ErrorClass = keyof typeof cures;

export function isCurable(errorClass: ErrorClass): boolean {
  return cures[errorClass] === 'retry';
}

/** False for a class that this release does not know. */
export function needsPerson(errorClass: string): boolean {
  return Object.entries(cures).some(([name, cure]) => name === errorClass && cure === 'person');
}

/** The exit code of a failure that no retry cures. A Job's podFailurePolicy should fail the Job on it. */
export const PERMANENT_FAILURE_EXIT_CODE = 78;

/** `failure.op` when the repository could not be opened. */
export const CONNECT_STEP = 'repository connect';

export function failedAtConnect(failure: Failure): boolean {
  return failure.op === CONNECT_STEP;
}
