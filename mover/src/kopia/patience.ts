// How long kopia may show no sign of life.

import { parseDuration } from '@kopiur/shared/duration';
import { type Connection, DEFAULT_NO_PROGRESS_SECONDS } from '@kopiur/shared/mover/connection';
import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import { MIB } from '@kopiur/shared/quantity';
import { type FailureDetails, MoverError } from '../base/failure.ts';

/** Opening and cleaning up are a few small requests. By default this ends them within the 120 s of a probe. */
const BRIEF_SHARE = 1 / 5;
/** The most that kopia moves at once. A throttle makes it sleep for all of that in one go. */
const LARGEST_BLOB_BYTES = 128 * MIB;

/** For a step that reaches these repositories. `Infinity` if one of them has the limit turned off. */
export function patienceSeconds(
  { step, cleanup }: { step: string; cleanup?: boolean | undefined },
  connections: readonly Connection[],
): number {
  const isBrief = step === CONNECT_STEP || cleanup;
  const each = connections.map(({ backend, noProgressSeconds = DEFAULT_NO_PROGRESS_SECONDS, throttle = {} }) => {
    if (noProgressSeconds === 0) return Number.POSITIVE_INFINITY;
    const time = (amount: number, rate: number | undefined): number => (rate && rate > 0 ? amount / rate : 0);
    const sleep = Math.max(
      time(LARGEST_BLOB_BYTES, throttle.downloadBytesPerSecond),
      time(isBrief ? 0 : LARGEST_BLOB_BYTES, throttle.uploadBytesPerSecond),
    );
    const startup = 'rclone' in backend ? (parseDuration(backend.rclone.startupTimeout ?? '') ?? 0) : 0;
    return noProgressSeconds * (isBrief ? BRIEF_SHARE : 1) + sleep + startup;
  });
  return Math.max(...each);
}

export class NoProgress extends MoverError {
  constructor(seconds: number, details: FailureDetails) {
    const message =
      `kopia ${details.op} made no progress for ${Math.ceil(seconds)} s, and was stopped. The storage or a volume does ` +
      "not answer. If it is only slow, raise the repository's moverDefaults.noProgressSeconds.";
    super('RepositoryUnavailable', message, details);
  }

  /** Another pod may get further than one connection that hung, but would wait at the door just as long. */
  override get endsJob(): boolean {
    return this.details.op === CONNECT_STEP;
  }
}
