// A driver finishes a volume even if its claim was deleted meanwhile, and a Retain class then keeps it for ever.
// Only the claim's UID proves such a volume ours. It is noted on the repository, which outlives the run.
import * as v from 'valibot';
import type { AnyRepository, PersistentVolumeClaim } from '../kube/objects.ts';
import { note, recall } from '../pass/draft.ts';
import type { Plan } from '../pass/plan.ts';
import { type Planner, task } from '../pass/planner.ts';
import { timestamp } from '../pass/round.ts';
import { bindingOf, reclaim } from './binding.ts';

const WATCH_MS = 24 * 3600_000;

export const abandonedNote = note(
  'abandonedClaims',
  v.array(
    v.object({
      namespace: v.string(),
      name: v.string(),
      uid: v.string(),
      creationTimestamp: v.optional(v.string()),
      since: v.string(),
    }),
  ),
);

/** Call it before the unbound claim is deleted. */
export function watchForVolume(plan: Plan, repository: AnyRepository, { metadata }: PersistentVolumeClaim): void {
  const { namespace, name, uid, creationTimestamp } = metadata;
  const watched = recall(repository, abandonedNote) ?? [];
  if (watched.some((each) => each.uid === uid)) return;
  store(plan, repository, [...watched, { namespace, name, uid, creationTimestamp, since: timestamp(plan.round.now) }]);
}

export const planAbandonedClaims: Planner = (round) =>
  round.view
    .repositories()
    .filter(({ status }) => round.settings.scope === 'cluster' && status?.pass?.[abandonedNote.key])
    .map((repository) =>
      task(`abandoned claims of ${repository.metadata.name}`, round, (plan) => sweep(plan, repository)),
    );

async function sweep(plan: Plan, repository: AnyRepository): Promise<void> {
  const left = [];
  for (const claim of recall(repository, abandonedNote) ?? []) {
    const binding = await bindingOf(plan.round, { metadata: claim });
    if (binding.state === 'own') reclaim(plan, binding.volume);
    else if (Math.abs(plan.round.now - Date.parse(claim.since)) < WATCH_MS) left.push(claim);
  }
  store(plan, repository, left);
}

function store(plan: Plan, repository: AnyRepository, claims: readonly object[]): void {
  const { status } = repository;
  const pass = { ...status?.pass, [abandonedNote.key]: claims.length > 0 ? claims : undefined };
  plan.setStatus(repository, { ...status, pass });
}
