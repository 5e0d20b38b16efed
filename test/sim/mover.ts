// The real mover over the model of kopia. Only the writing of files is left out, as a volume here is one word.
import { mkdtempSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { createLogger } from '@kopiur/shared/log';
import { TARGET_EMPTY, TARGET_HOLDS_DATA } from '@kopiur/shared/mover/restore';
import { MoverError } from '../../mover/src/base/failure.ts';
import { withRepository } from '../../mover/src/kopia/repository.ts';
import { findSnapshot } from '../../mover/src/kopia/snapshots.ts';
import { carryOut } from '../../mover/src/operations.ts';
import { ModelKopia } from './kopia.ts';

// The mover loads these on demand, and real time would then decide the order of the tasks in the first run.
import '../../mover/src/ops/seed.ts';

const emptyFolder = mkdtempSync(path.join(tmpdir(), 'kopiur-sim-'));
process.on('exit', () => rmdirSync(emptyFolder));

const log = createLogger({ level: 'error', write() {} });
const env = new Proxy({}, { get: () => 'a secret' });

/** `pod` gives the `storage`, the node's time as `now`, the mounted `volume`, and the `cluster` that it runs in. */
export async function runMover(order, pod) {
  const context = { env, log, signal: new AbortController().signal };
  context.standIn = (target) => new ModelKopia(target, context, pod);
  const realNow = Date.now;
  Date.now = () => pod.now;
  try {
    if (order.op === 'restore') return { ok: true, ...(await restore(order, context, pod)) };
    return { ok: true, ...(await carryOut(order.mountPath ? { ...order, mountPath: emptyFolder } : order, context)) };
  } catch (error) {
    if (!(error instanceof MoverError)) throw error;
    return { ok: false, failure: error.toFailure() };
  } finally {
    Date.now = realNow;
  }
}

function restore(order, context, { volume }) {
  if (order.look === 'only')
    throw new MoverError('InvalidSpec', 'Only a look.', {
      op: volume.content === undefined ? TARGET_EMPTY : TARGET_HOLDS_DATA,
    });
  return withRepository(order.repository, context, async (kopia) => {
    const { snapshot } = await findSnapshot(kopia, order.snapshot);
    const { backup } = kopia.bucket.manifests.find(({ id }) => id === snapshot.id);
    if (backup.breaksOff) {
      volume.content = 'half';
      throw new MoverError('RepositoryDamaged', 'A pack is missing.', { op: 'snapshot restore' });
    }
    Object.assign(volume, { content: backup.content, restoredFrom: backup });
    return { snapshot, filesRestored: snapshot.files, bytesRestored: snapshot.sizeBytes, warnings: [] };
  });
}
