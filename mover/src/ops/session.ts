import type { Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { groupBy } from '@kopiur/shared/group';
import type { Connection } from '@kopiur/shared/mover/connection';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Backups, Holdings, ReadRequest } from '@kopiur/shared/mover/session';
import { HalfDone, interrupted } from '../base/failure.ts';
import type { Kopia } from '../kopia/client.ts';
import type { Context } from '../kopia/context.ts';
import { backupsAmong } from '../kopia/manifest.ts';
import { withKopia, withRepository } from '../kopia/repository.ts';
import { findSnapshot, type Listing, listAllManifests, listManifests } from '../kopia/snapshots.ts';
import { answer } from './resolve.ts';

type ForBytes = Extract<ReadRequest, { object: unknown } | { contents: unknown }>;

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
  if (!('object' in request || 'contents' in request)) {
    output.write(await withRepository(target, context, (kopia) => lookUp(kopia, request)));
    return;
  }
  // Objects are named by their content, so the repository's id need not be checked again.
  const show = {
    args: 'object' in request ? ['show', '--', request.object] : ['content', 'show', '--', ...request.contents],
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

async function lookUp(kopia: Kopia, request: Exclude<ReadRequest, ForBytes>): Promise<string> {
  if ('snapshot' in request) return (await findSnapshot(kopia, request.snapshot)).rootObject ?? '';
  if ('holdings' in request) return JSON.stringify(holdingsOf(await listManifests(kopia)));
  if ('question' in request)
    return JSON.stringify(answer(await listAllManifests(kopia, request.question.identity), request.question));
  const history = backupsAmong(await listAllManifests(kopia, request.history));
  const backups: Backups = history.map(({ snapshot, rootObject = '' }) => ({ snapshot, root: rootObject }));
  return JSON.stringify(backups);
}

function holdingsOf({ manifests, lossy }: Listing): Holdings {
  const groups = groupBy(backupsAmong(manifests), ({ snapshot }) => JSON.stringify(snapshot.identity));
  const histories = [...groups.values()].flatMap((history) =>
    history.slice(0, 1).map(({ snapshot: newest }) => ({
      newest,
      count: history.length,
      sizeBytes: history.find(({ snapshot }) => snapshot.files > 0)?.snapshot.sizeBytes ?? 0,
      policyName: history.find(({ policyName }) => policyName)?.policyName,
      appRecord: history.find(({ appRecord }) => appRecord)?.appRecord,
    })),
  );
  return { histories, lossy };
}
