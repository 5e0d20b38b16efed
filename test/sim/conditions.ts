// Flux, Argo CD and `kubectl wait` may read a status after any write, so each must make sense by itself.
import assert from 'node:assert/strict';
import { REASONS } from '../../shared/src/api/reasons.ts';

const KNOWN = new Set(Object.values(REASONS).flatMap(Object.keys));
const STATES = ['Ready', 'Reconciling', 'Stalled'];

/** Which of those may be true in each phase. */
const STATES_OF_PHASE = {
  Pending: ['Reconciling', 'Stalled'],
  Initializing: ['Reconciling'],
  Running: ['Reconciling'],
  Resolving: ['Reconciling'],
  Restoring: ['Reconciling'],
  Replicating: ['Reconciling'],
  Deleting: ['Reconciling', 'Stalled'],
  Degraded: ['Reconciling'],
  Suspended: ['Reconciling'],
  Failed: ['Stalled'],
  Ready: ['Ready'],
  Completed: ['Ready'],
  Succeeded: ['Ready'],
  Unchanged: ['Ready'],
  Discovered: ['Ready'],
};

/** A replication's phase tells of its last run, while its conditions may tell of the next. */
const STATES_OF_LAST_RUN = { Pending: STATES, Failed: ['Reconciling', 'Stalled'] };

export function checkConditions({ kind, metadata, status }) {
  const objection = objectionTo(kind, metadata, status ?? {});
  assert(!objection, `${kind} ${metadata.name} ${objection}`);
}

function objectionTo(kind, { generation }, { conditions = [], observedGeneration, phase }) {
  const unknown = conditions.find(({ reason }) => !KNOWN.has(reason));
  if (unknown) return `has the reason ${unknown.reason}, which is not in the table`;
  if (new Set(conditions.map(({ type }) => type)).size < conditions.length) return 'has a condition twice';
  if (conditions.some((each) => !(each.observedGeneration <= generation)))
    return 'has a condition without a generation that it has had';

  const allowed = (kind.endsWith('Replication') && STATES_OF_LAST_RUN[phase]) || STATES_OF_PHASE[phase];
  const states = conditions.filter(({ type }) => STATES.includes(type));
  // A first plan stores its intent, and concludes in a later write.
  if (states.length === 0)
    return !phase || allowed?.includes('Reconciling') ? undefined : `is ${phase} without conditions`;
  const [state, ...others] = states.filter(({ status }) => status === 'True');
  if (states.length < STATES.length || !state || others.length > 0) return `is not exactly one of ${STATES.join(', ')}`;
  if (states.find(({ type }) => type === 'Ready').reason !== state.reason)
    return `gives Ready and ${state.type} different reasons`;
  if (states.some((each) => each.observedGeneration !== observedGeneration))
    return 'has an observedGeneration that is not that of its conditions';
  // Conditions of an earlier spec are not believed, and a lost backup keeps its phase.
  if (!phase || observedGeneration < generation || state.reason === 'SnapshotLost') return undefined;
  if (!allowed?.includes(state.type)) return `is ${phase}, but ${state.type}/${state.reason}`;
  return undefined;
}
