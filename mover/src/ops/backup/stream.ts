// Stores what a relay sends as one file. kopia ends a snapshot when its stdin ends, and cannot tell why it did. So stdin
// is closed only for a dump that is vouched for, and the manifest is no backup until its pin has been taken off.

import { PassThrough } from 'node:stream';
import { quote } from '@kopiur/shared/finding';
import { UNCONFIRMED_PIN } from '@kopiur/shared/mover/stored';
import { isFileName } from '@kopiur/shared/stream';
import { MoverError } from '../../base/failure.ts';
import type { Exit } from '../../exec/process.ts';
import type { Command, Kopia } from '../../kopia/client.ts';
import { type Manifest, parseManifest } from '../../kopia/manifest.ts';
import { wasRefused } from '../../kopia/passwords.ts';
import { findSnapshot } from '../../kopia/snapshots.ts';
import { lost } from '../../stream/link.ts';
import { withRelay } from '../../stream/socket.ts';

export function streamFlags(fileName: string): string[] {
  // With an empty name kopia would ignore stdin, and back up a folder.
  if (!isFileName(fileName)) throw new MoverError('InvalidSpec', `fileName ${quote(fileName)} is no plain file name.`);
  return [`--stdin-file=${fileName}`, `--pin=${UNCONFIRMED_PIN}`];
}

/** Runs `snapshot create` on the stream. The manifest is `usable` only if it holds all of a whole dump. */
export async function storeStream(
  kopia: Kopia,
  create: Command,
): Promise<{ exit: Exit; manifest: Manifest | undefined }> {
  const { exit, bytes } = await feed(kopia, create);
  if (wasRefused(exit)) throw lost("The repository's password changed as the stream began.");
  const manifest = parseManifest(exit.stdout);
  if (exit.code !== 0 || !manifest || manifest.incomplete || manifest.fatalErrors > 0) return { exit, manifest };
  const { snapshot } = manifest;
  if (snapshot.files !== 1 || snapshot.sizeBytes !== bytes) {
    const message = `kopia stored ${snapshot.sizeBytes} bytes in ${snapshot.files} files, which is not the whole stream.`;
    throw new MoverError('Unknown', message, kopia.details(create, exit));
  }
  await kopia.run({ args: ['snapshot', 'pin', `--remove=${UNCONFIRMED_PIN}`, '--', snapshot.id] });
  // That gave it a new id, which kopia does not print.
  return { exit, manifest: await findSnapshot(kopia, snapshot) };
}

/** `bytes` is known only if the relay vouched for them before kopia ended. */
function feed(kopia: Kopia, create: Command): Promise<{ exit: Exit; bytes: number | undefined }> {
  return withRelay(kopia.context, async (link) => {
    const stdin = new PassThrough();
    const broken = new AbortController();
    let bytes: number | undefined;
    const receive = async (): Promise<void> => {
      await link.say({ say: 'ready' });
      bytes = await link.receive((piece) => new Promise((resolve) => stdin.write(piece, () => resolve())));
      stdin.end();
      await link.say({ say: 'done' });
    };
    receive().catch((error: unknown) => broken.abort(error));
    const exit = await kopia.attempt({
      ...create,
      stdin,
      kill: AbortSignal.any([broken.signal, kopia.context.signal]),
      // A dump may wait for a lock, and only its own timeout ends that.
      isExcused: () => !stdin.writableEnded && stdin.readableLength === 0,
    });
    broken.signal.throwIfAborted();
    return { exit, bytes };
  });
}
