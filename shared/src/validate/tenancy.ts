import type { KopiurObject, RepositoryRef } from '../api/index.ts';
import { type Finding, quote } from '../base/finding.ts';
import { messageOf } from '../base/log.ts';
import type { Path } from '../base/path.ts';
import { mayUseRepository } from '../domain/tenancy.ts';
import type { Lookups } from './lookups.ts';
import { type Review, refuse } from './rule.ts';

/** A ClusterRepository must admit the namespace that refers to it. Alone among the rules, it denies when in doubt. */
export async function tenancy(
  { object, lookups }: Review<KopiurObject>,
  ref: RepositoryRef | undefined,
  at: Path,
): Promise<Finding[]> {
  if (ref?.kind !== 'ClusterRepository') return [];
  const problem = await whyNotAdmitted(ref.name, object.metadata.namespace ?? '', lookups);
  return problem ? refuse('tenancy', at, `ClusterRepository ${quote(ref.name)} ${problem}`) : [];
}

async function whyNotAdmitted(name: string, namespace: string, lookups?: Lookups): Promise<string | undefined> {
  const unknown = (): string => `so it is not known whether namespace ${quote(namespace)} may use it.`;
  if (!lookups) return `cannot be read without access to the cluster, ${unknown()} Give the validator that access.`;
  try {
    const repository = await lookups.get('ClusterRepository', name);
    if (!repository) return `does not exist, ${unknown()} Create it first, or correct the name.`;
    if (await mayUseRepository(repository, namespace, lookups.reader)) return undefined;
    const fix =
      'selector' in repository.spec.allowedNamespaces
        ? 'The Namespace must exist and have the labels that its spec.allowedNamespaces.selector asks for.'
        : 'Have it added to spec.allowedNamespaces there, or use another repository.';
    return `does not allow namespace ${quote(namespace)}. ${fix}`;
  } catch (thrown) {
    const reason = quote(messageOf(thrown));
    return `could not be checked (${reason}), ${unknown()} Try again; if it persists, check the webhook's permissions.`;
  }
}
