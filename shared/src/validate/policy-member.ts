import type { RepositoryRef, SnapshotPolicy } from '../api/index.ts';
import { type Finding, quote, someOf } from '../base/finding.ts';
import { isMultiRepository, repositoryKey } from '../domain/repository-key.ts';
import { qualifiedName, repositoryKeys } from './collisions.ts';
import { type RuleId, refuse } from './rule.ts';
import { REPOSITORY } from './values.ts';

/** `spec.repository` of a Snapshot or a Restore must be one of its policy's, and is required if that has a list. */
export function repositoryOfPolicy(
  rule: RuleId,
  policy: SnapshotPolicy,
  ref: RepositoryRef | undefined,
  holderNamespace: string | undefined,
): Finding[] {
  const keys = repositoryKeys(policy);
  const key = ref && repositoryKey(ref, holderNamespace);
  if (key === undefined ? !isMultiRepository(policy) : keys.includes(key)) return [];
  const name = quote(qualifiedName(policy));
  const problem = key
    ? `${quote(key)} is not a repository of policy ${name}`
    : `is required, as policy ${name} has a list`;
  return refuse(rule, REPOSITORY, `${problem}. Name one of ${someOf(keys.map(quote))}.`);
}
