import type { MoverDefaults, SnapshotPolicySpec } from '@kopiur/shared/api';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import type { Launch } from '../../../flows/recur/series.ts';
import { openRepository } from '../../../jobs/gate/access.ts';
import { prepareMover } from '../../../jobs/gate/mover.ts';
import { throwawayVolume } from '../../../jobs/pod/cache.ts';
import { overlay } from '../../../jobs/pod/security.ts';
import type { AnyRepository, SnapshotPolicy } from '../../../kube/objects.ts';
import { requireOwnIdentity } from '../../../model/collision.ts';
import { type Outcome, waiting } from '../../../pass/conditions.ts';
import type { Draft } from '../../../pass/draft.ts';
import { Plan } from '../../../pass/plan.ts';
import { isOutcome } from '../../../pass/steps.ts';
import { sourcesOf, type Target } from './targets.ts';

export type Tier = OrderOf<'verify'>['check']['tier'];
type Verification = NonNullable<SnapshotPolicySpec['verification']>;
type Scratch = NonNullable<MoverDefaults['scratch']>;

const SCRATCH_PATH = '/scratch';

export function scratchOf(repository: AnyRepository | undefined, deep: Scratch | undefined): Scratch {
  return overlay([repository?.spec.moverDefaults?.scratch, deep]);
}

export async function prepareVerification(
  draft: Draft<SnapshotPolicy>,
  target: Target,
  tier: Tier,
): Promise<Launch | Outcome> {
  const { round, object: policy, namespace } = draft;
  const { verification = {}, credentialProjection } = policy.spec;
  const { repository, identity } = target;
  if (!repository || !identity) return waiting('NothingToVerify', 'The identity to verify is not known.');
  // A deep run would read the files of the policy that owns the identity.
  const sources = [];
  let collision: Outcome | undefined;
  for (const source of await sourcesOf(draft, target)) {
    const use = { policy, repository, identity: { ...identity, sourcePath: source.path } };
    const refusal = await requireOwnIdentity(round, use);
    if (refusal) collision = refusal;
    else sources.push(source);
  }
  if (collision && sources.length === 0) return collision;
  // No workload's files are read, so nothing is inherited. A backup's conditions do not belong on the policy.
  const recipes = [{ ...policy.spec.mover, inheritSecurityContextFrom: undefined }];
  const mover = await prepareMover(new Plan(round), { repository, namespace, recipes });
  if (isOutcome(mover)) return mover;
  const prefix = `${policy.metadata.name}-vfy-${target.tag}`;
  const projection = credentialProjection?.enabled ? { owner: policy, prefix } : undefined;
  const access = await openRepository(new Plan(round), { repository, namespace, mover, projection, readOnly: true });
  if (isOutcome(access)) return access;
  return {
    order: {
      op: 'verify',
      repository: access.connection,
      username: identity.username,
      hostname: identity.hostname,
      sources,
      check: checkOf(verification, tier),
    },
    mover,
    access: [access],
    mounts:
      tier === 'deep'
        ? [{ path: SCRATCH_PATH, volume: throwawayVolume(scratchOf(repository, verification.deep)) }]
        : [],
    // One more try tells a passing error from damage. A third would only read everything again.
    failurePolicy: { backoffLimit: 1 },
  };
}

function checkOf({ quick, deep, verifyFilesPercent }: Verification, tier: Tier): OrderOf<'verify'>['check'] {
  switch (tier) {
    case 'quick': {
      const { schedule: _, ...tuning } = quick ?? {};
      return { tier, filesPercent: verifyFilesPercent, ...tuning };
    }
    case 'deep':
      return { tier, scratchPath: SCRATCH_PATH, parallel: deep?.parallel };
  }
}
