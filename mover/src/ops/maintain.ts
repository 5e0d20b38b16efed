import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import * as v from 'valibot';
import type { Kopia } from '../kopia/client.ts';
import type { Context } from '../kopia/context.ts';
import { explainRenewal, turnOnRenewal } from '../kopia/locks.ts';
import { readStatus, withRepository } from '../kopia/repository.ts';
import { countIndexBlobs } from './bootstrap.ts';

const TaskRun = v.object({
  start: v.string(),
  extra: v.nullish(v.array(v.object({ data: v.nullish(v.record(v.string(), v.unknown()), {}) })), []),
});
const Info = v.object({
  owner: v.string(),
  schedule: v.object({ runs: v.nullish(v.record(v.string(), v.nullable(v.array(TaskRun))), {}) }),
});
type Runs = v.InferOutput<typeof Info>['schedule']['runs'];

/** The figures in which kopia's tasks report the packs, indexes and logs that they deleted from the storage. */
const DELETED_BYTES = ['deletedTotalSize', 'deletedBlobSize'];

export function maintain(order: OrderOf<'maintain'>, context: Context): Promise<SuccessOf<'maintain'>> {
  const { repository, mode, owner, aliases, force } = order;
  return withRepository({ ...repository, clientIdentity: owner }, context, async (kopia) => {
    const before = await readInfo(kopia);
    if (!force && !['', owner, ...aliases].includes(before.owner)) return { yieldedTo: before.owner };
    if (before.owner !== owner) await kopia.run({ args: ['maintenance', 'set', `--owner=${owner}`] });
    if (mode === 'full') await turnOnRenewal(kopia, await readStatus(kopia));
    await kopia
      .run({
        args: ['maintenance', 'run', mode === 'full' ? '--full' : '--no-full'],
        timeoutSeconds: Number.POSITIVE_INFINITY,
      })
      .catch(explainRenewal);
    const after = await readInfo(kopia);
    return {
      reclaimedBytes: reclaimedBytes(before.schedule.runs, after.schedule.runs),
      indexBlobCount: await countIndexBlobs(kopia),
    };
  });
}

function readInfo(kopia: Kopia): Promise<v.InferOutput<typeof Info>> {
  return kopia.json({ args: ['maintenance', 'info', '--json'] }, Info);
}

/** kopia keeps the last runs of each task, so this run's are those that were not there before. */
export function reclaimedBytes(before: Runs, after: Runs): number | undefined {
  const sizes = Object.entries(after)
    .flatMap(([task, runs]) => (runs ?? []).filter(({ start }) => !before[task]?.some((old) => old.start === start)))
    .flatMap(({ extra }) => extra.flatMap(({ data }) => DELETED_BYTES.map((name) => data[name])))
    .filter((size) => typeof size === 'number');
  return sizes.length > 0 ? sizes.reduce((sum, size) => sum + size) : undefined;
}
