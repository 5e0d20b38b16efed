import type { AnyRepository } from '@kopiur/shared/api';
import { admitsNamespace } from '@kopiur/shared/tenancy';
import { type Outcome, stalled } from '../../pass/conditions.ts';
import type { Round } from '../../pass/round.ts';
import { passwordKey, secretValue } from './secrets.ts';

/** Where work on the whole repository runs: a Repository's own namespace, or that of the password Secret. */
export function homeNamespace({ settings }: Round, repository: AnyRepository): string {
  return (
    repository.metadata.namespace ?? (repository.spec.encryption.passwordSecretRef.namespace || settings.namespace)
  );
}

/** Only a ClusterRepository has a gate. A Namespace that is gone passes no selector. */
export async function isAdmitted({ view }: Round, repository: AnyRepository, namespace: string): Promise<boolean> {
  if (repository.kind === 'Repository') return true;
  const allowed = repository.spec.allowedNamespaces;
  // One list serves every policy of the pass, so that the number of requests does not grow with them.
  const namespaces = 'selector' in allowed ? await view.list('Namespace') : [];
  const found = namespaces.find(({ metadata }) => metadata.name === namespace);
  return admitsNamespace(repository, namespace, found);
}

/** The webhook may have been off, or the list may have changed since, so every launch asks again. */
export async function requireAdmitted(
  round: Round,
  repository: AnyRepository,
  namespace: string,
): Promise<Outcome | undefined> {
  if (await isAdmitted(round, repository, namespace)) return undefined;
  return stalled(
    'NamespaceNotAllowed',
    `ClusterRepository ${repository.metadata.name} does not admit namespace ${namespace}. Add it to spec.allowedNamespaces there.`,
  );
}

/** Why this repository's Secrets may not be copied to another namespace, if they may not. */
export function projectionRefusal({ settings }: Round, repository: AnyRepository): string | undefined {
  if (repository.kind === 'Repository') {
    return 'only the Secrets of a ClusterRepository are projected. Create the Secret by hand, and turn credentialProjection off.';
  }
  if (!repository.spec.credentialProjection?.allowed) {
    return `ClusterRepository ${repository.metadata.name} does not allow it. Set spec.credentialProjection.allowed there.`;
  }
  return settings.features.credentialProjection
    ? undefined
    : 'the operator may not write Secrets. Set the chart value features.credentialProjection.enabled.';
}

export function mayProject(round: Round, repository: AnyRepository): boolean {
  return projectionRefusal(round, repository) === undefined;
}

/**
 * Whether a namespace could open the repository with a mover of its own. The home namespace resolves, adopts and
 * deletes only for those that could, or it would lend them its credentials.
 */
export async function couldOpen(round: Round, repository: AnyRepository, namespace: string): Promise<boolean> {
  if (!(await isAdmitted(round, repository, namespace))) return false;
  return mayProject(round, repository) || hasPassword(round, repository, namespace);
}

export async function hasPassword(round: Round, repository: AnyRepository, namespace: string): Promise<boolean> {
  const home = homeNamespace(round, repository);
  if (namespace === home) return true;
  const { name } = repository.spec.encryption.passwordSecretRef;
  const [ours, theirs] = await Promise.all(
    // kopia trims the password.
    [home, namespace].map(async (where) =>
      secretValue(await round.view.get('Secret', name, where), passwordKey(repository))?.trim(),
    ),
  );
  return Boolean(ours) && ours === theirs;
}
