// What maintenance, verification and both replications tell `recur` about themselves, and what it answers.

import type { CronSpec } from '@kopiur/shared/api';
import type { NoteKey } from '@kopiur/shared/api/notes';
import type { Reason } from '@kopiur/shared/api/reason';
import type { Operation, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Launch } from '../../jobs/run/launch.ts';
import type { AnyRepository } from '../../kube/objects.ts';
import type { Outcome } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import type { Run } from './ledger.ts';
import type { ManualRun } from './manual.ts';

/** One cron of a series, such as quick or full. */
export interface Tier<Name extends string> {
  name: Name;
  schedule: CronSpec;
  /** Stands between the object's name and the time in a Job's name. A manual run puts an `m` before it. */
  infix: string;
  /** When it last succeeded. It is read again after `record`, which must move it. */
  anchor(): string | undefined;
  /** Its success also ends the failures of the tiers after it. */
  coversLesser?: boolean;
}

/** Runs that recur on an object, one Job at a time. */
export interface Series<Op extends Operation, Name extends string = string> {
  draft: Draft;
  op: Op;
  /** Its note under `status.pass`. An object with several series gives each its own. */
  key: NoteKey;
  /** The Jobs' `app.kubernetes.io/component`, and the label that names their owner. */
  component: string;
  ownerLabel: string;
  /** The first that is due wins. */
  tiers: readonly Tier<Name>[];
  /** For a cron that names no zone or jitter of its own. */
  defaults: Pick<CronSpec, 'timezone' | 'jitter'> | undefined;
  /** Set if it answers the `run-requested` annotation. Pass `draft.status`. */
  manual?: { status: { manualRun?: ManualRun | undefined }; hasModes?: boolean };
  /** Why no run may start now. One that has started is followed to its end all the same. */
  hold?: Outcome | undefined;
  /** The repositories that are probed early after a failure. */
  probe?: readonly AnyRepository[];
  /** The reason that a failed run gets. */
  failureReason: Reason;
  /** The Job of a run that is due, or what holds it. */
  prepare(tier: Name, job: string): Promise<Launch | Outcome>;
  /**
   * Takes in a success. If it returns a `waiting` outcome it is called again in the next round; a `stalled` one turns
   * the run into a failure. A pass may die before it is stored, so its writes must be safe to repeat.
   */
  record(result: SuccessOf<Op>, run: EndedRun<Name>): Promise<Outcome | undefined> | Outcome | undefined;
  /** Called once the status says how a run ended. */
  count?(run: { trigger: 'cron' | 'manual'; outcome: 'succeeded' | 'failed' }): void;
}

export interface EndedRun<Name extends string = string> extends Run {
  tier: Name;
  /** The new anchor. Whatever the clocks say, it does not lie ahead, nor before a slot that has come. */
  endedAt: string;
}

export interface Standing {
  /** The first that applies: a Job runs, a run cannot start, the last one failed, the request is malformed. */
  state: 'running' | 'held' | 'failed' | 'refused' | 'idle';
  /** For every state but `idle`. */
  outcome: Outcome | undefined;
  /** The failure that no success has ended yet, whatever the state. */
  failure: Outcome | undefined;
  /** Whether a manual request waits for its Job. */
  requestPending: boolean;
  tiers: Partial<Record<string, { nextAt: string | undefined; consecutiveFailures: number }>>;
}
