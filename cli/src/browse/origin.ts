// Which repository is read for whom, and where a kopia can get its Secrets.

import { hasStatus, type Settings } from '@kopiur/controller/kube';
import { homeNamespace, isOutcome, mayProject, openOnTrust, openRepository, Plan, View } from '@kopiur/controller/plan';
import { type Access, type Mover, mergeMover } from '@kopiur/controller/pods';
import type { AnyRepository } from '@kopiur/shared/api';
import { clip, h8 } from '@kopiur/shared/hash';
import { keyOfRepository } from '@kopiur/shared/repository-key';
import { projectsFrom } from '@kopiur/shared/tenancy';
import type { Cluster } from '../cluster/connect.ts';
import { listKind } from '../cluster/read.ts';

export interface Origin {
  repository: AnyRepository;
  /** That of the Snapshot or the policy. Without one, the repository's home. */
  namespace?: string | undefined;
  /** Whether its backups have their Secrets projected. Of a discovered Snapshot that is not known. */
  projected?: boolean | undefined;
}

export interface Reach {
  namespace: string;
  mover: Mover;
  access: Access;
  /** The Secrets are not there, and a pass must copy them. */
  borrows: boolean;
}

export function sessionName(repository: AnyRepository): string {
  return `kopiur-browse-${clip(repository.metadata.name, 34)}-${h8(keyOfRepository(repository))}`;
}

/**
 * Runs `use` where the Secrets are. Under projection that is the repository's home, and for a user who has no rights
 * there, the origin's own namespace. Only a kopia that runs here needs the Secrets `read`. A pod takes them on `trust`.
 */
export async function reach<T>(
  cluster: Cluster,
  { repository, namespace: own, projected }: Origin,
  settings: Settings,
  secrets: 'read' | 'trust',
  use: (reached: Reach) => Promise<T>,
): Promise<T> {
  const round = { view: new View(cluster.api, settings), settings, now: Date.now() };
  // An emptyDir for the cache, so that no volume has to be provisioned.
  const mover = { ...mergeMover({ repository }), cache: {} };
  const useIn = async (namespace: string, borrows = false): Promise<T> => {
    const request = { repository, namespace, mover, readOnly: true };
    const borrowing = borrows ? { namespace, prefix: sessionName(repository) } : undefined;
    const access = await (secrets === 'read'
      ? openRepository(new Plan(round), request)
      : openOnTrust(round, request, borrowing));
    if (isOutcome(access)) throw new Error(access.message);
    return use({ namespace, mover, access, borrows });
  };
  const home = homeNamespace(round, repository);
  if (own === undefined || own === home) return useIn(home);
  const isAllowed = repository.kind === 'ClusterRepository' && repository.spec.credentialProjection?.allowed;
  if (!(projected ?? isAllowed)) return useIn(own);
  try {
    return await useIn(home);
  } catch (failure) {
    if (!hasStatus(failure, 403)) throw failure;
    const { objects: policies } = await listKind(cluster, 'SnapshotPolicy', own);
    if (!policies.some((policy) => projectsFrom(policy, repository.metadata.name))) return useIn(own);
    if (secrets === 'read' || !mayProject(round, repository)) throw failure;
    return useIn(own, true);
  }
}
