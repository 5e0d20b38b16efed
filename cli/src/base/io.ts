import type { Readable, Writable } from 'node:stream';

/** What a command uses of `process`. Tests pass their own. */
export interface Io {
  stdin: Readable & { isTTY?: boolean };
  stdout: Writable & { isTTY?: boolean };
  stderr: Writable & { isTTY?: boolean };
  env: NodeJS.ProcessEnv;
  /** A command sets 1 when it has reported a failure itself. Whatever it throws is reported for it. */
  exitCode?: number | string | null | undefined;
}

/** The command line is wrong: exit code 2. Any other error gives 1. */
export class UsageError extends Error {}
