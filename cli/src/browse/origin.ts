// Where a Snapshot's data is, and how a mover would reach it.

import type { Settings, Snapshot } from '@kopiur/controller/kube';
import { homeNamespace, isOutcome, openOnTrust, openRepository, Plan, View } from '@kopiur/controller/plan';
import { type Access, type Mover, mergeMover } from '@kopiur/controller/pods';
import type { AnyRepository, RepositoryRef } from '@kopiur/shared/api';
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

export interface Reach {
  namespace: string;
  mover: Mover;
  access: Access;
}

/** Only a kopia that runs here needs the Secrets `read`. A pod takes them on `trust`. */
export async function reach(
  { api }: Cluster,
  { snapshot, repository }: Origin,
  settings: Settings,
  secrets: 'read' | 'trust',
): Promise<Reach> {
  const round = { view: new View(api, settings), settings, now: Date.now() };
  // The Secrets are in the Snapshot's namespace, unless its backup had them projected.
  const projected = snapshot.status?.resolved?.credentialProjection?.enabled;
  const namespace = projected ? homeNamespace(round, repository) : snapshot.metadata.namespace;
  // An emptyDir for the cache, so that no volume has to be provisioned.
  const mover = { ...mergeMover({ repository }), cache: {} };
  const request = { repository, namespace, mover, readOnly: true };
  const access = await (secrets === 'read' ? openRepository(new Plan(round), request) : openOnTrust(round, request));
  if (isOutcome(access)) throw new Error(access.message);
  return { namespace, mover, access };
}
