// Where a Snapshot's data is, and how a mover would reach it.

import { repositoryRefOfSnapshot, type Settings, type Snapshot } from '@kopiur/controller/kube';
import { homeNamespace, isOutcome, openOnTrust, openRepository, Plan, View } from '@kopiur/controller/plan';
import { type Access, type Mover, mergeMover } from '@kopiur/controller/pods';
import type { AnyRepository } from '@kopiur/shared/api';
import type { SnapshotLocator } from '@kopiur/shared/mover/stored';
import type { Cluster } from '../cluster/connect.ts';
import { requireObject } from '../cluster/read.ts';

export interface Origin {
  snapshot: Snapshot;
  repository: AnyRepository;
}

export async function originOf(cluster: Cluster, name: string): Promise<Origin> {
  const snapshot = await requireObject(cluster, 'Snapshot', name, cluster.namespace);
  const ref = repositoryRefOfSnapshot(snapshot);
  if (!ref)
    throw new Error(`Snapshot ${name} has not started, so it has no repository yet. Wait until it has succeeded.`);
  return { snapshot, repository: await requireObject(cluster, ref.kind, ref.name, ref.namespace) };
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
