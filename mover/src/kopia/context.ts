import type { Logger } from '@kopiur/shared/log';
import type { Progress } from '@kopiur/shared/mover/protocol';
import type { Environment } from '../base/environment.ts';
import type { Endpoint } from '../kopia/repository.ts';
import type { Kopia } from './client.ts';

/** All that an operation takes from the process that runs it: the mover, or the CLI. */
export interface Context {
  /** Holds the credentials, `PATH` and `TMPDIR`. kopia sees only a few of its variables. */
  env: Environment;
  log: Logger;
  /** Aborted when the process is told to stop. */
  signal: AbortSignal;
  /** Gets what kopia prints on stderr, without secrets. */
  echo?: ((line: string) => void) | undefined;
  progress?: (progress: Progress) => void;
  /** Leaves words that outlast the process if it is killed. They replace the last ones. */
  leaveWord?: (text: string) => Promise<void>;
  /** Takes the place of the kopia program and its files. The simulation runs the mover over its model in this way. */
  standIn?: (endpoint: Endpoint) => Kopia;
}
