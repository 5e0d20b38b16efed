// Two policies under one identity would mix their histories, and a restore by identity could get the other's files.
import type { AnyRepository, ResolvedIdentity, SnapshotPolicy } from '@kopiur/shared/api';
import { formatIdentity } from '@kopiur/shared/identity';
import { refTo, repositoryKey } from '@kopiur/shared/repository-key';
import { findIdentityCollisions } from '@kopiur/shared/validate/stored';
import { isAdmitted } from '../jobs/tenancy.ts';
import { type Outcome, stalled } from '../pass/conditions.ts';
import { perRound, type Round } from '../pass/round.ts';

/** The oldest policy keeps an identity, so that a newcomer cannot stop its backups. */
export async function requireOwnIdentity(
  round: Round,
  { policy, repository, identity }: { policy: SnapshotPolicy; repository: AnyRepository; identity: ResolvedIdentity },
): Promise<Outcome | undefined> {
  const [key, text] = [repositoryKey(refTo(repository)), formatIdentity(identity)];
  const collision = (await collisions(round)).find((each) => each.repositoryKey === key && each.identity === text);
  for (const rival of collision?.policies ?? []) {
    const { namespace = '', name } = rival.metadata;
    if (seniority(rival) >= seniority(policy) || !(await isAdmitted(round, repository, namespace))) continue;
    return stalled(
      'IdentityCollision',
      `SnapshotPolicy ${namespace}/${name} already backs up as ${text} into ${key}. ` +
        `Give SnapshotPolicy ${policy.metadata.name} a spec.identity of its own.`,
    );
  }
  return undefined;
}

const collisions = perRound(({ view }) => findIdentityCollisions(view.all('SnapshotPolicy'), view.repositories()));

function seniority({ metadata }: SnapshotPolicy): string {
  return `${metadata.creationTimestamp}/${metadata.namespace}/${metadata.name}`;
}
