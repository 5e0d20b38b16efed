// Two policies with one identity in one repository would mix their histories, and prune each other's snapshots.

import type { AnyRepository, IdentityDefaults, RepositoryRef, ResolvedIdentity, SnapshotPolicy } from '../api/index.ts';
import { type Finding, quote } from '../base/finding.ts';
import { groupBy } from '../base/group.ts';
import { Path } from '../base/path.ts';
import { derivedFrom } from '../base/remember.ts';
import { hasSelector, membersOf } from '../domain/fan-out.ts';
import { formatIdentity, resolveIdentity, sourcePathOf } from '../domain/identity.ts';
import { keyOfRepository, policyRepositories, repositoryKey } from '../domain/repository-key.ts';
import { annotations } from '../kube/names.ts';
import type { KubeObject } from '../kube/reader.ts';
import { type Lookups, readable } from './lookups.ts';
import { type Review, refuse, warn } from './rule.ts';

export const IDENTITY = Path.spec.key('identity');

export interface IdentityCollision {
  /** `username@hostname:path`. */
  identity: string;
  repositoryKey: string;
  /** Two or more, in the order in which they were given. */
  policies: SnapshotPolicy[];
}

/**
 * Every identity that several policies share in one repository, in linear time. An identity that cannot be resolved
 * is left out. Selectors choose among `claims`.
 *
 * @example
 * for (const { identity, policies } of await findIdentityCollisions(policies, repositories)) report(identity, policies);
 */
