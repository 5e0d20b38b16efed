import type { Failure } from '@kopiur/shared/api';
import { type ErrorClass, isCurable } from '@kopiur/shared/mover/failure';

export type FailureDetails = Pick<Failure, 'op' | 'exitCode' | 'stderrTail'>;

/** A failure with a known cause. Text that came from kopia must be redacted before it gets here. */
export class MoverError extends Error {
  readonly errorClass: ErrorClass;
  readonly details: FailureDetails;

  constructor(errorClass: ErrorClass, message: string, details: FailureDetails = {}) {
    super(message);
    this.errorClass = errorClass;
    this.details = details;
  }

  toFailure(): Failure {
    const { errorClass, message, details } = this;
    // Another pod may try an unknown failure again, but nothing recommends it.
    const retryRecommended = isCurable(errorClass) && errorClass !== 'Unknown';
    return { kopiaErrorClass: errorClass, message, retryRecommended, ...details };
  }
}

export function interrupted(op?: string): MoverError {
  const message = 'The mover was stopped before it finished: its deadline passed, or its pod was deleted or evicted.';
  return new MoverError('Interrupted', message, { op });
}
