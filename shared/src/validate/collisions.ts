// Two policies with one identity in one repository would mix their histories, and prune each other's snapshots.

import type { AnyRepository, IdentityDefaults, SnapshotPolicy } from '../api/index.ts';
import { type Finding, quote } from '../finding.ts';
import { groupBy } from '../group.ts';
import { formatIdentity, resolveIdentity } from '../identity.ts';
import { Path } from '../path.ts';
import type { KubeObject } from '../reader.ts';
import { policyRepositories, refTo, repositoryKey } from '../repository-key.ts';
import { derivedFrom, type Lookups, readable } from './lookups.ts';
import { type Review, refuse } from './rule.ts';

export const IDENTITY = Path.spec.key('identity');

export interface IdentityCollision {
  /** `username@hostname:path`, with the path of the first source. */
  identity: string;
  repositoryKey: string;
  /** Two or more, in the order in which they were given. */
  policies: SnapshotPolicy[];
}

/**
 * Every identity that several policies share in one repository, in linear time. An identity that cannot be resolved
 * is left out.
 *
 * @example
 * for (const { identity, policies } of await findIdentityCollisions(policies, repositories)) report(identity, policies);
 */
export async function findIdentityCollisions(
  policies: readonly SnapshotPolicy[],
  repositories: readonly AnyRepository[],
): Promise<IdentityCollision[]> {
  const defaults = defaultsByKey(repositories);
  const collisions: IdentityCollision[] = [];
  for (const [key, writers] of groupBy(policies, repositoryKeys)) {
    if (writers.length < 2) continue;
    for (const [identity, holders] of await byIdentity(writers, defaults.get(key))) {
      if (holders.length > 1) collisions.push({ identity, repositoryKey: key, policies: holders });
    }
  }
  return collisions;
}

export function repositoryKeys(policy: SnapshotPolicy): string[] {
  return policyRepositories(policy).map((ref) => repositoryKey(ref));
}

export function qualifiedName({ metadata }: SnapshotPolicy): string {
  return `${metadata.namespace ?? ''}/${metadata.name}`;
}

function defaultsByKey(repositories: readonly AnyRepository[]): Map<string, IdentityDefaults | undefined> {
  return new Map(repositories.map((each) => [repositoryKey(refTo(each)), each.spec.identityDefaults]));
}

async function identityText(policy: SnapshotPolicy, defaults?: IdentityDefaults): Promise<string[]> {
  const resolved = await resolveIdentity(policy, defaults);
  return 'identity' in resolved ? [formatIdentity(resolved.identity)] : [];
}

async function byIdentity(
  policies: readonly SnapshotPolicy[],
  defaults: IdentityDefaults | undefined,
): Promise<Map<string, SnapshotPolicy[]>> {
  const identities = new Map<SnapshotPolicy, string[]>();
  for (const policy of policies) identities.set(policy, await identityText(policy, defaults));
  return groupBy(policies, (policy) => identities.get(policy) ?? []);
}

const NO_POLICIES: readonly SnapshotPolicy[] = [];
const NO_DEFAULTS: IdentityDefaults = {};

const policiesByRepository = derivedFrom((list: readonly KubeObject[]) =>
  groupBy(readable('SnapshotPolicy', list), repositoryKeys),
);
const defaultsOfKind = {
  Repository: derivedFrom((list: readonly KubeObject[]) => defaultsByKey(readable('Repository', list))),
  ClusterRepository: derivedFrom((list: readonly KubeObject[]) => defaultsByKey(readable('ClusterRepository', list))),
};
const identitiesUnder = derivedFrom((policies: readonly SnapshotPolicy[]) =>
  derivedFrom((defaults: IdentityDefaults) => byIdentity(policies, defaults)),
);

/** The stored policies of every namespace that write to a repository. */
export async function policiesOf(key: string, lookups: Lookups): Promise<readonly SnapshotPolicy[]> {
  return policiesByRepository(await lookups.findAll('SnapshotPolicy')).get(key) ?? NO_POLICIES;
}

export async function identityCollision({ object, lookups }: Review<SnapshotPolicy>): Promise<Finding[]> {
  if (!lookups) return [];
  const isOther = (policy: SnapshotPolicy): boolean => qualifiedName(policy) !== qualifiedName(object);
  for (const ref of policyRepositories(object)) {
    const key = repositoryKey(ref);
    const writers = await policiesOf(key, lookups);
    if (!writers.some(isOther)) continue;
    const defaults = defaultsOfKind[ref.kind](await lookups.findAll(ref.kind)).get(key) ?? NO_DEFAULTS;
    const [identity] = await identityText(object, defaults);
    const other = identity && (await identitiesUnder(writers)(defaults)).get(identity)?.find(isOther);
    if (!other) continue;
    const problem = `${quote(identity)} in ${quote(key)} is already the identity of policy ${quote(qualifiedName(other))}`;
    const fix = 'Set another spec.identity.username or hostname.';
    return refuse('identity-collision', IDENTITY, `${problem}, and the two would prune each other's snapshots. ${fix}`);
  }
  return [];
}
