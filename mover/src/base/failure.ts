import type { Failure } from '@kopiur/shared/api';
import { messageOf } from '@kopiur/shared/log';
import { type ErrorClass, isCurable } from '@kopiur/shared/mover/failure';

export type FailureDetails = Pick<Failure, 'op' | 'exitCode' | 'stderrTail'>;

/** A failure with a known cause. Text that came from kopia must be redacted before it gets here. */
export class MoverError extends Error {
  readonly errorClass: ErrorClass;
  readonly details: FailureDetails;

  constructor(errorClass: ErrorClass, message: string, details: FailureDetails = {}) {
    super(message);
    this.errorClass = errorClass;
    this.details = { ...details };
  }

  /** No other pod of the Job should try, whatever the class says. */
  get endsJob(): boolean {
    return false;
  }

  toFailure(): Failure {
    const { errorClass, message, details } = this;
    // Another pod may try an unknown failure again, but nothing recommends it.
    const retryRecommended = isCurable(errorClass) && errorClass !== 'Unknown' && !(this instanceof HalfDone);
    return { kopiaErrorClass: errorClass, message, retryRecommended, ...details };
  }
}

/** How an operation says that it may not be repeated: a second run would take what this one left for the user's own. */
export class HalfDone extends MoverError {
  constructor(cause: unknown, advice: string) {
    const { errorClass, message, details } = toMoverError(cause);
    super(errorClass, `${message} ${advice}`, details);
  }

  override get endsJob(): boolean {
    return true;
  }
}

export function failedWith(thrown: unknown, errorClass: ErrorClass): thrown is MoverError {
  return thrown instanceof MoverError && thrown.errorClass === errorClass;
}

export function toMoverError(thrown: unknown): MoverError {
  return thrown instanceof MoverError ? thrown : new MoverError('Unknown', messageOf(thrown));
}

/** Whether another pod should carry the same order out. */
export function mayRunAgain(error: MoverError): boolean {
  return isCurable(error.errorClass) && !error.endsJob;
}

export function interrupted(op?: string): MoverError {
  const message = 'The mover was stopped before it finished: its deadline passed, or its pod was deleted or evicted.';
  return new MoverError('Interrupted', message, { op });
}
