// kopia's migrate exits 0 whatever fails, so only the destination's listing says what was copied.

import { formatIdentity } from '@kopiur/shared/identity';
import { SCAN_LIMITS } from '@kopiur/shared/mover/bootstrap';
import type { Copy, MigrateOptions } from '@kopiur/shared/mover/migrate';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import { firstBytes } from '@kopiur/shared/text';
import { MAX_DESCRIBED_BYTES } from '../kopia/catalog.ts';
import type { Kopia } from '../kopia/client.ts';
import type { Context } from '../kopia/context.ts';
import { backupsAmong, type Manifest } from '../kopia/manifest.ts';
import { naming, side } from '../kopia/pair.ts';
import { exportPolicies, importPolicies, KEEP_EVERYTHING, samePolicy } from '../kopia/policy.ts';
import { withRepository } from '../kopia/repository.ts';
import { deleteManifests, listAllManifests } from '../kopia/snapshots.ts';
import { type History, keyOf, planMigration, strayCopies } from './migrate/plan.ts';

type Result = SuccessOf<'migrate'>;

export function migrate({ source, destination, options }: OrderOf<'migrate'>, context: Context): Promise<Result> {
  const copy = (from: Kopia): Promise<Result> =>
    naming(
      'destination',
      withRepository(side('destination', destination), context, async (to) =>
        copySnapshots({ from, to, options }, await listAllManifests(from)),
      ),
    );
  return naming('source', withRepository(side('source', source), context, copy));
}

export interface Migration {
  from: Kopia;
  to: Kopia;
  options: MigrateOptions;
}

export async function copySnapshots(migration: Migration, source: readonly Manifest[]): Promise<Result> {
  const { to, options } = migration;
  const before = await listAllManifests(to);
  const histories = planMigration(source, before, options);
  const behind = histories.filter(({ missing }) => missing.length > 0);
  let destination = await dropStrays(to, before, strayCopies(histories, before));
  await setPolicies(migration, histories);

  let complaint: string | undefined;
  if (behind.length > 0) {
    complaint = await runMigrate(migration, behind);
    const after = await listAllManifests(to);
    const idsBefore = new Set(before.map(({ snapshot }) => snapshot.id));
    destination = await dropStrays(to, after, strayCopies(behind, after, idsBefore));
  }

  const copyOf = new Map(destination.filter(({ usable }) => usable).map((copy) => [keyOf(copy), copy]));
  const missing = behind.flatMap((history) => history.missing);
  const failed = missing.filter((manifest) => !copyOf.has(keyOf(manifest)));
  const selected = histories.flatMap(({ manifests }) => manifests);
  const sourceKeys = new Set(source.map(keyOf));
  return {
    identitiesSelected: histories.length,
    snapshotsCopied: missing.length - failed.length,
    alreadyPresent: histories.flatMap(({ wanted }) => wanted).length - missing.length,
    incompleteSkipped: selected.filter(({ usable }) => !usable).length,
    failed: failed.length,
    problem: failed[0] && describeFailure(failed[0], failed.length, complaint),
    copies: describeCopies(selected, copyOf),
    notAtSource: destination
      .flatMap((copy) => (sourceKeys.has(keyOf(copy)) || copy.snapshot.pins ? [] : copy.snapshot.id))
      .slice(0, SCAN_LIMITS.ids),
  };
}

async function dropStrays(to: Kopia, manifests: Manifest[], strays: Manifest[]): Promise<Manifest[]> {
  await deleteManifests(to, strays);
  const dropped = new Set(strays);
  return manifests.filter((manifest) => !dropped.has(manifest));
}

/** Not left to kopia, which would bring the source's retention along, and apply it at each checkpoint. */
async function setPolicies({ from, to, options }: Migration, histories: readonly History[]): Promise<void> {
  const { policies: mode = 'none' } = options;
  const [theirs, ours] = [mode === 'none' ? {} : await exportPolicies(from), await exportPolicies(to)];
  const changes = histories.flatMap(({ source }) => {
    const base = mode === 'copyOverwrite' ? (theirs[source] ?? ours[source]) : (ours[source] ?? theirs[source]);
    const policy = { ...base, ...KEEP_EVERYTHING };
    return samePolicy(ours[source], policy) ? [] : [[source, policy] as const];
  });
  if (changes.length > 0) await importPolicies(to, Object.fromEntries(changes));
}

/** Returns kopia's first complaint. It takes a whole history or its latest snapshot, and nothing in between. */
async function runMigrate({ from, to, options }: Migration, behind: readonly History[]): Promise<string | undefined> {
  await from.savePassword();
  const lacksOnlyLatest = ({ missing, manifests }: History): boolean =>
    missing.length === 1 && missing[0] === manifests[0];
  let complaint: string | undefined;
  for (const latestOnly of [true, false]) {
    const sources = behind.filter((history) => lacksOnlyLatest(history) === latestOnly);
    if (sources.length === 0) continue;
    await to.run({
      args: [
        ...['snapshot', 'migrate', '--no-policies', '--persist-credentials', `--source-config=${from.configPath}`],
        ...(latestOnly ? ['--latest-only'] : []),
        ...(options.parallel ? [`--parallel=${options.parallel}`] : []),
        ...sources.map(({ source }) => `--sources=${source}`),
      ],
      peer: from,
      timeoutSeconds: Number.POSITIVE_INFINITY,
      onMessage(line) {
        if (/unable to migrate|Error when processing/.test(line)) complaint ??= to.redact(from.redact(line.trim()));
        return false;
      },
    });
  }
  return complaint;
}

function describeFailure({ snapshot }: Manifest, count: number, complaint: string | undefined): string {
  const first = `${snapshot.id} of ${firstBytes(formatIdentity(snapshot.identity), 300)}`;
  const cause = complaint ? `kopia said: ${firstBytes(complaint, 600)}` : 'Verify the source.';
  return `${count} of the snapshots could not be copied, starting with ${first}. ${cause}`;
}

function describeCopies(selected: readonly Manifest[], copyOf: ReadonlyMap<string, Manifest>): Copy[] {
  let bytes = 0;
  return backupsAmong(selected).flatMap((original) => {
    const copy = copyOf.get(keyOf(original));
    if (!copy) return [];
    // kopia drops the tags, but the Snapshot object can still say who made the backup, what it left out, and its place.
    const { id: sourceId, recorded, filesFailed, orderTime } = original.snapshot;
    const described = { sourceId, snapshot: { ...copy.snapshot, recorded, filesFailed, orderTime } };
    bytes += Buffer.byteLength(JSON.stringify(described));
    return bytes <= MAX_DESCRIBED_BYTES ? [described] : [];
  });
}
