import { sourcePathOf } from '@kopiur/shared/identity';
import type { SnapshotPolicy } from '../../kube/objects.ts';

/**
 * The kopia path that a policy gives the claim being restored, or nothing if that is ambiguous. Without a path the
 * newest snapshot of any of the policy's volumes would be restored into it.
 */
export function derivePath({ metadata, spec }: SnapshotPolicy, claimName: string): string | undefined {
  const sources = spec.sources ?? [];
  const named = sources.find(({ pvc }) => pvc?.name === claimName);
  if (named) return sourcePathOf(named);
  const selectors = sources.filter(({ pvcSelector }) => pvcSelector);
  const [selector] = selectors;
  if (!selector) return sources[0] && sourcePathOf(sources[0]);
  const agree = selectors.every(
    (each) => each.sourcePathOverride === undefined && each.sourcePathStrategy === selector.sourcePathStrategy,
  );
  // The policy backed up the claims of its own namespace, wherever they are restored to.
  return agree ? sourcePathOf(selector, { namespace: metadata.namespace, name: claimName }) : undefined;
}

/** Whether `derivePath` takes the first of several sources for want of anything better. */
export function isAssumed({ spec: { sources = [] } }: SnapshotPolicy, claimName: string): boolean {
  return sources.length > 1 && !sources.some(({ pvc, pvcSelector }) => pvcSelector || pvc?.name === claimName);
}
