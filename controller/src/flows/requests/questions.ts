// What Restores ask of a repository. Its first connect answers those that wait already, and a resolve Job all others.

import { StoredReason } from '@kopiur/shared/api/reason';
import { groupBy } from '@kopiur/shared/group';
import { Question } from '@kopiur/shared/mover/resolve';
import { keyOfRepository } from '@kopiur/shared/repository-key';
import * as v from 'valibot';
import type { AnyRepository } from '../../kube/objects.ts';
import { perRound, type Round } from '../../pass/round.ts';

/** The note of a Restore that holds, for each of its fills, an `asking` among other things. */
export const FILLS = 'fills';

export const Asking = v.object({
  repository: v.string(),
  question: Question,
  attempt: v.number(),
  notBefore: v.number(),
  /** What the last attempt came to, which stays on show while the next one is made. */
  last: v.optional(v.object({ reason: StoredReason, message: v.string() })),
});
export type Asking = v.InferOutput<typeof Asking>;

const Fills = v.record(v.string(), v.object({ asking: v.optional(Asking) }));

const askingsByRepository = perRound(({ view }) => {
  const askings = view.all('Restore').flatMap(({ metadata, status }) => {
    const stored = status?.pass?.[FILLS];
    const parsed = stored && !metadata.deletionTimestamp ? v.safeParse(Fills, stored) : undefined;
    return parsed?.success ? Object.values(parsed.output).flatMap(({ asking }) => asking ?? []) : [];
  });
  return groupBy(askings, ({ repository }) => repository);
});

export function askingsOf(round: Round, repository: AnyRepository): readonly Asking[] {
  return askingsByRepository(round).get(keyOfRepository(repository)) ?? [];
}

/** As in a rebuild. Restores may then ask before the repository is Ready. */
export function hasNeverConnected({ status }: AnyRepository): boolean {
  return !status?.uniqueId && status?.phase !== 'Ready' && status?.phase !== 'Degraded';
}

/** Whether a Restore may be leaving its question in this very round. */
export function expectsQuestions({ view }: Round): boolean {
  return view.all('Restore').some(({ status }) => (status?.phase ?? 'Pending') === 'Pending');
}
