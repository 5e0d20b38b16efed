// Where a Snapshot's data is, and how a mover would reach it.
import { openRepository } from '@kopiur/controller/jobs/gate/access';
import { homeNamespace } from '@kopiur/controller/jobs/gate/tenancy';
import type { Access } from '@kopiur/controller/jobs/pod/access';
import { type Mover, mergeMover } from '@kopiur/controller/jobs/pod/mover';
import { Plan } from '@kopiur/controller/pass/plan';
import { isOutcome } from '@kopiur/controller/pass/steps';
import { View } from '@kopiur/controller/pass/view';
import type { Settings } from '@kopiur/controller/settings';
import type { AnyRepository, RepositoryRef, Snapshot } from '@kopiur/shared/api';
import type { SnapshotLocator } from '@kopiur/shared/mover/stored';
import { normalizeRef } from '@kopiur/shared/repository-key';
import type { Cluster } from '../cluster/connect.ts';
import { repositoryRefOfSnapshot, requireObject } from '../cluster/read.ts';

export interface Origin {
  snapshot: Snapshot;
  repository: AnyRepository;
}

export async function originOf(cluster: Cluster, name: string): Promise<Origin> {
  const snapshot = await requireObject(cluster, 'Snapshot', name, cluster.namespace);
  const ref = normalizeRef(repositoryRefOf(snapshot), cluster.namespace);
  return { snapshot, repository: await requireObject(cluster, ref.kind, ref.name, ref.namespace) };
}

/** By the Snapshot's own record: its policy may be gone, or point elsewhere by now. */
function repositoryRefOf(snapshot: Snapshot): RepositoryRef {
  const { metadata } = snapshot;
  const owners = (metadata.ownerReferences ?? []).flatMap(({ kind, name }): RepositoryRef[] =>
    kind === 'Repository' || kind === 'ClusterRepository' ? [{ kind, name }] : [],
  );
  const ref = repositoryRefOfSnapshot(snapshot) ?? owners[0];
  if (!ref)
    throw new Error(
      `Snapshot ${metadata.name} has not started, so it has no repository yet. Wait until it has succeeded.`,
    );
  return ref;
}

export function locatorOf({ metadata, status }: Snapshot): SnapshotLocator {
  if (!status?.snapshot) {
    throw new Error(
      `Snapshot ${metadata.name} is ${status?.phase ?? 'new'} and has no kopia snapshot. Choose one that has succeeded.`,
    );
  }
  return {
    id: status.snapshot.kopiaSnapshotID,
    identity: status.snapshot.identity,
    startTime: status.timing?.startTime,
  };
}

/** Where the repository's Secrets are: in the Snapshot's namespace, unless its backup had them projected. */
function namespaceToReadFrom({ snapshot, repository }: Origin, view: View, settings: Settings): string {
  const projected = snapshot.status?.resolved?.credentialProjection?.enabled;
  return projected
    ? homeNamespace({ view, settings, now: Date.now() }, repository)
    : (snapshot.metadata.namespace ?? '');
}

export interface Reach {
  namespace: string;
  mover: Mover;
  access: Access;
}

export async function reach(origin: Origin, view: View, settings: Settings): Promise<Reach> {
  const { repository } = origin;
  const namespace = namespaceToReadFrom(origin, view, settings);
  // An emptyDir for the cache, so that no volume has to be provisioned.
  const mover = { ...mergeMover({ repository }), cache: {} };
  const access = await openRepository(new Plan({ view, settings, now: Date.now() }), {
    repository,
    namespace,
    mover,
    readOnly: true,
  });
  if (isOutcome(access)) throw new Error(access.message);
  return { namespace, mover, access };
}

/** Takes Secrets, ServiceAccounts and claims on trust, so that browsing needs no right to read them. The kubelet checks. */
export class TrustingView extends View {
  override get: View['get'] = (kind, name, namespace) => {
    if (kind === 'ConfigMap') return super.get(kind, name, namespace);
    const data = new Proxy({}, { get: () => btoa('set'), getOwnPropertyDescriptor: () => ({ configurable: true }) });
    // Only that it exists, and has each key that is asked for, is ever read from it.
    return Promise.resolve({ apiVersion: 'v1', kind, metadata: { name, namespace }, data } as never);
  };
}
