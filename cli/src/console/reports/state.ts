// An object's state in one word.
import { conditionOf, holdNotices, type KopiurObject } from '@kopiur/controller/kube';
import { isLost } from '@kopiur/shared/phase';
import { isSuspended } from '../../commands/suspend.ts';

export type Tone = 'good' | 'bad' | 'warn' | 'busy' | 'idle' | 'unknown';

export interface State {
  tone: Tone;
  word: string;
}

const PHASES = new Map<string, Tone>([
  ...['Ready', 'Succeeded', 'Unchanged', 'Completed'].map((phase) => [phase, 'good'] as const),
  ...['Pending', 'Initializing', 'Running', 'Resolving', 'Restoring', 'Replicating', 'Deleting'].map(
    (phase) => [phase, 'busy'] as const,
  ),
  ['Discovered', 'idle'],
  ['Suspended', 'idle'],
  ['Degraded', 'warn'],
  ['Failed', 'bad'],
]);

export function stateOf(object: KopiurObject): State {
  const phase = object.status && 'phase' in object.status ? object.status.phase : undefined;
  const tone = PHASES.get(phase ?? '');
  const is = (type: string, status: string): boolean => conditionOf(object, type)?.status === status;
  if (phase && !tone) return { tone: 'unknown', word: `Unknown (${phase})` };
  if (isSuspended(object)) return { tone: 'idle', word: 'Suspended' };
  if (phase === 'Failed') return { tone: 'bad', word: phase };
  if (is('Stalled', 'True') || is('Reconciled', 'False')) return { tone: 'bad', word: 'Stalled' };
  if (object.metadata.deletionTimestamp) return { tone: 'busy', word: 'Deleting' };
  if (object.kind === 'Snapshot' && isLost(object)) return { tone: 'bad', word: 'Lost' };
  if (is('BackendReachable', 'False')) return { tone: 'bad', word: 'Unreachable' };
  if (phase && tone) return { tone, word: phase };
  if (object.kind === 'SnapshotPolicy' && ['Failed', 'Lost'].includes(object.status?.lastResult ?? ''))
    return { tone: 'bad', word: `Last backup ${object.status?.lastResult?.toLowerCase()}` };
  const holds = object.kind === 'SnapshotPolicy' ? holdNotices(object, object.status?.holds ?? [], Date.now()) : [];
  const hold = holds.find(({ level }) => level === 'fail');
  if (hold) return { tone: 'bad', word: hold.reason };
  if (is('Ready', 'False')) return { tone: 'warn', word: 'Not ready' };
  return is('Ready', 'True') ? { tone: 'good', word: 'Ready' } : { tone: 'busy', word: 'Pending' };
}
