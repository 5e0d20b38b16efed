import { groupBy } from '@kopiur/shared/group';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import { failedWith, MoverError } from '../base/failure.ts';
import type { Kopia } from '../kopia/client.ts';
import type { Context } from '../kopia/context.ts';
import type { Manifest } from '../kopia/manifest.ts';
import { naming, SideError, side } from '../kopia/pair.ts';
import { readStatus, withKopia, withRepository } from '../kopia/repository.ts';
import { listAllManifests } from '../kopia/snapshots.ts';
import { applyParameters, connectOrCreate, takeOverMaintenance } from './bootstrap.ts';
import { keyOf } from './migrate/plan.ts';
import { copySnapshots } from './migrate.ts';
import { copyBlobs, throttled } from './sync.ts';

type Order = OrderOf<'seed'>;
type From = NonNullable<Order['from']>;
type Result = SuccessOf<'seed'>;

export async function seed(order: Order, context: Context): Promise<Result> {
  const { repository, from } = order;
  if (!from) return withKopia({ ...repository, readOnly: true }, context, look);
  const source = side('source', from.mode === 'blob' ? throttled(from.source, from.options) : from.source);
  const fillFrom = async (theirs: Kopia): Promise<Result> => {
    // The source is judged first, so that a wrong one leaves our storage empty.
    const manifests = await listAllManifests(theirs);
    if (countUsable(manifests) === 0 && !order.allowEmptySource) {
      const message = 'The source holds no snapshots. Correct spec.seed.from, or set spec.seed.allowEmptySource.';
      throw new MoverError('SeedSourceEmpty', message);
    }
    const filled = withKopia(side('destination', repository), context, async (ours) => {
      const snapshotsCopied = await fill(order, from, { theirs, ours, manifests });
      const owner = order.maintenanceOwner;
      await takeOverMaintenance(ours, owner === undefined ? undefined : { owner, replaces: 'any' });
      return { found: 'seeded', snapshotCount: countUsable(manifests), snapshotsCopied } as const;
    });
    return naming('destination', filled);
  };
  return naming('source', withRepository(source, context, fillFrom)).catch(explainAbsentSource);
}

async function look(kopia: Kopia): Promise<Result> {
  try {
    await readStatus(kopia);
    return { found: 'initialized' };
  } catch (error) {
    if (!failedWith(error, 'RepositoryNotInitialized')) throw error;
  }
  return { found: 'empty' };
}

interface Sides {
  theirs: Kopia;
  ours: Kopia;
  /** The source's. */
  manifests: Manifest[];
}

/** Returns how many snapshots were migrated. */
async function fill(
  { repository, dropLock }: Order,
  from: From,
  { theirs, ours, manifests }: Sides,
): Promise<number | undefined> {
  switch (from.mode) {
    case 'blob': {
      await copyBlobs(theirs, ours, from.options);
      const arrived = new Set((await listAllManifests(ours)).map(({ snapshot }) => snapshot.id));
      const lost = countUsable(manifests.filter(({ snapshot }) => !arrived.has(snapshot.id)));
      if (lost > 0) throw incomplete(arrived.size, `${lost} of the mirror's snapshots did not arrive.`);
      // Before anything else is written: each write would ask the storage for a lock.
      if (dropLock) await applyParameters(ours, { blobRetention: { disabled: true } }, await readStatus(ours));
      return undefined;
    }
    case 'migrate': {
      await connectOrCreate(ours, { op: 'bootstrap', repository, create: from.create ?? {} });
      const result = await copySnapshots({ from: theirs, to: ours, options: from.options }, manifests);
      const arrived = result.snapshotsCopied + result.alreadyPresent;
      if (result.problem) throw incomplete(arrived, result.problem);
      await carryPins(ours, manifests);
      return arrived;
    }
  }
}

/** kopia copies no pins, and a policy that moves to this repository would prune what they protect. */
async function carryPins(ours: Kopia, originals: readonly Manifest[]): Promise<void> {
  const wanted = new Map(originals.flatMap((each) => (each.snapshot.pins ? [[keyOf(each), each.snapshot.pins]] : [])));
  if (wanted.size === 0) return;
  const byFlags = groupBy(await listAllManifests(ours), (copy) => {
    const lacking = wanted.get(keyOf(copy))?.filter((pin) => !copy.snapshot.pins?.includes(pin));
    return lacking?.length ? lacking.map((pin) => `--add=${pin}`).join('\0') : undefined;
  });
  for (const [flags, copies] of byFlags)
    await ours.run({
      args: ['snapshot', 'pin', ...flags.split('\0'), '--', ...copies.map(({ snapshot }) => snapshot.id)],
    });
}

function incomplete(arrived: number, message: string): MoverError {
  return new MoverError(arrived === 0 ? 'SeedLeftEmpty' : 'SeedIncomplete', message);
}

function countUsable(manifests: readonly Manifest[]): number {
  return manifests.filter(({ usable }) => usable).length;
}

function explainAbsentSource(error: unknown): never {
  const absent =
    error instanceof SideError && error.role === 'source' && error.errorClass === 'RepositoryNotInitialized';
  if (!absent) throw error;
  throw new MoverError(
    'SeedSourceNotFound',
    'There is no kopia repository at spec.seed.from. Correct it.',
    error.details,
  );
}
