import type { Logger } from '@kopiur/shared/log';
import type { Progress } from '@kopiur/shared/mover/protocol';

export type Environment = Readonly<Record<string, string | undefined>>;

/** All that an operation takes from the process that runs it: the mover, or the CLI. */
export interface Context {
  /** Holds the credentials, `PATH` and `TMPDIR`. kopia sees only a few of its variables. */
  env: Environment;
  log: Logger;
  /** Aborted when the process is told to stop. */
  signal: AbortSignal;
  progress?: (progress: Progress) => void;
}
