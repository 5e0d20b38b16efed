import type { AnyRepository } from '@kopiur/shared/api';
import { refTo, repositoryKey } from '@kopiur/shared/repository-key';
import { type Outcome, waiting } from '../pass/conditions.ts';

/** The gate ahead of new work on a repository. It holds without limit, and the work resumes unaided. */
export function requireReady(repository: AnyRepository): Outcome | undefined {
  const key = repositoryKey(refTo(repository));
  if (repository.spec.suspend) {
    return waiting('RepositorySuspended', `${key} is suspended. Set its spec.suspend to false.`);
  }
  if (repository.status?.phase === 'Ready') return undefined;
  return waiting('RepositoryNotReady', `Waiting for ${key} to be Ready. Its conditions say what holds it.`);
}
