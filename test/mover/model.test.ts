// The cases that the simulation's model of storage passes, with the real kopia.
import { cp, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { expect, it } from 'vitest';
import { storageCases } from '../sim/storage-cases.ts';
import { folder, runMover, TestRepository, useMover } from './kit.ts';

useMover();

async function newPlace(empty) {
  const repository = await (empty
    ? TestRepository.on({ filesystem: { path: await folder() } })
    : TestRepository.created());
  // Each run has an empty cache, as a pod has by default.
  const fresh = async () => repository.with({ cache: { directory: await folder() } });
  return {
    fresh,
    async run(order, volume) {
      if (!volume) return (await fresh()).run(order);
      const mounted = await folder(volume.content === undefined ? {} : { file: volume.content });
      const result = await (await fresh()).run({ ...order, mountPath: mounted, targetPath: mounted });
      volume.content = await readFile(path.join(mounted, 'file'), 'utf8').catch(() => undefined);
      return result;
    },
    async runWith(other, orderFor) {
      const [ours, theirs] = [await fresh(), (await other.fresh()).with({ envPrefix: 'OTHER_' })];
      const env = { ...ours.env, ...theirs.env };
      const result = await runMover(orderFor(ours.connection, theirs.connection), { env });
      expect(result.failure).toBeUndefined();
      return result;
    },
    kopia: (...args) => repository.kopia(...args),
    async save() {
      const saved = await folder();
      await cp(repository.path, saved, { recursive: true });
      return async () => {
        await rm(repository.path, { recursive: true });
        await cp(saved, repository.path, { recursive: true });
      };
    },
  };
}

it.concurrent.each(Object.entries(storageCases))('with kopia, %s', (_, check) => check(newPlace));
