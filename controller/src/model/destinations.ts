// What a policy backs up now, into which repositories, and under which identities.
import type { ResolvedIdentity } from '@kopiur/shared/api';
import { hasSelector, type Member, membersOf } from '@kopiur/shared/fan-out';
import { resolveIdentity } from '@kopiur/shared/identity';
import { policyRepositories } from '@kopiur/shared/repository-key';
import type { AnyRepository, PersistentVolumeClaim, SnapshotPolicy } from '../kube/objects.ts';
import type { Round } from '../pass/round.ts';

export interface Destination {
  repository: AnyRepository;
  identity: ResolvedIdentity;
}

/** The claims that the policy's selectors choose from. A policy that has none costs no request. */
export async function claimsFor({ view }: Round, policy: SnapshotPolicy): Promise<readonly PersistentVolumeClaim[]> {
  return hasSelector(policy) ? view.list('PersistentVolumeClaim', { namespace: policy.metadata.namespace }) : [];
}

export async function volumesOf(round: Round, policy: SnapshotPolicy): Promise<Member[]> {
  return membersOf(policy, await claimsFor(round, policy));
}

/** Those that exist. It throws for one that cannot be read. */
export function repositoriesOf({ view }: Round, policy: SnapshotPolicy): AnyRepository[] {
  return policyRepositories(policy).flatMap((ref) => view.repository(ref) ?? []);
}

/** The policy's identity in each of these repositories where it has one. The path is that of its first source. */
export async function destinationsIn(policy: SnapshotPolicy, repositories: AnyRepository[]): Promise<Destination[]> {
  const destinations: Destination[] = [];
  for (const repository of repositories) {
    const resolved = await resolveIdentity(policy, repository.spec.identityDefaults);
    if ('identity' in resolved) destinations.push({ repository, identity: resolved.identity });
  }
  return destinations;
}
