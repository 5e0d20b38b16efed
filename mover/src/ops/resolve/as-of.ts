// Which backups had ended by a given time. Their order is certain, but each one's time is only as good as its clock.
import { liesAhead } from '@kopiur/shared/future';
import { placeOf } from '@kopiur/shared/place';
import type { Manifest } from '../../kopia/manifest.ts';

/** `backups` are the newest first. One with a wrong time had ended, at the latest, when the next right one did. */
export function endedBy(backups: readonly Manifest[], limit: bigint, now: number): Manifest[] {
  const right = inStep(backups.filter(({ snapshot }) => !liesAhead(snapshot.endTime, now)));
  let bound: bigint | undefined;
  return backups.filter((backup) => {
    if (right.has(backup)) bound = backup.ended;
    return (bound ?? BigInt(placeOf(backup.snapshot)) * 1_000_000n) <= limit;
  });
}

interface Chain {
  oldest: Manifest;
  rest: Chain | undefined;
}

/** The most backups whose times agree with their order. Of equally many, those with the later times. */
function inStep(backups: readonly Manifest[]): Set<Manifest> {
  const byLength: Chain[] = [];
  for (const backup of backups) {
    const extended = byLength.findLastIndex(({ oldest }) => oldest.ended >= backup.ended);
    byLength[extended + 1] = { oldest: backup, rest: byLength[extended] };
  }
  const right = new Set<Manifest>();
  for (let chain = byLength.at(-1); chain; chain = chain.rest) right.add(chain.oldest);
  return right;
}
