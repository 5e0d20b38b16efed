// Which repository and which policy a Snapshot belongs to.
import type { RepositoryRef } from '@kopiur/shared/api';
import { labels } from '@kopiur/shared/names';
import { normalizeRef, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import type { AnyRepository, Snapshot } from '../kube/objects.ts';
import { isOwnedBy } from '../pass/plan.ts';
import type { Round } from '../pass/round.ts';

type Viewer = Pick<Round, 'view'>;

/** Status goes first, because users can edit a spec. */
function namedRepository({ spec, status }: Snapshot): RepositoryRef | undefined {
  return status?.resolved?.repository ?? spec.repository;
}

/** A discovered row may know its repository only as its owner. */
function owningRepository({ metadata }: Snapshot): RepositoryRef | undefined {
  for (const { kind, name } of metadata.ownerReferences ?? [])
    if (kind === 'Repository' || kind === 'ClusterRepository') return { kind, name };
  return undefined;
}

/** Where a Snapshot's data is, by its own record. The policy may be gone, or point elsewhere by now. */
export function repositoryRefOfSnapshot(snapshot: Snapshot): RepositoryRef | undefined {
  const ref = namedRepository(snapshot) ?? owningRepository(snapshot);
  return ref && normalizeRef(ref, snapshot.metadata.namespace);
}

export function repositoryKeyOfSnapshot(snapshot: Snapshot): string | undefined {
  const ref = repositoryRefOfSnapshot(snapshot);
  return ref && repositoryKey(ref);
}

/** It throws for a repository that cannot be read. An owner's successor of the same name does not count. */
export function repositoryOfSnapshot({ view }: Viewer, snapshot: Snapshot): AnyRepository | undefined {
  const ref = repositoryRefOfSnapshot(snapshot);
  const found = ref && view.repository(ref);
  return found && (namedRepository(snapshot) || isOwnedBy(snapshot, found)) ? found : undefined;
}

/** For a run that may not have started: failing a record of its own, its policy's repository. */
export function expectedRepository({ view }: Viewer, snapshot: Snapshot): RepositoryRef | undefined {
  const { metadata, spec } = snapshot;
  const own = repositoryRefOfSnapshot(snapshot);
  if (own || !spec.policyRef) return own;
  const policy = view.readable('SnapshotPolicy', spec.policyRef.name, metadata.namespace);
  return policy && policyRepositories(policy)[0];
}

/** For reports. Retention goes by the label alone, which a run gets only as it starts. */
export function policyNameOf({ metadata, spec }: Snapshot): string | undefined {
  return metadata.labels?.[labels.config] ?? spec.policyRef?.name;
}