export async function findIdentityCollisions(
  policies: readonly SnapshotPolicy[],
  repositories: readonly AnyRepository[],
  claims: readonly KubeObject[] = [],
): Promise<IdentityCollision[]> {
  const claimsIn = groupBy(claims, ({ metadata }) => metadata.namespace);
  const defaults = defaultsByKey(repositories);
  const collisions: IdentityCollision[] = [];
  for (const [key, writers] of groupBy(policies, repositoryKeys)) {
    if (writers.length < 2) continue;
    const holdersOf = await groupByEach(writers, (policy) =>
      identitiesOf(policy, defaults.get(key), claimsIn.get(policy.metadata.namespace ?? '') ?? []),
    );
    for (const [identity, holders] of holdersOf) {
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
  return new Map(repositories.map((each) => [keyOfRepository(each), each.spec.identityDefaults]));
}

export function userAtHost({ username, hostname }: ResolvedIdentity): string {
  return `${username}@${hostname}`;
}

/**
 * The path of each volume that a policy backs up, given the claims of its namespace. A policy that starts with a
 * selector also holds its bare `user@host`, which has no path: two such policies could come to select the same name.
 */
export function pathsOf(policy: SnapshotPolicy, claims: readonly KubeObject[]): (string | undefined)[] {
  const first = policy.spec.sources?.[0];
  return [...new Set([first && sourcePathOf(first), ...membersOf(policy, claims).map(({ path }) => path)])];
}

/** The policy's `user@host`, or nothing if that cannot be resolved. */
async function namesOf(policy: SnapshotPolicy, defaults: IdentityDefaults | undefined): Promise<string[]> {
  const resolved = await resolveIdentity(policy, defaults);
  return 'identity' in resolved ? [userAtHost(resolved.identity)] : [];
}

async function identitiesOf(
  policy: SnapshotPolicy,
  defaults: IdentityDefaults | undefined,
  claims: readonly KubeObject[],
): Promise<string[]> {
  const resolved = await resolveIdentity(policy, defaults);
  if ('problem' in resolved) return [];
  return pathsOf(policy, claims).map((sourcePath) => formatIdentity({ ...resolved.identity, sourcePath }));
}

async function groupByEach(
  policies: readonly SnapshotPolicy[],
  keysOf: (policy: SnapshotPolicy) => Promise<string[]>,
): Promise<Map<string, SnapshotPolicy[]>> {
  const keys = new Map<SnapshotPolicy, string[]>();
  for (const policy of policies) keys.set(policy, await keysOf(policy));
  return groupBy(policies, (policy) => keys.get(policy) ?? []);
}

const NO_POLICIES: readonly SnapshotPolicy[] = [];
const NO_DEFAULTS: IdentityDefaults = {};

// Kept while a reader hands out the same list, so a fixed set is checked in linear time, and a live one is never stale.
const policiesByRepository = derivedFrom((list: readonly KubeObject[]) =>
  groupBy(readable('SnapshotPolicy', list), repositoryKeys),
);
const defaultsOfKind = {
  Repository: derivedFrom((list: readonly KubeObject[]) => defaultsByKey(readable('Repository', list))),
  ClusterRepository: derivedFrom((list: readonly KubeObject[]) => defaultsByKey(readable('ClusterRepository', list))),
};
const namesUnder = derivedFrom((policies: readonly SnapshotPolicy[]) =>
  derivedFrom((defaults: IdentityDefaults) => groupByEach(policies, (policy) => namesOf(policy, defaults))),
);

/** The stored policies of every namespace that write to a repository. */
export async function policiesOf(key: string, lookups: Lookups): Promise<readonly SnapshotPolicy[]> {
  return policiesByRepository(await lookups.findAll('SnapshotPolicy')).get(key) ?? NO_POLICIES;
}

export async function identityCollision({ object, old, lookups }: Review<SnapshotPolicy>): Promise<Finding[]> {
  if (!lookups) return [];
  const findings: Finding[] = [];
  for (const ref of policyRepositories(object)) {
    const key = repositoryKey(ref);
    const writers = await policiesOf(key, lookups);
    const isRival = (policy: SnapshotPolicy): boolean =>
      qualifiedName(policy) !== qualifiedName(object) && !isLockedOut(policy, key);
    if (!writers.some(isRival)) continue;
    const defaults = defaultsOfKind[ref.kind](await lookups.findAll(ref.kind)).get(key) ?? NO_DEFAULTS;
    const [name = ''] = await namesOf(object, defaults);
    const rivals = (await namesUnder(writers)(defaults)).get(name)?.filter(isRival) ?? [];
    if (rivals.length === 0) continue;
    const identitiesNow = async (policy: SnapshotPolicy): Promise<string[]> =>
      identitiesOf(policy, defaults, await claimsOf(policy, lookups));
    const own = await identitiesNow(object);
    const before = old && repositoryKeys(old).includes(key) ? await identitiesNow(old) : [];
    for (const rival of rivals) {
      const shared = (await identitiesNow(rival)).filter((identity) => own.includes(identity));
      const added = shared.find((identity) => !before.includes(identity));
      const identity = added ?? shared[0];
      if (identity === undefined) continue;
      const problem = `${quote(identity)} in ${quote(key)} is already the identity of policy ${quote(qualifiedName(rival))}`;
      const fix = 'Set another spec.identity.username or hostname.';
      const isSuccessor = object.metadata.annotations?.[annotations.renamedFrom] === qualifiedName(rival);
      if (added && !isSuccessor && !outranks(object, rival, ref)) {
        return refuse(
          'identity-collision',
          IDENTITY,
          `${problem}, and the two would prune each other's snapshots. ${fix}`,
        );
      }
      findings.push(
        ...warn('identity-collision', IDENTITY, `${problem}, and only one of the two gets backups. ${fix}`),
      );
    }
  }
  return findings;
}

async function claimsOf(policy: SnapshotPolicy, lookups: Lookups): Promise<readonly KubeObject[]> {
  return hasSelector(policy) ? lookups.findAll('PersistentVolumeClaim', policy.metadata.namespace) : [];
}

/** The note under `status.pass` in which the controller lists the repositories that a policy cannot open. */
export const LOCKED_OUT = 'lockedOut';

function isLockedOut({ status }: SnapshotPolicy, key: string): boolean {
  const keys = status?.pass?.[LOCKED_OUT];
  return Array.isArray(keys) && keys.includes(key);
}

/** A Repository's own namespace has its password, and another has yet to show that. The controller decides. */
function outranks(policy: SnapshotPolicy, rival: SnapshotPolicy, repository: RepositoryRef): boolean {
  const isAtHome = ({ metadata }: SnapshotPolicy): boolean => metadata.namespace === repository.namespace;
  return isAtHome(policy) && !isAtHome(rival) && rival.status?.lastSuccessfulSnapshot === undefined;
}
