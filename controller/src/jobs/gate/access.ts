// Everything that a pod needs to reach one repository. Every kind of mover gets it from here.

import type { AnyRepository, Backend, Throttle } from '@kopiur/shared/api';
import { workloadServiceAccount } from '@kopiur/shared/backend';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { Draft } from '../../pass/draft.ts';
import type { Plan } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import type { Access, Mount } from '../pod/access.ts';
import { cacheOrder } from '../pod/cache.ts';
import type { Mover } from '../pod/mover.ts';
import { overlay } from '../pod/security.ts';
import { CREDENTIALS_CONDITION, type CredentialRequest, findCredentials, missingCredential } from './credentials.ts';

export interface AccessRequest extends Omit<CredentialRequest, 'envPrefix'> {
  mover: Mover;
  /** For work that only reads. A ReadOnly repository is never opened any other way. */
  readOnly?: boolean;
  /** Another storage with this repository's password, such as a mirror. */
  backend?: Backend;
  /** Laid over the repository's own. */
  throttle?: Throttle | undefined;
  /** Needed only for a second repository in one pod. */
  envPrefix?: string;
}

const MAX_CA_BUNDLE_BYTES = 64 * 1024;

/**
 * Checks that a mover in `namespace` can reach the repository, and writes nothing: `launchJob` makes the copies of
 * Secrets. On a `Draft` it keeps `CredentialsAvailable`. Tenancy is a step of its own, `requireAdmitted`.
 */
export async function openRepository(plan: Plan, request: AccessRequest): Promise<Access | Outcome> {
  const { round } = plan;
  const { repository, namespace, mover, backend = repository.spec.backend, envPrefix = 'KOPIUR_REPO_' } = request;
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
  const mounts = await repositoryMounts(round, backend, namespace);
  if (isOutcome(mounts)) return mounts;
  return {
    ...credentials,
    mounts,
    serviceAccountName,
    podLabels: serviceAccountName && 'azure' in backend ? { 'azure.workload.identity/use': 'true' } : {},
    connection: {
      backend,
      uniqueId: repository.status?.uniqueId,
      readOnly: request.readOnly === true || (!request.backend && repository.spec.mode === 'ReadOnly'),
      caBundle,
      throttle: overlay([repository.spec.moverDefaults?.throttle, request.throttle]),
      cache: cacheOrder(mover.cache),
      envPrefix,
    },
  };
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

async function repositoryMounts(
  { view, settings }: Round,
  backend: Backend,
  namespace: string,
): Promise<Mount[] | Outcome> {
  if (!('filesystem' in backend)) return [];
  const { path, volume } = backend.filesystem;
  if (!volume) {
    const covered = settings.mover.extraVolumeMounts.some(({ mountPath }) =>
      `${path}/`.startsWith(mountPath.replace(/\/*$/, '/')),
    );
    if (covered) return [];
    return stalled(
      'RepositoryVolumeMissing',
      `The filesystem backend names no volume, so ${path} would vanish with each pod. ` +
        "Set backend.filesystem.volume, or mount that path with the chart's mover.extraVolumes.",
    );
  }
  if ('nfs' in volume) return [{ path, volume: { nfs: volume.nfs } }];
  const claimName = volume.pvc.name;
  if (await view.get('PersistentVolumeClaim', claimName, namespace))
    return [{ path, volume: { persistentVolumeClaim: { claimName } } }];
  const message = `Claim ${claimName}, which holds the repository, does not exist in namespace ${namespace}, where the mover runs. Create it there.`;
  return waiting('MissingDependency', message, { event: 'Warning' });
}
