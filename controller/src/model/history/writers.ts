// Two clusters may hold the same manifests. What another made is left alone until it is clear that it has stopped.

import { labels } from '@kopiur/shared/names';
import { originOf } from '@kopiur/shared/origin';
import * as v from 'valibot';
import type { Snapshot, Unsaved } from '../../kube/objects.ts';
import { note, recall } from '../../pass/draft.ts';
import type { Round } from '../../pass/round.ts';
import { endTimeOf, newestFirst, placeInHistory } from './records.ts';

export const BACKUPS_IN_A_ROW = 3;
const MIN_SILENCE_MS = 24 * 3_600_000;

/** How many backups this installation had made with nobody else's between them. Noted only while it matters. */
export const inARow = note('inARow', v.number());

/**
 * The id of the backup that this one followed, if it was not on record. It may bear our own installation's id: etcd has
 * gone back in time, or a second cluster was cloned from it.
 */
export const followedStranger = note('followedStranger', v.string());

/** The UID of the Lease. It outlasts upgrades, and no second cluster gets it from git. */
export async function installationOf({ view, settings }: Round): Promise<string | undefined> {
  return (await view.get('Lease', settings.leaseName, settings.namespace))?.metadata.uid;
}

export function ranHere(snapshot: Snapshot): boolean {
  const origin = originOf(snapshot);
  return origin === 'manual' || origin === 'scheduled';
}

export function madeElsewhere(snapshot: Snapshot, installation: string | undefined): boolean {
  return !ranHere(snapshot) && (installation === undefined || snapshot.status?.snapshot?.writer !== installation);
}

/** Adoption sets the label. The policy removes it once the writer has stopped, and a person may do so earlier. */
export function awaitsWriter({ metadata }: Unsaved<Snapshot>): boolean {
  return metadata.labels?.[labels.otherWriter] !== undefined;
}

/** The adopted backups of each writer that may still be at work. One that comes back gets its older ones back too. */
export function ofOtherWriters(backups: readonly Snapshot[]): Snapshot[] {
  const writerOf = ({ status }: Snapshot): string | undefined => status?.snapshot?.writer;
  const writers = new Set(backups.filter(awaitsWriter).map(writerOf));
  return writers.size === 0 ? [] : backups.filter((each) => !ranHere(each) && writers.has(writerOf(each)));
}

/**
 * A second cluster runs the same schedule, so it would have written between our backups. Its silence is timed by the
 * API server's clock at both ends, from when we first saw its newest backup.
 */
export function haveStopped(others: readonly Snapshot[], backups: readonly Snapshot[]): boolean {
  const [last, earlier] = newestFirst(others);
  const [ours] = newestFirst(backups.filter(ranHere));
  if (!last || !ours || placeInHistory(ours) <= placeInHistory(last)) return false;
  const created = ({ metadata }: Snapshot): number => Date.parse(metadata.creationTimestamp ?? '');
  const pace = earlier ? endTimeOf(last) - endTimeOf(earlier) : 0;
  const silence = created(ours) - created(last);
  return (recall(ours, inARow) ?? 0) >= BACKUPS_IN_A_ROW && silence >= Math.max(MIN_SILENCE_MS, 2 * pace);
}
