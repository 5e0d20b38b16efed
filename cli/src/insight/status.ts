import {
  conditionOf,
  type KopiurObject,
  lostSnapshots,
  type Notice,
  noticesOf,
  policyNameOf,
  repositoryRefOfSnapshot,
} from '@kopiur/controller/kube';
import type { RepositoryRef } from '@kopiur/shared/api';
import { policyRepositories, refTo, repositoryKey } from '@kopiur/shared/repository-key';
import { matchesSelector } from '@kopiur/shared/selector';
import { ofKind } from '../cluster/inventory.ts';
import { isInFlight } from '../cluster/work.ts';

export interface Status {
  objects: KopiurObject[];
  /** Without the runs that have ended and need no attention. */
  current: KopiurObject[];
  inFlight: { snapshots: number; restores: number };
  stalled: KopiurObject[];
  notices: Notice[];
}

/** With the key of a `repository`, only of what concerns that one. */
export function statusOf(all: readonly KopiurObject[], repository: string | undefined, now: number): Status {
  const objects = repository ? concerning(repository, all) : [...all];
  const notices = noticesOf(objects, now);
  const noted = new Set([...notices.map(({ object }) => object), ...lostSnapshots(objects)]);
  const isHistory = (object: KopiurObject): boolean =>
    (object.kind === 'Snapshot' || object.kind === 'Restore') && !isInFlight(object) && !isStalled(object);
  const inFlight = (kind: 'Snapshot' | 'Restore'): number => ofKind(objects, kind).filter(isInFlight).length;
  return {
    objects,
    current: objects.filter((object) => !isHistory(object) || noted.has(object)),
    inFlight: { snapshots: inFlight('Snapshot'), restores: inFlight('Restore') },
    stalled: objects.filter(isStalled),
    notices,
  };
}

function isStalled(object: KopiurObject): boolean {
  return conditionOf(object, 'Stalled')?.status === 'True';
}

/** The repository of this key, and whatever uses it, directly or through a policy. */
function concerning(key: string, objects: readonly KopiurObject[]): KopiurObject[] {
  const policies = ofKind(objects, 'SnapshotPolicy').filter((policy) =>
    policyRepositories(policy).some((ref) => repositoryKey(ref) === key),
  );
  const names = new Set(policies.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`));
  return objects.filter((object) => {
    const { namespace } = object.metadata;
    const is = (ref: RepositoryRef): boolean => repositoryKey(ref, namespace) === key;
    const viaPolicy = (name?: string, where?: string): boolean => names.has(`${where || namespace}/${name}`);
    switch (object.kind) {
      case 'Repository':
      case 'ClusterRepository':
        return is(refTo(object));
      case 'SnapshotPolicy':
        return viaPolicy(object.metadata.name);
      case 'SnapshotSchedule': {
        const { policyRef, policySelector } = object.spec;
        if (!policySelector) return viaPolicy(policyRef?.name, policyRef?.namespace);
        return policies.some(
          ({ metadata }) => metadata.namespace === namespace && matchesSelector(policySelector, metadata.labels),
        );
      }
      case 'Snapshot': {
        const ref = repositoryRefOfSnapshot(object);
        return ref ? is(ref) : viaPolicy(policyNameOf(object));
      }
      case 'Restore': {
        const { source, repository = object.status?.resolved?.repository } = object.spec;
        if (repository) return is(repository);
        return 'fromPolicy' in source && viaPolicy(source.fromPolicy.name, source.fromPolicy.namespace);
      }
      case 'Maintenance':
        return is(object.spec.repository);
      case 'RepositoryReplication':
        return is(object.spec.sourceRef);
      case 'SnapshotReplication':
        return is(object.spec.sourceRef) || is(object.spec.destinationRef);
    }
    return object satisfies never;
  });
}
