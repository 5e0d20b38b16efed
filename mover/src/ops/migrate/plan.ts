// Which snapshots a migration is to copy, and which of the destination's it must not leave there.
import type { Retention } from '@kopiur/shared/api';
import { isCollapse } from '@kopiur/shared/collapse';
import { formatIdentity } from '@kopiur/shared/identity';
import { identitySelector } from '@kopiur/shared/identity-matcher';
import type { MigrateOptions } from '@kopiur/shared/mover/migrate';
import { placeOf } from '@kopiur/shared/place';
import { applyRetention } from '@kopiur/shared/retention';
import { byIdentity } from '../../kopia/catalog.ts';
import { type Manifest, newestFirst } from '../../kopia/manifest.ts';

/** What a snapshot and its copy have in common. */
export function keyOf({ snapshot, started }: Manifest): string {
  return `${started} ${formatIdentity(snapshot.identity)}`;
}

/** One identity's share of a migration. */
export interface History {
  /** kopia's name for it. */
  source: string;
  /** All of its manifests at the source, usable or not, the latest first. */
  manifests: Manifest[];
  wanted: Manifest[];
  missing: Manifest[];
}

export function planMigration(
  source: readonly Manifest[],
  destination: readonly Manifest[],
  { selection, retention }: MigrateOptions,
): History[] {
  const isSelected = identitySelector(selection);
  const present = destination.filter(({ usable }) => usable);
  const presentKeys = new Set(present.map(keyOf));
  const copiesOf = new Map(byIdentity(present.filter(mayBeCopy)).map((copies) => [sourceOf(copies), copies]));
  const selected = source.filter(({ snapshot }) => isSelected(snapshot.identity));

  return byIdentity(selected.toSorted((a, b) => Number(b.started - a.started))).map((manifests) => {
    const usable = manifests.filter((manifest) => manifest.usable);
    const candidates = selection?.latestOnly ? usable.toSorted(newestFirst).slice(0, 1) : usable;
    // Only an original still has the tag that gives its place.
    const originals = new Map(usable.map((manifest) => [keyOf(manifest), manifest]));
    const copies = (copiesOf.get(sourceOf(manifests)) ?? []).map((copy) => originals.get(keyOf(copy)) ?? copy);
    const history = new Map([...copies, ...candidates].map((manifest) => [keyOf(manifest), manifest]));
    const kept = retention && survivors([...history.values()], retention, Date.now());
    const wanted = candidates.filter((manifest) => kept?.has(keyOf(manifest)) ?? true);
    const missing = wanted.filter((manifest) => !presentKeys.has(keyOf(manifest)));
    return { source: sourceOf(manifests), manifests, wanted, missing };
  });
}

function sourceOf([first]: readonly Manifest[]): string {
  return first ? formatIdentity(first.snapshot.identity) : '';
}

/**
 * What pruning will keep of these. It sees only what was copied, so this goes on until nothing more falls out: whatever
 * it then dropped would be copied again by every run.
 */
function survivors(history: readonly Manifest[], retention: Retention, now: number): Set<string> {
  const rows = history.map((manifest) => ({
    name: keyOf(manifest),
    time: Date.parse(manifest.snapshot.endTime),
    place: placeOf(manifest.snapshot),
    size: { files: manifest.snapshot.files, bytes: manifest.snapshot.sizeBytes },
  }));
  const judged = applyRetention(rows, retention, now);
  const collapsesAt = (index: number): boolean => {
    const [after, before] = [judged[index], judged[index + 1]];
    return after !== undefined && before !== undefined && isCollapse(before.row.size, after.row.size);
  };
  const kept = new Set(
    judged.flatMap(({ row, keptBy }, at) =>
      keptBy.length > 0 || collapsesAt(at) || collapsesAt(at - 1) ? row.name : [],
    ),
  );
  if (kept.size === history.length) return kept;
  return survivors(
    history.filter((manifest) => kept.has(keyOf(manifest))),
    retention,
    now,
  );
}

/** A copy loses its tags, so one that has the operator's was written there by a backup. */
function mayBeCopy({ snapshot }: Manifest): boolean {
  return !snapshot.snapshotUid && !snapshot.recorded;
}

/**
 * Copies that are broken, which kopia would never try again, and copies of a failed backup, which look sound.
 * Given the ids from before the run, also what it has just brought along unasked: kopia copies whole histories.
 */
export function strayCopies(
  histories: readonly History[],
  destination: readonly Manifest[],
  idsBefore?: ReadonlySet<string>,
): Manifest[] {
  const keyed = (manifests: Manifest[]): Map<string, Manifest> => new Map(manifests.map((each) => [keyOf(each), each]));
  const all = histories.flatMap(({ manifests }) => manifests);
  const [known, sound] = [keyed(all), keyed(all.filter(({ usable }) => usable))];
  const wanted = keyed(histories.flatMap((history) => history.wanted));
  return destination.filter((copy) => {
    const key = keyOf(copy);
    const original = known.get(key);
    if (!original || !mayBeCopy(copy) || copy.snapshot.pins) return false;
    // A checkpoint is never copied, so what shares its start time is the finished snapshot's copy.
    if (!copy.usable || (!sound.has(key) && !original.incomplete)) return true;
    const isNew = idsBefore !== undefined && !idsBefore.has(copy.snapshot.id);
    return isNew && !isFaithful(copy, wanted.get(key));
  });
}

function isFaithful({ snapshot: copy }: Manifest, original: Manifest | undefined): boolean {
  return copy.sizeBytes === original?.snapshot.sizeBytes && copy.files === original.snapshot.files;
}
