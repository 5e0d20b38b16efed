// Each backup reports what else its history holds. That shows, at no further cost, when our records are out of date.
import type { ResolvedIdentity } from '@kopiur/shared/api';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import { isLost } from '@kopiur/shared/phase';
import { requestScan } from '../../flows/requests/scan.ts';
import type { Snapshot } from '../../kube/objects.ts';
import { idOf } from '../../model/catalog/holdings.ts';
import { pinningNote } from '../../model/history/pins.ts';
import { recordsOf } from '../../model/history/records.ts';
import { BACKUPS_IN_A_ROW, followedStranger, inARow, ranHere } from '../../model/history/writers.ts';
import { type Draft, recall } from '../../pass/draft.ts';

/** Asks for a scan if the storage went back in time, lost backups, or has another writer. */
export function compareWithRecords(
  draft: Draft<Snapshot>,
  identity: ResolvedIdentity,
  { before }: SuccessOf<'backup'>,
): void {
  const { round, namespace, status } = draft;
  const ref = status.resolved?.repository;
  // The result must be stored whatever happens.
  const repository = ref && round.view.readable(ref.kind, ref.name, ref.namespace || namespace);
  const isReadable =
    round.view.unreadable('Repository').length + round.view.unreadable('ClusterRepository').length === 0;
  if (!before || !repository || !isReadable) return;
  const records = recordsOf(round, namespace, repository, identity).filter((each) => !isLost(each));
  const previous = records.find((each) => idOf(each) === before.newestId);
  const staying = records.filter(({ metadata }) => !metadata.deletionTimestamp);
  const isUnknown = before.newestId !== undefined && !previous && !records.some((each) => recall(each, pinningNote));
  const hasUnknownRival = before.rivalId !== undefined && !records.some((each) => idOf(each) === before.rivalId);
  if (isUnknown || hasUnknownRival || before.count < staying.length) requestScan(draft, repository);
  if (isUnknown && staying.some(ranHere)) draft.remember(followedStranger, before.newestId);
  if (records.every(ranHere)) return;
  const earlier = previous && ranHere(previous) ? (recall(previous, inARow) ?? 1) : 0;
  draft.remember(inARow, Math.min(earlier + 1, BACKUPS_IN_A_ROW));
}
