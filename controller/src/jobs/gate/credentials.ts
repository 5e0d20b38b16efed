// Finds a repository's Secrets for a mover, which can load only those of its own namespace.

import type { AnyRepository, Backend, ObjectRef } from '@kopiur/shared/api';
import type { Reason } from '@kopiur/shared/api/reason';
import { credentialSecret } from '@kopiur/shared/backend';
import { cap } from '@kopiur/shared/hash';
import { type CredentialKeys, credentialKeys } from '@kopiur/shared/mover/connection';
import type { Secret } from '../../kube/objects.ts';
import { type Outcome, stalled } from '../../pass/conditions.ts';
import { isOwnedBy, type Owner } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { type Copy, type Credentials, credentialEnv, proxyEnv } from '../pod/access.ts';
import { passwordKey, secretValue } from './secrets.ts';
import { homeNamespace, projectionRefusal } from './tenancy.ts';

export interface CredentialRequest {
  repository: AnyRepository;
  /** Where the mover runs. */
  namespace: string;
  /** Present if the consumer has opted in. Copies are named `<prefix>-creds-<i>` and belong to `owner`. */
  projection?: { owner: Owner; prefix: string } | undefined;
  envPrefix: string;
}

interface Located {
  /** The name that the pod loads. */
  name: string;
  secret: Secret;
  copy?: Copy;
}

export const CREDENTIALS_CONDITION = 'CredentialsAvailable';

export function missingCredential(reason: Reason, message: string): Outcome {
  return stalled(reason, message, { blocks: CREDENTIALS_CONDITION });
}

const missingSecret = (message: string): Outcome => missingCredential('MissingCredentialsSecret', message);

/** The environment for `backend` (the repository's own, unless it is a mirror's) and the repository's password. */
export async function findCredentials(
  round: Round,
  request: CredentialRequest,
  backend: Backend,
): Promise<Credentials | Outcome> {
  const { repository, envPrefix } = request;
  const passwordRef = repository.spec.encryption.passwordSecretRef;
  const backendRef = credentialSecret(backend)?.ref ?? passwordRef;
  const password = await locate(round, request, passwordRef, 0);
  if (isOutcome(password)) return password;
  const sameSecret =
    backendRef.name === passwordRef.name &&
    sourceNamespace(round, repository, backendRef) === sourceNamespace(round, repository, passwordRef);
  const keyring = sameSecret ? password : await locate(round, request, backendRef, 1);
  if (isOutcome(keyring)) return keyring;

  const keys = credentialKeys(backend);
  const lack =
    lacking(password.secret, { required: [passwordKey(repository)], anyOf: [] }) ?? lacking(keyring.secret, keys);
  if (lack) return missingSecret(lack);
  const located = [...new Set([password, keyring])];
  return {
    env: [
      ...credentialEnv(backend, { name: password.name, key: passwordKey(repository) }, keyring.name, envPrefix),
      ...proxyEnv(located, envPrefix),
    ],
    copies: located.flatMap(({ copy }) => copy ?? []),
    secrets: located.map(({ secret }) => secret),
  };
}

/** For a pod whose Secrets a pass will copy into its namespace, with this prefix. */
export interface Borrowing {
  namespace: string;
  prefix: string;
}

/** The names that `findCredentials` would give the Secrets, without a look at them. */
export function secretNames(
  round: Round,
  repository: AnyRepository,
  backend: Backend,
  borrowing: Borrowing | undefined,
): { password: string; keyring: string } {
  const passwordRef = repository.spec.encryption.passwordSecretRef;
  const from = (ref: ObjectRef): string => sourceNamespace(round, repository, ref);
  const nameOf = (ref: ObjectRef): string => {
    if (!borrowing || from(ref) === borrowing.namespace) return ref.name;
    return copyName(borrowing.prefix, ref.name === passwordRef.name && from(ref) === from(passwordRef) ? 0 : 1);
  };
  return { password: nameOf(passwordRef), keyring: nameOf(credentialSecret(backend)?.ref ?? passwordRef) };
}

function copyName(prefix: string, index: number): string {
  return cap(`${prefix}-creds-${index}`);
}

function sourceNamespace({ settings }: Round, repository: AnyRepository, ref: ObjectRef): string {
  return ref.namespace || (repository.metadata.namespace ?? settings.namespace);
}

async function locate(
  round: Round,
  request: CredentialRequest,
  ref: ObjectRef,
  index: number,
): Promise<Located | Outcome> {
  const { repository, namespace, projection } = request;
  const source = sourceNamespace(round, repository, ref);
  if (source === namespace || !projection) {
    const secret = await round.view.get('Secret', ref.name, namespace);
    if (secret) return { name: ref.name, secret };
    const isTenant = repository.kind === 'ClusterRepository' && namespace !== homeNamespace(round, repository);
    const orProject = isTenant && source !== namespace ? ', or set credentialProjection.enabled' : '';
    return missingSecret(
      `Secret ${ref.name} does not exist in namespace ${namespace}, where the mover runs. Create it there${orProject}.`,
    );
  }
  const refusal = projectionRefusal(round, repository);
  if (refusal)
    return missingSecret(`Secret ${source}/${ref.name} cannot be copied to namespace ${namespace}: ${refusal}`);
  const name = copyName(projection.prefix, index);
  const [secret, existing] = await Promise.all([
    round.view.get('Secret', ref.name, source),
    round.view.get('Secret', name, namespace),
  ]);
  if (!secret) return missingSecret(`Secret ${ref.name} does not exist in namespace ${source}. Create it there.`);
  if (existing && !isOwnedBy(existing, projection.owner)) {
    return missingSecret(
      `Secret ${namespace}/${name} is not this object's copy, so it is not overwritten. Rename or delete it.`,
    );
  }
  return { name, secret, copy: { name, namespace, source: secret, owner: projection.owner, existing } };
}

function lacking(secret: Secret, { required, anyOf }: Omit<CredentialKeys, 'optional'>): string | undefined {
  const has = (key: string): boolean => Boolean(secretValue(secret, key)?.trim());
  const missing = required.filter((key) => !has(key));
  if (anyOf.length > 0 && !anyOf.some(has)) missing.push(anyOf.join(' or '));
  if (missing.length === 0) return undefined;
  return `Secret ${secret.metadata.namespace}/${secret.metadata.name} has no value for ${missing.join(', ')}. Add it.`;
}
