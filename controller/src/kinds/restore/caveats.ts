// Where the chosen backup is not simply the newest one, or may not be.

import type { Reason } from '@kopiur/shared/api/reason';
import { liesAhead } from '@kopiur/shared/future';
import type { Question } from '@kopiur/shared/mover/resolve';
import { erasuresOf, ownersOf } from '../../flows/erase/pending.ts';
import { couldOpen } from '../../jobs/gate/tenancy.ts';
import type { AnyRepository } from '../../kube/objects.ts';
import { newestFirst } from '../../model/history/records.ts';
import type { Round } from '../../pass/round.ts';
import type { Fill } from './fill.ts';
import { covers } from './missed.ts';

export const AS_EXPECTED = 'SnapshotAsExpected';

/** As many ids as leave room in a question. */
const MAX_LEAVING = 300;

/**
 * The backups of an identity whose data is about to be erased. A deletion that keeps the data does not count. Nor does a
 * prune, if the latest is wanted: that backup is the latest only if its successors are lost, and then it stays.
 */
export async function leavingIds(
  round: Round,
  repository: AnyRepository,
  { identity, asOf, offset }: Pick<Question, 'identity' | 'asOf' | 'offset'>,
): Promise<string[] | undefined> {
  // First, so that a deletion that no hint has told of yet is among the erasures.
  const everywhere = round.view.records('everywhere');
  const erased = (await erasuresOf(round, repository))
    .filter(({ witnesses }) => !witnesses || asOf || offset)
    .map(({ snapshot }) => snapshot)
    .filter(({ status }) => status?.snapshot && covers(identity, status.snapshot.identity));
  const ids: string[] = [];
  for (const { metadata, status } of newestFirst(erased)) {
    const id = status?.snapshot?.kopiaSnapshotID ?? '';
    const isOwned = ownersOf(everywhere, id).length > 0;
    if (!isOwned && (await couldOpen(round, repository, metadata.namespace))) ids.push(id);
  }
  return ids.length > 0 ? ids.slice(0, MAX_LEAVING) : undefined;
}

interface Choice {
  endTime: string | undefined;
  passedOver?: { empty: number; leaving: number } | undefined;
  unexpectedlyEmpty?: boolean | undefined;
}

export function reportCaveats({ draft, claimName }: Fill, { endTime, passedOver, unexpectedlyEmpty }: Choice): void {
  const { empty = 0, leaving = 0 } = passedOver ?? {};
  const possible: { applies: boolean | undefined; reason: Reason; text: string }[] = [
    {
      applies: empty > 0,
      reason: 'NewerBackupsPassedOver',
      text: `Newer backups that hold no file were passed over: ${empty}.`,
    },
    {
      applies: leaving > 0,
      reason: 'NewerBackupsPassedOver',
      text: `Newer backups that are being deleted were passed over: ${leaving}.`,
    },
    { applies: unexpectedlyEmpty, reason: 'BackupIsEmpty', text: 'It holds no file, and neither does any before it.' },
    {
      applies: liesAhead(endTime, draft.round.now),
      reason: 'BackupDatedInFuture',
      text: 'That is in the future, so a clock was wrong, and another backup may hold newer data.',
    },
  ];
  const caveats = possible.filter(({ applies }) => applies);
  const [first] = caveats;
  if (!first) return;
  const kind = 'streamExec' in draft.object.spec.target ? 'file' : 'claim';
  const message = `The backup for ${kind} ${claimName} ended at ${endTime}. ${caveats.map(({ text }) => text).join(' ')} To restore another, give its id in source.identity.snapshotID.`;
  draft.setCondition(AS_EXPECTED, false, first.reason, message, 'Warning');
}
