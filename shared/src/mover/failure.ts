// How a mover says that it failed.
import type { Failure } from '../api/common.ts';

/** Each value of `failure.kopiaErrorClass`, and whether another pod could do better without anyone's help. */
const curable = {
  /** Network, TLS, a timeout or a server error. */
  RepositoryUnavailable: true,
  Locked: true,
  /** The source could not be read, for another reason than permissions. */
  SourceError: true,
  /** The mover was told to stop: its deadline passed, or its pod was deleted. */
  Interrupted: true,
  Unknown: true,
  /** The wrong password. */
  AuthFailure: false,
  /** The storage refused the backend's keys, or they are missing. */
  AccessDenied: false,
  /** File permissions: of the source, the target or a filesystem repository. */
  PermissionDenied: false,
  /** At connect, the bucket or container does not exist. Later, the snapshot or a path in it does not. */
  NotFound: false,
  /** The storage answers and holds no repository. */
  RepositoryNotInitialized: false,
  /** The storage holds another repository than `uniqueId`, or data without a repository. */
  RepositoryMismatch: false,
  /** Packs that the repository's index names are missing or cut short. */
  RepositoryDamaged: false,
  /** The order cannot be carried out as it is: kopia refuses a setting, or a limit in it was reached. */
  InvalidSpec: false,
  HookFailed: false,
  SeedSourceNotFound: false,
  SeedSourceEmpty: false,
  /** After the copy, some snapshots are missing, or all. */
  SeedIncomplete: false,
  SeedLeftEmpty: false,
} as const;

export type ErrorClass = keyof typeof curable;

export function isCurable(errorClass: ErrorClass): boolean {
  return curable[errorClass];
}

/** The exit code of a failure that no retry cures. A Job's podFailurePolicy should fail the Job on it. */
export const PERMANENT_FAILURE_EXIT_CODE = 78;

/** `failure.op` when the repository could not be opened. */
export const CONNECT_STEP = 'repository connect';

export function failedAtConnect(failure: Failure): boolean {
  return failure.op === CONNECT_STEP;
}
