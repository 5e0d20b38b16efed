// A volume that was emptied is still backed up. Those backups must not age out the last one that holds the data.

import { isCollapse, type Size } from '@kopiur/shared/collapse';
import { annotations } from '@kopiur/shared/names';
import type { Snapshot } from '../../kube/objects.ts';
import { newestFirst } from './records.ts';

export interface Collapse {
  before: Snapshot;
  /** It is kept too: side by side in the repository, the two show the collapse to a rebuilt cluster. */
  after: Snapshot;
}

/** Each backup that holds far less than the one before it. The newest first. */
export function collapsesIn(backups: readonly Snapshot[]): Collapse[] {
  const sorted = newestFirst(backups);
  return sorted.flatMap((after, index) => {
    const before = sorted[index + 1];
    const accepted = after.metadata.annotations?.[annotations.allowCollapse] === 'true';
    if (!before || accepted) return [];
    return isCollapse(sizeOf(before), sizeOf(after)) ? [{ before, after }] : [];
  });
}

/** NaN where it is not known, which compares as no collapse. */
export function sizeOf({ status }: Snapshot): Size {
  const { sizeBytes = Number.NaN, filesNew = Number.NaN, filesModified = 0, filesUnchanged = 0 } = status?.stats ?? {};
  return { files: filesNew + filesModified + filesUnchanged, bytes: sizeBytes };
}

/** Backups without which two that stay would be side by side, and look like a collapse that there was not. */
export function bridges(newestToOldest: readonly Snapshot[], stays: (snapshot: Snapshot) => boolean): Snapshot[] {
  const found: Snapshot[] = [];
  let older: Snapshot | undefined;
  let between: Snapshot[] = [];
  const drops = (before: Snapshot, after: Snapshot): boolean => collapsesIn([before, after]).length > 0;
  for (const each of newestToOldest.toReversed()) {
    if (!stays(each)) {
      between.push(each);
      continue;
    }
    while (older && drops(older, each)) {
      const from: Snapshot = older;
      const index = between.findLastIndex((one) => !drops(from, one));
      older = between[index];
      if (older) found.push(older);
      between = between.slice(index + 1);
    }
    [older, between] = [each, []];
  }
  return found;
}
