import type { RepositoryRef } from '@kopiur/shared/api';
import type { Reason } from '@kopiur/shared/api/reason';
import { keyOfRepository, repositoryKey } from '@kopiur/shared/repository-key';
import type { AnyRepository } from '../../kube/objects.ts';
import { conditionOf, type Outcome, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';

export const PASSWORD_CONDITION = 'PasswordChanged';

/** The gate ahead of new work on a repository. It holds without limit, and the work resumes unaided. */
export function requireReady(repository: AnyRepository): Outcome | undefined {
  return requireConnected(repository) ?? awaitPasswordChange(repository);
}

export function awaitPasswordChange(repository: AnyRepository): Outcome | undefined {
  if (conditionOf(repository, PASSWORD_CONDITION)?.reason !== 'PasswordChanging') return undefined;
  return waiting('PasswordChanging', `The password of ${keyOfRepository(repository)} is being changed.`);
}

/** For work that has begun, which a change of the password waits for. */
export function requireConnected(repository: AnyRepository): Outcome | undefined {
  const key = keyOfRepository(repository);
  if (repository.spec.suspend) {
    return waiting('RepositorySuspended', `${key} is suspended. Set its spec.suspend to false.`);
  }
  if (repository.status?.phase === 'Ready') return undefined;
  return waiting('RepositoryNotReady', `Waiting for ${key} to be Ready. Its conditions say what holds it.`);
}

/** The repository, if it is Ready; otherwise the wait for it, under the given reason. */
export function readyRepository(draft: Draft, ref: RepositoryRef, reason: Reason): AnyRepository | Outcome {
  const repository = draft.round.view.repository(ref, draft.namespace);
  if (!repository) return waiting(reason, `${repositoryKey(ref, draft.namespace)} does not exist. Create it.`);
  const hold = requireReady(repository);
  if (!hold) return repository;
  return repository.spec.suspend ? hold : { ...hold, reason };
}
