// A SnapshotReplication that copies identities which policies also write at the destination mixes two histories.
import type { IdentityDefaults, ResolvedIdentity, SnapshotPolicy, SnapshotReplication } from '../api/index.ts';
import { type Finding, quote, someOf } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { formatIdentity, resolveIdentity } from '../domain/identity.ts';
import { repositoryKey } from '../domain/repository-key.ts';
import { policiesOf } from './collisions.ts';
import { type Review, refuse, warn } from './rule.ts';

export const SELECTION = Path.spec.key('selection');

export async function replicationOverlap({ object, lookups }: Review<SnapshotReplication>): Promise<Finding[]> {
  if (!lookups) return [];
  const { spec, metadata } = object;
  const policies = await policiesOf(repositoryKey(spec.destinationRef, metadata.namespace), lookups);
  if (policies.length === 0) return [];
  const destination = await lookups.findRepository(spec.destinationRef, metadata.namespace);
  let shared: string[];
  try {
    shared = await overlappingIdentities(object, policies, destination?.spec.identityDefaults);
  } catch {
    // minimatch gives up on a pattern that is too long or too costly, and so would the mover.
    return refuse('identity-matcher', SELECTION, 'has a pattern that is too complex to match. Shorten it.');
  }
  if (shared.length === 0) return [];
  const problem = `takes identities that policies also write to the destination: ${someOf(shared.map(quote))}.`;
  return spec.pruning && 'mirrorSource' in spec.pruning
    ? refuse('replication-overlap', SELECTION, `${problem} mirrorSource is not safe on a mixed history. Exclude them.`)
    : warn('replication-overlap', SELECTION, `${problem} Exclude them to keep the histories apart.`);
}

/** The identities of `policies`, those that write to the destination, which the replication selects. Sorted. */
export async function overlappingIdentities(
  { spec }: SnapshotReplication,
  policies: readonly SnapshotPolicy[],
  defaults: IdentityDefaults | undefined,
): Promise<string[]> {
  // Few requests get this far, and minimatch is large.
  const { identitySelector } = await import('../domain/identity-matcher.ts');
  const identities = (await Promise.all(policies.map((policy) => identitiesOf(policy, defaults)))).flat();
  return [...new Set(identities.filter(identitySelector(spec.selection)).map(formatIdentity))].sort();
}

async function identitiesOf(policy: SnapshotPolicy, defaults?: IdentityDefaults): Promise<ResolvedIdentity[]> {
  const { identity: recorded, sources = [] } = policy.status?.resolved ?? {};
  const resolved = recorded ? { identity: recorded } : await resolveIdentity(policy, defaults);
  if ('problem' in resolved) return [];
  const { identity } = resolved;
  if (sources.length === 0) return [identity];
  return sources.map(({ sourcePath = identity.sourcePath }) => ({ ...identity, sourcePath }));
}
