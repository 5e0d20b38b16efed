// An uninstall takes our finalizers off, so that no namespace waits for an operator that is gone. This puts them back.
import { annotations, finalizers } from '@kopiur/shared/names';
import type { KopiurObject } from '../../kube/objects.ts';
import type { Draft } from '../../pass/draft.ts';
import { forEach, type Planner } from '../../pass/planner.ts';

const KINDS = ['Snapshot', 'SnapshotPolicy', 'Restore', 'ClusterRepository'] as const;

export const planReleasedFinalizers: Planner = (round) =>
  KINDS.flatMap((kind) => forEach(kind, putBack, wasReleased)(round)).map(({ name, plan }) => ({
    name: `finalizers of ${name}`,
    plan,
  }));

/** The API server lets nobody add a finalizer to an object that is being deleted. */
function wasReleased({ metadata }: KopiurObject): boolean {
  return metadata.annotations?.[annotations.releasedFinalizers] !== undefined && !metadata.deletionTimestamp;
}

function putBack(draft: Pick<Draft, 'object' | 'patch'>): void {
  const { object } = draft;
  // An object that carries a fault is planned too.
  if (!wasReleased(object)) return;
  const noted = object.metadata.annotations?.[annotations.releasedFinalizers]?.split(',');
  const released = Object.values(finalizers).filter((name) => noted?.includes(name));
  draft.patch(object, {
    metadata: {
      finalizers: [...new Set([...(object.metadata.finalizers ?? []), ...released])],
      annotations: { [annotations.releasedFinalizers]: null },
    },
  });
}
