// An object that has ended is planned no more, but its spec can still change.
import type { KopiurObject } from '../kube/objects.ts';
import type { Draft } from './draft.ts';

/** The CRDs' default of -1 names no generation. */
export function isAheadOfStatus({ metadata, status }: KopiurObject): boolean {
  const seen = status?.observedGeneration ?? -1;
  return seen !== -1 && seen !== metadata.generation;
}

/** `kubectl wait` and GitOps health checks ignore a status that is older than the spec. */
export function acknowledgeEdit(draft: Draft): void {
  const observedGeneration = draft.object.metadata.generation;
  draft.status.observedGeneration = observedGeneration;
  draft.status.conditions = draft.status.conditions?.map((condition) => ({ ...condition, observedGeneration }));
}
