// Two policies under one identity would mix their histories, and a restore by identity could get the other's files.
import type { ResolvedIdentity } from '@kopiur/shared/api';
import { backendTargetKey } from '@kopiur/shared/backend';
import { groupBy } from '@kopiur/shared/group';
import { formatIdentity } from '@kopiur/shared/identity';
import { hasSucceeded } from '@kopiur/shared/phase';
import { keyOfRepository, policyRepositories } from '@kopiur/shared/repository-key';
import { LOCKED_OUT, pathsOf, qualifiedName, userAtHost } from '@kopiur/shared/validate/stored';
import * as v from 'valibot';
import { hasPassword, isAdmitted, mayProject } from '../jobs/gate/tenancy.ts';
import type { SnapshotPolicy } from '../kube/objects.ts';
import { type Outcome, stalled } from '../pass/conditions.ts';
import { type Draft, note } from '../pass/draft.ts';
import { perRound, type Round } from '../pass/round.ts';
import { claimsFor, type Destination, destinationsIn } from './destinations.ts';
import { snapshotsOf } from './history/policy.ts';
import { repositoryKeyOfSnapshot } from './references.ts';

/** A policy, and the identity under which it uses a repository. */
interface Use extends Destination {
  policy: SnapshotPolicy;
  /** For a restore. */
  onlyReads?: boolean;
}

/** The webhook may not read Secrets, so it learns from this note which repositories a policy cannot open. */
const lockedOutNote = note(LOCKED_OUT, v.array(v.string()));

/**
 * Of the policies that can open the repository, one that has backups under the identity owns it, and else the oldest.
 * So no newcomer, new source or newly selected claim stops another policy's backups.
 */
export async function requireOwnIdentity(round: Round, use: Use): Promise<Outcome | undefined> {
  const { policy, repository, identity } = use;
  for (const rival of await namesakesOf(round, use)) {
    if (!(await pathsInUse(round, rival.policy)).includes(identity.sourcePath)) continue;
    if (!(await canOpen(round, rival))) continue;
    if ((await canOpen(round, use)) && (await rank(round, use)) < (await rank(round, { ...rival, identity }))) continue;
    return stalled(
      'IdentityCollision',
      `SnapshotPolicy ${qualifiedName(rival.policy)} already backs up as ${formatIdentity(identity)} into ${keyOfRepository(rival.repository)}. ` +
        (rival.repository === repository ? '' : `That is the same storage as ${keyOfRepository(repository)}. `) +
        `Give SnapshotPolicy ${policy.metadata.name} a spec.identity of its own.`,
    );
  }
  return undefined;
}

/** The step of a policy's planner: every source, and every claim that a selector finds, in each of its repositories. */
export async function requireOwnIdentities(draft: Draft<SnapshotPolicy>): Promise<Outcome | undefined> {
  const { round, object: policy } = draft;
  const uses = await usesOf(round, policy);
  const lockedOut = [];
  for (const use of uses) if (await isLockedOut(draft, use)) lockedOut.push(keyOfRepository(use.repository));
  draft.remember(lockedOutNote, lockedOut.length > 0 ? lockedOut : undefined);
  for (const use of uses) {
    if ((await namesakesOf(round, use)).length === 0) continue;
    for (const sourcePath of await pathsInUse(round, policy)) {
      const collision = await requireOwnIdentity(round, { ...use, identity: { ...use.identity, sourcePath } });
      if (collision) return collision;
    }
  }
  return undefined;
}

/**
 * Whether it has no backup in the repository, and cannot open it. Asking costs a request for each namespace, which
 * those that have backed up are spared. A settled history is read only if the answer may have turned to yes.
 */
async function isLockedOut(draft: Draft<SnapshotPolicy>, use: Use): Promise<boolean> {
  const { round, namespace, status } = draft;
  const hasNone = (): boolean => backedUpAs(round, use).length === 0;
  if (round.view.hasRead({ namespace })) return hasNone() && !(await canOpen(round, use));
  if (draft.recall(lockedOutNote)?.includes(keyOfRepository(use.repository))) return !(await canOpen(round, use));
  return !status.lastSuccessfulSnapshot && !(await canOpen(round, use)) && hasNone();
}

/** The other policies that use the same storage under the same `user@host`. */
async function namesakesOf(round: Round, use: Use): Promise<Use[]> {
  const namesakes = (await usesByName(round)).get(nameOf(use)) ?? [];
  return namesakes.filter((other) => qualifiedName(other.policy) !== qualifiedName(use.policy) && compete(use, other));
}

/** A second Repository object on one storage is also how people read another namespace's backups, or take them over. */
function compete(use: Use, other: Use): boolean {
  if (keyOfRepository(use.repository) === keyOfRepository(other.repository)) return true;
  const readsOnPurpose = use.onlyReads && use.policy.spec.identity !== undefined;
  return !readsOnPurpose && mayWrite(use) && mayWrite(other);
}

function mayWrite({ policy, repository: { spec } }: Use): boolean {
  return !policy.spec.suspend && !policy.metadata.deletionTimestamp && !spec.suspend && spec.mode !== 'ReadOnly';
}

const usesByName = perRound(async (round) => {
  const uses: Use[] = [];
  for (const policy of round.view.all('SnapshotPolicy')) uses.push(...(await usesOf(round, policy)));
  return groupBy(uses, nameOf);
});

async function usesOf({ view }: Round, policy: SnapshotPolicy): Promise<Use[]> {
  // A repository that cannot be read must not stop the policies of all the others.
  const repositories = policyRepositories(policy).flatMap(
    (ref) => view.readable(ref.kind, ref.name, ref.namespace) ?? [],
  );
  return (await destinationsIn(policy, repositories)).map((destination) => ({ ...destination, policy }));
}

/** A mirror has the unique id of its source, so the location counts too. */
function nameOf({ repository, identity }: Use): string {
  const id = repository.status?.uniqueId;
  return `${id ? id + backendTargetKey(repository.spec.backend) : keyOfRepository(repository)} ${userAtHost(identity)}`;
}

async function pathsInUse(round: Round, policy: SnapshotPolicy): Promise<(string | undefined)[]> {
  return pathsOf(policy, await claimsFor(round, policy));
}

async function canOpen(round: Round, { policy: { metadata, spec }, repository }: Use): Promise<boolean> {
  const { namespace } = metadata;
  if (!(await isAdmitted(round, repository, namespace))) return false;
  if (spec.credentialProjection?.enabled && mayProject(round, repository)) return true;
  return hasPassword(round, repository, namespace);
}

/** The lowest wins. A Restore or a Snapshot can name a path that its policy does not back up. */
async function rank(round: Round, use: Use): Promise<string> {
  const text = formatIdentity(use.identity);
  const isNew = !backedUpAs(round, use).some((identity) => formatIdentity(identity) === text);
  const isOutside = !(await pathsInUse(round, use.policy)).includes(use.identity.sourcePath);
  return `${Number(isNew)}${Number(isOutside)}/${use.policy.metadata.creationTimestamp}/${qualifiedName(use.policy)}`;
}

/** The identity of each of the policy's backups in the repository. */
function backedUpAs(round: Round, { policy, repository }: Use): ResolvedIdentity[] {
  return snapshotsOf(round, policy)
    .filter((each) => hasSucceeded(each) && repositoryKeyOfSnapshot(each) === keyOfRepository(repository))
    .flatMap(({ status }) => status?.snapshot?.identity ?? []);
}
