// --local: the mover's own code, run here with the repository's Secrets.

import { rmSync } from 'node:fs';
import { access as exists, mkdtemp, symlink } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { parseSettings } from '@kopiur/controller/kube';
import { secretValue } from '@kopiur/controller/plan';
import { read } from '@kopiur/mover/session';
import { workloadServiceAccount } from '@kopiur/shared/backend';
import { createLogger } from '@kopiur/shared/log';
import { PROXY_KEYS } from '@kopiur/shared/mover/connection';
import { type Io, UsageError } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import { findController } from '../cluster/operator.ts';
import { withCleanup } from './interrupt.ts';
import { type Origin, reach } from './origin.ts';
import type { Read } from './read.ts';

export async function withLocalKopia<T>(
  cluster: Cluster,
  origin: Origin,
  kopiaBin: string | undefined,
  io: Io,
  use: (read: Read) => Promise<T>,
): Promise<T> {
  const { backend } = origin.repository.spec;
  if ('filesystem' in backend || workloadServiceAccount(backend)) {
    throw new Error(
      'This repository is on a volume or uses workload identity, so only a pod can reach it. Leave --local out.',
    );
  }
  if (kopiaBin)
    await exists(kopiaBin).catch(() => Promise.reject(new UsageError(`--kopia-bin ${kopiaBin} does not exist.`)));
  const operator =
    cluster.operatorNamespace ?? (await findController(cluster).catch(() => undefined))?.metadata.namespace;
  const settings = parseSettings(JSON.stringify({ namespace: operator }));
  const { access } = await reach(cluster, origin, settings, 'read', async (reached) => reached);
  // The cluster's proxy is seldom in reach from here, and the shell's own applies.
  const keys = access.env.filter(({ name }) => !PROXY_KEYS.some((key) => name === access.connection.envPrefix + key));
  const secrets = keys.map(({ name, valueFrom: { secretKeyRef: ref } = {} }) => {
    const secret = access.secrets.find(({ metadata }) => metadata.name === ref?.name);
    return [name, ref && secretValue(secret, ref.key)];
  });

  // It holds the cache and, while kopia runs, its keys.
  const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-browse-'));
  const stop = new AbortController();
  const discard = (): void => {
    stop.abort();
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  };
  return withCleanup(discard, async () => {
    if (kopiaBin) await symlink(path.resolve(kopiaBin), path.join(folder, 'kopia'));
    const env = {
      ...io.env,
      ...Object.fromEntries(secrets),
      TMPDIR: folder,
      PATH: [folder, io.env.PATH].filter(Boolean).join(path.delimiter),
    };
    const context = {
      env,
      signal: stop.signal,
      log: createLogger({ level: 'warn', write: (line) => io.stderr.write(`${line}\n`) }),
    };
    const connection = { ...access.connection, cache: { directory: path.join(folder, 'cache') } };
    return use((request, output) => read(request, connection, context, output));
  });
}
