// mirrorSource: a copy goes when its original was deleted, and is held when its original merely vanished.

import { cap } from '@kopiur/shared/hash';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import { isLost } from '@kopiur/shared/phase';
import { GROUP } from '@kopiur/shared/resources';
import { isCopyOf, isOriginalDeleted } from '../../flows/erase/originals.ts';
import type { AnyRepository, Snapshot, SnapshotReplication } from '../../kube/objects.ts';
import { cameFrom, REPLICATION_LABEL } from '../../model/catalog/copies.ts';
import { holdingsOf, idOf } from '../../model/catalog/holdings.ts';
import { isPinned } from '../../model/history/pins.ts';
import type { Draft } from '../../pass/draft.ts';
import type { History } from '../../pass/records.ts';
import { ownCopies } from './copies.ts';

type MigrationDraft = Draft<SnapshotReplication>;

const VANISHED_LABEL = `${GROUP}/original-vanished`;
const HELD = 'CopiesHeld';

/** Returns how many it deletes. */
export function followSource(
  draft: MigrationDraft,
  history: History<'everywhere'>,
  source: AnyRepository,
  copies: readonly Snapshot[],
  { notAtSource }: SuccessOf<'migrate'>,
): number {
  const gone = new Set<string | undefined>(notAtSource);
  const going = holdingsOf(history, source).holders.filter(({ metadata }) => metadata.deletionTimestamp);
  let deleted = 0;
  for (const copy of copies) {
    // What an earlier source brought was never in this one, and may be all that is left of it.
    const isOrphan = cameFrom(copy, source) && gone.has(idOf(copy)) && !isPinned(copy);
    if (isOrphan && isOriginalDeleted(copy)) {
      // Unmarked and all at once, so that the destination's breaker sees the whole wave of a source that was emptied.
      draft.delete(copy);
      deleted += 1;
    } else {
      // A deletion that is not recorded yet leaves its word in a moment.
      setHeld(draft, copy, isOrphan && !going.some((original) => isCopyOf(copy, original)));
    }
  }
  return deleted;
}

/** It follows the labels and not the last run, so that it ends as soon as the copies are dealt with. */
export function reportHeldCopies(draft: MigrationDraft, destination: AnyRepository | undefined): void {
  const { round, object, namespace } = draft;
  const { metadata, spec } = object;
  if (!round.view.hasRead({ namespace })) return;
  const follows = spec.pruning !== undefined && 'mirrorSource' in spec.pruning;
  const labelled = (destination ? ownCopies(draft, round.view.records({ namespace }), destination) : []).filter(
    (copy) => isHeld(copy) && !copy.metadata.deletionTimestamp,
  );
  // The command selects by the label, so a copy that was pinned since must lose it.
  const held = labelled.filter((copy) => follows && !isPinned(copy) && !isLost(copy));
  for (const copy of labelled) if (!held.includes(copy)) setHeld(draft, copy, false);
  if (held.length === 0) {
    draft.removeCondition(HELD);
    return;
  }
  const selector = `${REPLICATION_LABEL}=${cap(metadata.name)},${VANISHED_LABEL}`;
  const message =
    `${held.length} copies are kept, because their originals vanished from the source without being deleted through ` +
    'their Snapshots. They may be all that is left of those backups. To keep one for good, set its spec.pin. ' +
    `To erase the others: kubectl -n ${draft.namespace} delete snapshots.${GROUP} -l ${selector}`;
  draft.setCondition(HELD, true, 'OriginalVanished', message, 'Warning');
}

function isHeld({ metadata }: Snapshot): boolean {
  return metadata.labels?.[VANISHED_LABEL] !== undefined;
}

function setHeld(draft: MigrationDraft, copy: Snapshot, held: boolean): void {
  if (isHeld(copy) !== held) draft.patch(copy, { metadata: { labels: { [VANISHED_LABEL]: held ? 'true' : null } } });
}
