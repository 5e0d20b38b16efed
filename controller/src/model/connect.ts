// What is known between passes: the connect in flight is described on its Job, and the last one in status.

import { StoredReason } from '@kopiur/shared/api/reason';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import type { AnyRepository, Job } from '../kube/objects.ts';
import { conditionOf } from '../pass/conditions.ts';
import { type Draft, note } from '../pass/draft.ts';
import { timestamp } from '../pass/round.ts';

export type RepositoryDraft = Draft<AnyRepository>;

const text = v.optional(v.string());
const count = v.optional(v.number(), 0);

const Attempt = v.object({
  /** `bootstrap` verifies a new spec, `retry` follows a failure, and the others check a Ready repository. */
  purpose: v.picklist(['bootstrap', 'retry', 'reverify', 'probe']),
  generation: v.number(),
  /** The versions of the Secrets and the CA bundle that it runs on. */
  credentials: text,
  deadlineSeconds: v.number(),
  /** A scan is owed. `lists` tells whether this connect makes it. */
  scan: v.boolean(),
  /** The annotation values that it answers. */
  scanRequest: text,
  reverifyRequest: text,
  reinitialize: text,
});
export type Attempt = v.InferOutput<typeof Attempt>;

/** A listing takes longer as a repository grows, so a connect that readiness waits for owes none. */
export function lists({ scan, purpose }: Attempt): boolean {
  return scan && (purpose === 'probe' || purpose === 'reverify');
}

const ATTEMPT_ANNOTATION = `${GROUP}/bootstrap-attempt`;

export function attemptAnnotations(attempt: Attempt): Record<string, string> {
  return {
    [ATTEMPT_ANNOTATION]: JSON.stringify(attempt),
    [`${GROUP}/bootstrap-generation`]: String(attempt.generation),
  };
}

/** Undefined for a Job that this operator did not start. */
export function attemptOf(job: Job): Attempt | undefined {
  const parsed = v.safeParse(
    v.pipe(v.string(), v.parseJson(), Attempt),
    job.metadata.annotations?.[ATTEMPT_ANNOTATION],
  );
  return parsed.success ? parsed.output : undefined;
}

const Setback = v.object({
  /** `absent`: the storage answers, and the repository that we know is not there. `refused`: no retry cures it. */
  cause: v.picklist(['absent', 'refused', 'unreachable', 'slow']),
  reason: StoredReason,
  message: v.string(),
});
export type Setback = v.InferOutput<typeof Setback>;

/** As the metrics name it. */
export function failureLabel(setback: Setback | undefined): 'timed_out' | 'vanished' | 'unreachable' {
  if (setback?.cause === 'slow') return 'timed_out';
  return setback?.cause === 'absent' ? 'vanished' : 'unreachable';
}

const LastConnect = v.object({
  /** The UID of the Job, so that a result is recorded once. */
  job: text,
  generation: v.optional(v.number()),
  credentials: text,
  reinitialize: text,
  at: text,
  everReady: v.boolean(),
  /** The unique id that `allow-reinitialize` last gave up. */
  givenUp: text,
  setback: v.optional(Setback),
  /** Failed connects in a row since the repository left Ready. They set the wait. */
  retries: count,
  /** How often the deadline has doubled. It stays so while the repository is slow, until the spec changes. */
  doublings: count,
  scannedGeneration: v.optional(v.number()),
  failedScans: count,
});
export type LastConnect = v.InferOutput<typeof LastConnect>;

export const LAST_CONNECT = note('connect', LastConnect);

export function lastConnect(draft: RepositoryDraft): LastConnect {
  return draft.recall(LAST_CONNECT) ?? fromStatus(draft.object, draft.round.now);
}

/** A repository that the Rust operator left Ready stays so, without a Job. */
function fromStatus(repository: AnyRepository, now: number): LastConnect {
  const { status = {}, metadata } = repository;
  const everReady =
    Boolean(status.uniqueId) ||
    status.phase === 'Ready' ||
    status.phase === 'Degraded' ||
    conditionOf(repository, 'Bootstrapped')?.status === 'True';
  const blank = { everReady, retries: 0, doublings: 0, failedScans: 0 };
  if (status.phase !== 'Ready' || status.observedGeneration !== metadata.generation) return blank;
  return { ...blank, generation: metadata.generation, scannedGeneration: metadata.generation, at: timestamp(now) };
}
