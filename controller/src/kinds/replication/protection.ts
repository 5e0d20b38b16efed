// A mirror is left alone while a sync would pass a loss on to it. The mover decides that; a person can overrule it.

import { bytesInOrder } from '@kopiur/shared/mover/protocol';
import type { MirrorGuard, Refusal } from '@kopiur/shared/mover/sync';
import { annotations } from '@kopiur/shared/names';
import { isLost } from '@kopiur/shared/phase';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import type { AnyRepository, RepositoryReplication } from '../../kube/objects.ts';
import { holdingsOf } from '../../model/catalog/holdings.ts';
import { type Outcome, stalled } from '../../pass/conditions.ts';
import { type Draft, note } from '../../pass/draft.ts';

type MirrorDraft = Draft<RepositoryReplication>;

const ACCEPT_LOSS = `${GROUP}/accept-loss`;
/** In a few days the source's maintenance would hide that it never had this index. */
const missingIndex = note('missingIndex', v.string());
/** One lost backup that the mirror holds is enough to stop a run, so the order need not name them all. */
const MAX_LOST_BYTES = 48 * 1024;

export function guardOf(draft: MirrorDraft, source: AnyRepository): MirrorGuard {
  let room = MAX_LOST_BYTES;
  const lost = holdingsOf(draft.round.view.records('everywhere'), source)
    .holders.filter((snapshot) => isLost(snapshot) && !snapshot.metadata.deletionTimestamp)
    .flatMap(({ status }) => {
      if (!status?.snapshot) return [];
      const { kopiaSnapshotID: id, identity } = status.snapshot;
      return { id, identity, startTime: status.timing?.startTime };
    })
    // The oldest are the likeliest to have reached the mirror.
    .sort((a, b) => (a.startTime ?? '').localeCompare(b.startTime ?? ''))
    .filter((locator) => {
      room -= bytesInOrder(locator);
      return room >= 0;
    });
  const accepted = draft.object.metadata.annotations?.[ACCEPT_LOSS]?.slice(0, 256).split(',');
  return { lost, index: draft.recall(missingIndex), accepted };
}

/** Takes in what a run decided, and returns its failure if it was refused. */
export function reportRefusal(draft: MirrorDraft, refusal: Refusal | undefined): Outcome | undefined {
  draft.remember(missingIndex, refusal?.index);
  if (!refusal) return undefined;
  const command =
    `kubectl -n ${draft.namespace} annotate --overwrite repositoryreplication/${draft.object.metadata.name} ` +
    `${ACCEPT_LOSS}=${refusal.tokens.join(',')} ${annotations.runRequested}="$(date -u +%FT%TZ)"`;
  return stalled(
    'MirrorProtected',
    `The run was refused, and the mirror has lost nothing. ${refusal.message} Repair the source from the mirror, or ` +
      `set spec.destination to empty storage. To give up what only the mirror has: ${command}`,
  );
}
