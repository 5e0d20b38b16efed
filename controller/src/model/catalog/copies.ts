import { keyOfRepository, repositoryKey } from '@kopiur/shared/repository-key';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import type { AnyRepository, Snapshot } from '../../kube/objects.ts';
import { note, recall } from '../../pass/draft.ts';

export const REPLICATION_LABEL = `${GROUP}/snapshot-replication`;

/** kopia's id of the repository that a copy came from. The name in `copiedFrom` can come to mean another. */
export const SOURCE_ID = note('sourceUniqueId', v.string());

/** The Rust operator's copies have only the name to go by. */
export function cameFrom(copy: Snapshot, source: AnyRepository): boolean {
  const from = copy.status?.copiedFrom?.repository;
  if (!from || repositoryKey(from, copy.metadata.namespace) !== keyOfRepository(source)) return false;
  const uniqueId = sourceIdOf(copy);
  return uniqueId === undefined || uniqueId === source.status?.uniqueId;
}

export function sourceIdOf(copy: Snapshot): string | undefined {
  return recall(copy, SOURCE_ID);
}
