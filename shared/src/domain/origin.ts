import type { Snapshot } from '../api/index.ts';
import { ORIGINS, type Origin } from '../api/snapshot.ts';
import { labels } from '../kube/names.ts';

type HasOrigin = Pick<Snapshot, 'metadata' | 'status'>;

/** The origin as written. Status wins, because users can edit labels. */
export function statedOrigin({ metadata, status }: HasOrigin): string {
  return status?.origin ?? metadata.labels?.[labels.origin] ?? 'manual';
}

/** Undefined for an origin from a newer release. Such a Snapshot is neither run nor erased. */
export function originOf(snapshot: HasOrigin): Origin | undefined {
  const stated = statedOrigin(snapshot);
  return ORIGINS.find((origin) => origin === stated);
}
