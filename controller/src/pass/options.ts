// What a pass is given, and what it tells.
import type { Logger } from '@kopiur/shared/log';
import type { Api } from '../kube/api.ts';
import type { Settings } from '../settings.ts';
import type { Action } from './actions.ts';
import type { Writer } from './apply.ts';
import type { Clock } from './clock.ts';
import type { Fault } from './faults.ts';
import type { Planner } from './planner.ts';
import type { Scope } from './records.ts';

export interface Pass {
  api: Api;
  clock: Clock;
  log: Logger;
  settings: Settings;
  planners: readonly Planner[];
  /** Names this pass on the Lease and in Events. */
  instance: string;
  /** The pod that it runs in. */
  podName?: string;
  /** Set if someone waits for its end: how long it may stay merely because it is warm. */
  warmLimitSeconds?: number | undefined;
  /** Runs after the last round, while the Lease is still held. */
  publish?(report: Report, writer: Writer): Promise<void>;
  /** Asks the pass to end after the writes that are under way. */
  signal?: AbortSignal;
  /** Calls `beat` every few seconds, whatever the pass waits for, until the function that it returns is called. */
  heartbeat?(beat: () => Promise<void>): () => void;
}

export interface Report {
  rounds: number;
  applied: Action[];
  faults: Fault[];
  /** Whose finished Snapshots it has read. */
  history: Scope[];
  seconds: number;
}
