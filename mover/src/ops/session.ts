import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '@kopiur/shared/mover/connection';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { ReadRequest } from '@kopiur/shared/mover/session';
import { HalfDone, interrupted } from '../base/failure.ts';
import type { Context } from '../kopia/context.ts';
import { withKopia, withRepository } from '../kopia/repository.ts';
import { findSnapshot } from '../kopia/snapshots.ts';

export async function session({ ttlSeconds }: OrderOf<'session'>, { signal }: Context): Promise<SuccessOf<'session'>> {
  await sleep(ttlSeconds * 1000, undefined, { signal }).catch(() => Promise.reject(interrupted()));
  return {};
}

/** Writes the answer to `output`. A failure can leave a part of it there, so the reader checks the size. */
export async function read(
  request: ReadRequest,
  connection: Connection,
  context: Context,
  output: Writable,
): Promise<void> {
  const target = { ...connection, readOnly: true };
  if ('snapshot' in request) {
    output.write(
      (await withRepository(target, context, (kopia) => findSnapshot(kopia, request.snapshot))).rootObject ?? '',
    );
    return;
  }
  // Objects are named by their content, so the repository's id need not be checked again.
  const show = {
    args: ['show', '--', request.object],
    step: 'show',
    stdout: output,
    mayIdle: true,
    timeoutSeconds: Number.POSITIVE_INFINITY,
  };
  let hasPrinted = false;
  output.on('pipe', (source) => source.once('data', () => (hasPrinted = true)));
  await withKopia(target, context, (kopia) =>
    kopia.run(show).catch((error: unknown) => {
      throw hasPrinted ? new HalfDone(error, 'The output is cut short.') : error;
    }),
  );
}
