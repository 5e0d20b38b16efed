// Which claims a VolumeGroupSnapshot takes. The snapshot controller fails a whole group for one claim that is unbound
// or of another driver, and reads only the matchLabels of its selector. Where that matters, the group gets a label.
import type { LabelSelector } from '@kopiur/shared/api';
import { isWorkingCopy } from '@kopiur/shared/fan-out';
import { h8 } from '@kopiur/shared/hash';
import { GROUP } from '@kopiur/shared/resources';
import { isEmptySelector, matchesSelector } from '@kopiur/shared/selector';
import type { PersistentVolumeClaim } from '../../../kube/objects.ts';
import type { Draft } from '../../../pass/draft.ts';
import { driverOf } from './csi.ts';

export interface Peers {
  /** The selected claims that one driver can capture together. */
  claims: PersistentVolumeClaim[];
  /** The names of the other selected claims. */
  leftOut: string[];
  /** The snapshot controller would find just these claims by the selector itself. */
  fitSelector: boolean;
}

export async function peersOf({ round, namespace }: Draft, selector: LabelSelector, driver: string): Promise<Peers> {
  const all = await round.view.list('PersistentVolumeClaim', { namespace });
  const matching = all.filter(({ metadata }) => matchesSelector(selector, metadata.labels));
  const claims: PersistentVolumeClaim[] = [];
  const leftOut: string[] = [];
  for (const claim of matching) {
    const { name, labels, deletionTimestamp } = claim.metadata;
    if (deletionTimestamp || isWorkingCopy(labels)) continue;
    if (claim.status?.phase === 'Bound' && (await driverOf(round.view, claim)) === driver) claims.push(claim);
    else leftOut.push(name);
  }
  // An empty selector would also take the stages and caches that other runs are about to make.
  const isPlain = !isEmptySelector(selector) && !selector.matchExpressions?.length;
  return { claims, leftOut, fitSelector: isPlain && claims.length === matching.length };
}

/** Labels the claims, and returns the selector that finds them. */
export function labelPeers(draft: Draft, group: string, driver: string, { claims }: Peers): LabelSelector {
  const matchLabels = { [labelOf(group)]: h8(driver) };
  for (const claim of claims) {
    if (!matchesSelector({ matchLabels }, claim.metadata.labels))
      draft.patch(claim, { metadata: { labels: matchLabels } });
  }
  return { matchLabels };
}

export async function unlabelPeers(draft: Draft, group: string): Promise<void> {
  const label = labelOf(group);
  const options = { namespace: draft.namespace, labelSelector: label };
  for (const claim of await draft.round.view.list('PersistentVolumeClaim', options))
    draft.patch(claim, { metadata: { labels: { [label]: null } } });
}

/** A claim can be in several groups at once, so each has a key of its own. */
function labelOf(group: string): string {
  return `${GROUP}/in-group-${h8(group)}`;
}
