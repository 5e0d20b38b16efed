// Everything that a pod needs to reach one repository. Every kind of mover gets it from here.

import type { AnyRepository, Backend } from '@kopiur/shared/api';
import { workloadServiceAccount } from '@kopiur/shared/backend';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { Draft } from '../../pass/draft.ts';
import type { Plan } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import { type Access, buildAccess, credentialEnv, ENV_PREFIX, type Opening, proxyEnv } from '../pod/access.ts';
import {
  type Borrowing,
  CREDENTIALS_CONDITION,
  type CredentialRequest,
  findCredentials,
  missingCredential,
  secretNames,
} from './credentials.ts';
import { passwordKey } from './secrets.ts';

export type AccessRequest = Omit<CredentialRequest, 'envPrefix'> & Opening;

const MAX_CA_BUNDLE_BYTES = 64 * 1024;

/**
 * Checks that a mover in `namespace` can reach the repository, and writes nothing: `launch` makes the copies of
 * Secrets. On a `Draft` it keeps `CredentialsAvailable`.
 */
export async function openRepository(plan: Plan, request: AccessRequest): Promise<Access | Outcome> {
  const { round } = plan;
  const { repository, namespace, backend = repository.spec.backend, envPrefix = ENV_PREFIX } = request;
  const credentials = await findCredentials(round, { ...request, envPrefix }, backend);
  if (isOutcome(credentials)) return credentials;
  const caBundle = await readCaBundle(round, repository, backend);
  if (isOutcome(caBundle)) return caBundle;
  const serviceAccountName = workloadServiceAccount(backend);
  if (serviceAccountName && !(await round.view.get('ServiceAccount', serviceAccountName, namespace))) {
    const message = `ServiceAccount ${serviceAccountName}, named for workload identity, does not exist in namespace ${namespace}. Create it there.`;
    return missingCredential('MissingServiceAccount', message);
  }
  if (plan instanceof Draft) {
    if (credentials.copies.length === 0)
      plan.clear(CREDENTIALS_CONDITION, 'Available', 'The mover has its credentials.');
    else
      plan.setCondition(CREDENTIALS_CONDITION, true, 'Projected', "The repository's Secrets are copied for the run.");
  }
  const lack = requireVolume(round, backend) ?? (await requireClaim(round, backend, namespace));
  return lack ?? buildAccess(request, credentials, caBundle);
}

/**
 * For a pod that a user starts. It looks up no Secret, ServiceAccount or claim, so the user needs no right to read them.
 * The kubelet checks.
 */
export async function openOnTrust(round: Round, opening: Opening, borrowing?: Borrowing): Promise<Access | Outcome> {
  const { repository, backend = repository.spec.backend, envPrefix = ENV_PREFIX } = opening;
  const caBundle = await readCaBundle(round, repository, backend);
  if (isOutcome(caBundle)) return caBundle;
  const { password: name, keyring } = secretNames(round, repository, backend, borrowing);
  const password = { name, key: passwordKey(repository) };
  const env = [...credentialEnv(backend, password, keyring, envPrefix), ...proxyEnv([{ name: keyring }], envPrefix)];
  return requireVolume(round, backend) ?? buildAccess(opening, { env, copies: [], secrets: [] }, caBundle);
}

async function readCaBundle(
  { view, settings }: Round,
  repository: AnyRepository,
  backend: Backend,
): Promise<string | undefined | Outcome> {
  const tls = 's3' in backend ? backend.s3.tls : undefined;
  if (!tls?.caBundleRef?.configMapName || tls.insecureSkipVerify) return undefined;
  const { configMapName, key = 'ca.crt' } = tls.caBundleRef;
  const namespace = repository.metadata.namespace ?? settings.namespace;
  const pem = (await view.get('ConfigMap', configMapName, namespace))?.data?.[key];
  const where = `Key ${key} of ConfigMap ${namespace}/${configMapName}`;
  if (typeof pem !== 'string')
    return missingCredential('MissingCaBundle', `${where} does not exist. Put the CA bundle there.`);
  if (pem.includes('BEGIN CERTIFICATE') && Buffer.byteLength(pem) <= MAX_CA_BUNDLE_BYTES) return pem;
  return missingCredential('InvalidCaBundle', `${where} must hold PEM certificates, 64 KiB at most. Correct it.`);
}

function requireVolume({ settings }: Round, backend: Backend): Outcome | undefined {
  if (!('filesystem' in backend) || backend.filesystem.volume) return undefined;
  const { path } = backend.filesystem;
  const covered = settings.mover.extraVolumeMounts.some(({ mountPath }) =>
    `${path}/`.startsWith(mountPath.replace(/\/*$/, '/')),
  );
  if (covered) return undefined;
  return stalled(
    'RepositoryVolumeMissing',
    `The filesystem backend names no volume, so ${path} would vanish with each pod. ` +
      "Set backend.filesystem.volume, or mount that path with the chart's mover.extraVolumes.",
  );
}

async function requireClaim({ view }: Round, backend: Backend, namespace: string): Promise<Outcome | undefined> {
  const volume = 'filesystem' in backend ? backend.filesystem.volume : undefined;
  if (!volume || 'nfs' in volume) return undefined;
  const claimName = volume.pvc.name;
  if (await view.get('PersistentVolumeClaim', claimName, namespace)) return undefined;
  const message = `Claim ${claimName}, which holds the repository, does not exist in namespace ${namespace}, where the mover runs. Create it there.`;
  return waiting('MissingDependency', message, { event: 'Warning' });
}
