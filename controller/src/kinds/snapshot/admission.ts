// The gates ahead of a backup. Nothing is frozen, staged or started until a run has passed them all.

import { isDeepStrictEqual } from 'node:util';
import { PodSecurityContext, SecurityContext, type SnapshotStatus } from '@kopiur/shared/api';
import { keyOfRepository, refTo, repositoryKey } from '@kopiur/shared/repository-key';
import * as v from 'valibot';
import { expectCut } from '../../flows/hooks/cut.ts';
import { recordHooks } from '../../flows/hooks/thaw.ts';
import { join } from '../../flows/hooks/together.ts';
import { requireStreamsAllowed } from '../../flows/stream/gate.ts';
import { failed } from '../../flows/undo/ending.ts';
import { type Clearance, clear, type Needs } from '../../jobs/gate/clear.ts';
import { requireConnected, requireReady } from '../../jobs/gate/ready.ts';
import { mergeMover } from '../../jobs/pod/mover.ts';
import type { PersistentVolumeClaim, Snapshot } from '../../kube/objects.ts';
import type { Outcome } from '../../pass/conditions.ts';
import { type Draft, note } from '../../pass/draft.ts';
import { FAULT } from '../../pass/planner.ts';
import { isOutcome } from '../../pass/steps.ts';
import { reportCompatibility, reportSkippedSources, reportUnusedSettings } from './advice.ts';
import { checkPreflight } from './preflight.ts';
import { isStaged, type Recipe } from './recipe.ts';
import { awaitSourceClaim } from './source-claim.ts';
import { stagingFailed } from './staging/csi.ts';

/** There from admission until the run is closed. */
export const runNote = note(
  'run',
  v.object({
    /** Kept, because a before-hook may stop the workload that it came from. */
    inherited: v.optional(
      v.object({ securityContext: v.optional(SecurityContext), podSecurityContext: v.optional(PodSecurityContext) }),
    ),
    /** Repeats that were used up before `repeatsNote` counted them. */
    lostResults: v.optional(v.number()),
  }),
);

/** All that a launch needs. */
export type Admission = Recipe & {
  /** Absent for an NFS source and a stream. */
  claim: PersistentVolumeClaim | undefined;
  clearance: Clearance;
};

/** An admitted run passes them again until its Job exists, all but preflight. */
export async function passGates(
  draft: Draft<Snapshot>,
  recipe: Recipe,
  slot: Needs['slot'],
): Promise<Admission | Outcome> {
  const { repository, policy, claimName } = recipe;
  const admitted = draft.recall(runNote);
  const hold =
    requireUnchanged(draft, recipe) ??
    requireWritable(recipe) ??
    requireStagingAllowed(draft, recipe) ??
    (recipe.source.stream && (await requireStreamsAllowed(draft))) ??
    (admitted ? requireConnected(repository) : requireReady(repository)) ??
    (admitted ? undefined : await checkPreflight(draft, recipe));
  if (hold) return hold;
  const claim = claimName === undefined ? undefined : await awaitSourceClaim(draft, claimName);
  if (isOutcome(claim)) return claim;
  const layers = { sourceClaim: claimName, recipes: [policy.spec.mover, draft.object.spec.mover] };
  const inherited = admitted?.inherited && ({ ...admitted.inherited, source: 'inherited' } as const);
  const mover = admitted ? mergeMover({ ...layers, repository }, inherited) : layers;
  const projection = { ...policy.spec.credentialProjection, suffix: '' };
  const clearance = await clear(draft, { where: 'own', repository, mover, projection, slot });
  return isOutcome(clearance) ? clearance : { ...recipe, claim, clearance };
}

/** Records what the run is committed to, before its first side effect. With a `leader`, that one runs the hooks. */
export async function admit(draft: Draft<Snapshot>, admission: Admission, leader?: Snapshot): Promise<void> {
  const { policy } = admission;
  const { mover } = admission.clearance;
  draft.status.resolved = {
    ...draft.status.resolved,
    ...targetOf(draft, admission),
    credentialProjection: policy.spec.credentialProjection,
  };
  if (draft.recall(runNote)) return;
  const { securityContext, podSecurityContext } = mover.inherited ?? {};
  draft.remember(runNote, { inherited: mover.inherited && { securityContext, podSecurityContext } });
  expectCut(draft, policy);
  if (leader) join(draft, leader);
  else recordHooks(draft, policy);
  // From here on a fault ends a frozen run, so an old one must not be mistaken for it.
  draft.removeCondition(FAULT);
  reportSkippedSources(draft, policy);
  reportUnusedSettings(draft, admission);
  await reportCompatibility(draft, admission);
}

function targetOf(
  { namespace }: Draft<Snapshot>,
  { repository, claimName, identity }: Recipe,
): NonNullable<SnapshotStatus['resolved']> {
  const sources = [{ ...(claimName && { pvc: `${namespace}/${claimName}` }), sourcePath: identity.sourcePath }];
  return { repository: refTo(repository), sources };
}

/** The stage would otherwise be filed as the backup of another volume. */
function requireUnchanged(draft: Draft<Snapshot>, recipe: Recipe): Outcome | undefined {
  const recorded = draft.status.resolved;
  if (!draft.recall(runNote) || !recorded?.repository) return undefined;
  const sameRepository = repositoryKey(recorded.repository, draft.namespace) === keyOfRepository(recipe.repository);
  if (sameRepository && isDeepStrictEqual(recorded.sources, targetOf(draft, recipe).sources)) return undefined;
  return failed(
    'PolicyChanged',
    "The policy's source or repository changed while this backup was under way. Start a new one.",
  );
}

function requireWritable({ repository }: Recipe): Outcome | undefined {
  if (repository.spec.mode !== 'ReadOnly') return undefined;
  const message = `${keyOfRepository(repository)} has mode ReadOnly, so it takes no backups. Set mode: ReadWrite, or use another.`;
  return failed('RepositoryReadOnly', message, 'RepositoryWritable');
}

function requireStagingAllowed({ round }: Draft<Snapshot>, recipe: Recipe): Outcome | undefined {
  if (round.settings.scope === 'cluster' || !isStaged(recipe)) return undefined;
  return stagingFailed(
    'StagingNeedsClusterScope',
    `copyMethod: ${recipe.policy.spec.copyMethod} reads storage classes, which a namespaced install may not. ` +
      'Set copyMethod: Direct, or installScope: cluster.',
  );
}
