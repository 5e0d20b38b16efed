// Which snapshots a migration is to copy, and which of the destination's it must not leave there.
import { formatIdentity } from '@kopiur/shared/identity';
import { identitySelector } from '@kopiur/shared/identity-matcher';
import type { MigrateOptions } from '@kopiur/shared/mover/migrate';
import { applyRetention } from '@kopiur/shared/retention';
import { byIdentity } from './catalog.ts';
import type { Manifest } from './kopia/manifest.ts';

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
    const candidates = selection?.latestOnly ? usable.slice(0, 1) : usable;
    const kept = retention && survivors([...(copiesOf.get(sourceOf(manifests)) ?? []), ...candidates], retention);
    const wanted = candidates.filter((manifest) => kept?.has(keyOf(manifest)) ?? true);
    const missing = wanted.filter((manifest) => !presentKeys.has(keyOf(manifest)));
    return { source: sourceOf(manifests), manifests, wanted, missing };
  });
}

function sourceOf([first]: readonly Manifest[]): string {
  return first ? formatIdentity(first.snapshot.identity) : '';
}

function survivors(manifests: readonly Manifest[], retention: NonNullable<MigrateOptions['retention']>): Set<string> {
  const rows = [...new Map(manifests.map((manifest) => [keyOf(manifest), manifest]))].map(([name, { ended }]) => ({
    name,
    time: Number(ended / 1_000_000n),
  }));
  return new Set(applyRetention(rows, retention).flatMap(({ row, keptBy }) => (keptBy.length > 0 ? row.name : [])));
}

/** A copy loses its tags, so one that has the operator's was written there by a backup. One with any pin stays too. */
function mayBeCopy({ snapshot }: Manifest): boolean {
  return !snapshot.snapshotUid && !snapshot.recorded && !snapshot.pins;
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
    if (!original || !mayBeCopy(copy)) return false;
    // A checkpoint is never copied, so what shares its start time is the finished snapshot's copy.
    if (!copy.usable || (!sound.has(key) && !original.incomplete)) return true;
    const isNew = idsBefore !== undefined && !idsBefore.has(copy.snapshot.id);
    return isNew && !isFaithful(copy, wanted.get(key));
  });
}

function isFaithful({ snapshot: copy }: Manifest, original: Manifest | undefined): boolean {
  return copy.sizeBytes === original?.snapshot.sizeBytes && copy.files === original.snapshot.files;
}
