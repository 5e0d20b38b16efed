// The rules of Snapshot.

import type { Snapshot, SnapshotPolicy } from '../api/index.ts';
import { type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { hasSelector } from '../domain/fan-out.ts';
import { originOf, statedOrigin } from '../domain/origin.ts';
import { MAX_TAGS, tagProblem } from '../domain/tags.ts';
import { labels } from '../kube/names.ts';
import { cacheCapacity } from './cache.ts';
import { failurePolicy, MOVER, mover } from './movers.ts';
import { repositoryOfPolicy } from './policy-member.ts';
import { type KindRules, type Review, refuse, refuseIf, warn } from './rule.ts';

export const snapshotRules: KindRules<Snapshot> = {
  shared: (snapshot) => [
    ...deletionFields(snapshot),
    ...failurePolicy(snapshot.spec.failurePolicy),
    ...mover(snapshot.spec.mover, 'a backup'),
  ],
  admission: ({ object }) => [
    ...snapshotTags(object.spec.tags),
    ...cacheCapacity(object.spec.mover),
    ...snapshotOrigin(object),
  ],
  later: [againstPolicy],
};

function snapshotOrigin(snapshot: Snapshot): Finding[] {
  if (originOf(snapshot)) return [];
  const inStatus = snapshot.status?.origin !== undefined;
  const at = inStatus ? Path.root.key('status', 'origin') : Path.root.key('metadata', 'labels').entry(labels.origin);
  const problem = `${quote(statedOrigin(snapshot))} is no known origin, so this Snapshot is neither run nor erased`;
  return warn('snapshot-origin', at, `${problem}. ${inStatus ? 'Upgrade the operator.' : 'Remove the label.'}`);
}

function deletionFields(snapshot: Snapshot): Finding[] {
  const origin = originOf(snapshot);
  const { deletionPolicy = 'Retain', onScheduleDelete } = snapshot.spec;
  return [
    ...refuseIf(
      origin === 'discovered' && deletionPolicy !== 'Retain',
      'snapshot-deletion-policy',
      Path.spec.key('deletionPolicy'),
      'must be Retain: a discovered Snapshot does not own its data. To have it pruned, let a policy adopt it.',
    ),
    ...refuseIf(
      onScheduleDelete && (origin === 'discovered' || origin === 'adopted' || origin === 'replicated'),
      'snapshot-on-schedule-delete',
      Path.spec.key('onScheduleDelete'),
      `has no effect on a Snapshot of origin ${origin}, which no schedule owns. Remove it.`,
    ),
  ];
}

function snapshotTags(tags: Record<string, string> = {}): Finding[] {
  const [entries, at] = [Object.entries(tags), Path.spec.key('tags')];
  return [
    ...refuseIf(entries.length > MAX_TAGS, 'snapshot-tags', at, `has more than ${MAX_TAGS} entries. Remove some.`),
    ...entries.flatMap(([key, value]) => {
      const problem = tagProblem(key, value);
      return problem ? refuse('snapshot-tags', at.entry(key), problem) : [];
    }),
  ];
}

async function againstPolicy(review: Review<Snapshot>): Promise<Finding[]> {
  const { object, creating, lookups } = review;
  const ref = object.spec.policyRef;
  if (!creating || !ref) return [];
  const policy = await lookups?.find('SnapshotPolicy', ref.name, ref.namespace || object.metadata.namespace);
  return policy ? [...snapshotFitsPolicy(object, policy), ...(await moverCache(review, policy))] : [];
}

/** Whether a Snapshot says which of its policy's claims and repositories it means. The controller asks again. */
export function snapshotFitsPolicy({ spec }: Snapshot, policy: SnapshotPolicy): Finding[] {
  return [
    ...refuseIf(
      !spec.source && hasSelector(policy),
      'snapshot-selector-source',
      Path.spec.key('source'),
      'is required: the policy has a pvcSelector, and a Snapshot holds one claim. Name the claim, or let a schedule do it.',
    ),
    ...repositoryOfPolicy('snapshot-repository-pin', policy, spec.repository, policy.metadata.namespace),
  ];
}

/** A persistent cache claim belongs to the policy and outlives the run. */
async function moverCache({ object, lookups }: Review<Snapshot>, policy: SnapshotPolicy): Promise<Finding[]> {
  const own = object.spec.mover?.cache;
  const ref = object.spec.repository ?? policy.spec.repository;
  if (!own || !ref) return [];
  const repository = await lookups?.findRepository(ref, policy.metadata.namespace);
  const inherited = { ...repository?.spec.moverDefaults?.cache, ...policy.spec.mover?.cache };
  const mode = inherited.mode ?? (repository && 'Ephemeral');
  if (!mode) return [];
  const fixed = mode === 'Persistent' ? (['mode', 'capacity', 'storageClassName'] as const) : (['mode'] as const);
  return fixed.flatMap((field) =>
    refuseIf(
      own[field] !== undefined && own[field] !== { ...inherited, mode }[field],
      'snapshot-mover-cache',
      MOVER.key('cache', field),
      "cannot differ for one run, as the cache claim is the policy's. Change it there.",
    ),
  );
}
