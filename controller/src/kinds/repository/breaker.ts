// The circuit breaker: what a failed connect does to the phase.

import type { Reason } from '@kopiur/shared/api/reason';
import type { AnyRepository } from '../../kube/objects.ts';
import type { Attempt, Setback } from '../../model/connect.ts';
import { probeOf } from './due.ts';

export interface Strike {
  repository: AnyRepository;
  purpose: Attempt['purpose'];
  setback: Setback;
  everReady: boolean;
  /** Failed connects in a row, this one included. */
  failures: number;
}

export interface Consequence {
  phase: 'Ready' | 'Degraded' | 'Failed';
  /** Below the threshold only the counter moves. */
  reported: boolean;
}

export function consequenceOf({ repository, purpose, setback, everReady, failures }: Strike): Consequence {
  const needsPerson = setback.cause === 'absent' || setback.cause === 'refused';
  const { failureThreshold, onFailure } = probeOf(repository);
  const tripped: Consequence = { phase: onFailure === 'Degrade' ? 'Degraded' : 'Ready', reported: true };
  const counted: Consequence = failures < failureThreshold ? { phase: 'Ready', reported: false } : tripped;
  switch (purpose) {
    case 'bootstrap':
    case 'retry':
      return { phase: everReady && !needsPerson ? 'Degraded' : 'Failed', reported: true };
    case 'reverify':
      if (needsPerson) return { phase: 'Failed', reported: true };
      // A run has failed already, so a second witness is enough. A Job that merely ran out of time is none.
      return setback.reason === 'RepositoryUnavailable' ? tripped : counted;
    case 'probe':
      return counted;
  }
}

/** The reason of `BackendReachable=False`. */
export function unreachableReason({ cause }: Setback): Reason {
  switch (cause) {
    case 'absent':
      return 'RepositoryVanished';
    case 'slow':
      return 'ProbeDeadlineExceeded';
    case 'refused':
    case 'unreachable':
      return 'BackendUnreachable';
  }
}
