import type { Drill, MoverDefaults, MoverSpec, SnapshotPolicySpec } from '@kopiur/shared/api';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { clear } from '../../../jobs/gate/clear.ts';
import { claimMount } from '../../../jobs/pod/build.ts';
import { throwawayVolume } from '../../../jobs/pod/cache.ts';
import { type MoverLayers, mergeMover } from '../../../jobs/pod/mover.ts';
import { overlay } from '../../../jobs/pod/security.ts';
import type { Launch } from '../../../jobs/run/launch.ts';
import type { AnyRepository, SnapshotPolicy } from '../../../kube/objects.ts';
import { requireOwnIdentity } from '../../../model/collision.ts';
import { volumesOf } from '../../../model/destinations.ts';
import { type Outcome, waiting } from '../../../pass/conditions.ts';
import type { Draft } from '../../../pass/draft.ts';
import { isOutcome } from '../../../pass/steps.ts';
import { prepareDrill } from './drill.ts';
import { podOf } from './drill-job.ts';
import { type Store, sourcesOf } from './stores.ts';

export type Tier = OrderOf<'verify'>['check']['tier'];
type Verification = NonNullable<SnapshotPolicySpec['verification']>;
type Scratch = NonNullable<MoverDefaults['scratch']>;

const SCRATCH_PATH = '/scratch';

export function scratchOf(repository: AnyRepository | undefined, deep: Scratch | undefined): Scratch {
  return overlay([repository?.spec.moverDefaults?.scratch, deep]);
}

export async function prepareVerification(
  draft: Draft<SnapshotPolicy>,
  store: Store,
  tier: Tier,
  run: string,
): Promise<Launch | Outcome> {
  const { round, object: policy } = draft;
  const { verification = {}, credentialProjection } = policy.spec;
  const { repository, identity } = store;
  if (!repository || !identity) return waiting('NothingToVerify', 'The identity to verify is not known.');
  // A deep run would read the files of the policy that owns the identity.
  const sources = [];
  let collision: Outcome | undefined;
  for (const source of await sourcesOf(draft, store)) {
    const use = { policy, repository, identity: { ...identity, sourcePath: source.path } };
    const refusal = await requireOwnIdentity(round, use);
    if (refusal) collision = refusal;
    else sources.push(source);
  }
  if (collision && sources.length === 0) return collision;
  const drill = tier === 'deep' ? verification.deep?.drill : undefined;
  const recipe = { ...policy.spec.mover, inheritSecurityContextFrom: undefined };
  // No workload's files are read, so nothing is inherited. A backup's conditions do not belong on the policy.
  const clearance = await clear(draft, {
    where: 'own',
    repository,
    readOnly: true,
    mover: drill ? moverForDrill(repository, recipe, drill) : { recipes: [recipe] },
    projection: { ...credentialProjection, suffix: `-vfy-${store.tag}` },
    quiet: true,
  });
  if (isOutcome(clearance)) return clearance;
  const scratch = scratchOf(repository, verification.deep);
  const keep = drill && (await volumesOf(round, policy)).flatMap(({ path }) => path ?? []);
  const claim = keep && (await prepareDrill(draft, store, { run, keep, scratch, security: clearance.mover.security }));
  if (isOutcome(claim)) return claim;
  const mount = claim
    ? claimMount(claim, SCRATCH_PATH, false)
    : { path: SCRATCH_PATH, volume: throwawayVolume(scratch) };
  return {
    order: {
      op: 'verify',
      repository: clearance.first.connection,
      username: identity.username,
      hostname: identity.hostname,
      sources,
      check: checkOf(verification, tier, keep),
    },
    clearance,
    mounts: tier === 'deep' ? [mount] : [],
    // One more try tells a passing error from damage. A third would only read everything again.
    failurePolicy: { backoffLimit: 1 },
  };
}

/** A database insists on owning its files, so a mover with no user of its own restores as the drill's. */
function moverForDrill(repository: AnyRepository, recipe: MoverSpec, drill: Drill): Omit<MoverLayers, 'repository'> {
  const { securityContext, containers } = podOf(drill);
  const { runAsUser, runAsGroup } = { ...securityContext, ...containers[0]?.securityContext };
  const hasUser = mergeMover({ repository, recipes: [recipe] }).security.container.runAsUser !== undefined;
  const borrowed = runAsUser && !hasUser ? { securityContext: { runAsUser, runAsGroup } } : undefined;
  return { recipes: [borrowed, recipe], access: 'write' };
}

function checkOf(
  { quick, deep, verifyFilesPercent }: Verification,
  tier: Tier,
  keep: string[] | undefined,
): OrderOf<'verify'>['check'] {
  switch (tier) {
    case 'quick': {
      const { schedule: _, ...tuning } = quick ?? {};
      return { tier, filesPercent: verifyFilesPercent, ...tuning };
    }
    case 'deep':
      return { tier, scratchPath: SCRATCH_PATH, parallel: deep?.parallel, keep };
  }
}
