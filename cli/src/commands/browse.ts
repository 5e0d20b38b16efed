import type { AnyRepository } from '@kopiur/shared/api';
import { type GlobalFlags, outputOf, type RepositoryFlags } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import { printListing, saveFile } from '../browse/files.ts';
import { locatorOf, originOf } from '../browse/origin.ts';
import { endSession, openSession, sessionName } from '../browse/session.ts';
import { runShell } from '../browse/shell.ts';
import { type Read, Tree } from '../browse/tree.ts';
import type { Cluster } from '../cluster/connect.ts';
import { findController } from '../cluster/operator.ts';
import { onStatus, repositoryRefOf, requireObject } from '../cluster/read.ts';
import type { Invocation } from './flags/on-cluster.ts';

interface BrowseFlags extends GlobalFlags {
  /** In seconds. */
  sessionTtl?: number;
  local?: boolean;
  kopiaBin?: string;
  keep?: boolean;
}

const DEFAULT_TTL_SECONDS = 15 * 60;
const MAX_TTL_SECONDS = 24 * 3600;

type Call = Invocation<BrowseFlags>;

export function ls(call: Call): Promise<void> {
  const format = outputOf(call.flags, ['table', 'wide', 'json']);
  return withTree(call, (tree, where) => printListing(tree, where, format, call.io));
}

export function cat(call: Call): Promise<void> {
  return withTree(call, async (tree, where) => tree.copy(await tree.findFile(where), call.io.stdout));
}

export function download(call: Call): Promise<void> {
  return withTree(call, (tree, where) => saveFile(tree, where, call.args[2], call.io));
}

export function browse(call: Call): Promise<void> {
  return withTree(call, (tree) => runShell(tree, call.args[0] ?? '', call.io), call.flags.keep ?? false);
}

async function withTree(
  { cluster, flags, args: [name = '', where = ''], io }: Call,
  use: (tree: Tree, where: string) => Promise<void>,
  keep = true,
): Promise<void> {
  const { sessionTtl = DEFAULT_TTL_SECONDS } = flags;
  if (sessionTtl < 1 || sessionTtl > MAX_TTL_SECONDS) throw new UsageError('--session-ttl must be from 1s to 24h.');
  const origin = await originOf(cluster, name);
  const locator = locatorOf(origin.snapshot);
  const useWith = async (read: Read): Promise<void> => use(await Tree.open(read, locator), where);
  if (flags.local)
    return (await import('../browse/local.ts')).withLocalKopia(cluster, origin, flags.kopiaBin, io, useWith);
  const session = await openSession(cluster, origin, sessionTtl, io);
  try {
    await useWith(session.read);
  } finally {
    if (!keep) await session.end();
  }
}

export async function sessionEnd({ cluster, flags, args: [snapshot], io }: Invocation<RepositoryFlags>): Promise<void> {
  const ref = repositoryRefOf(flags);
  if ((snapshot === undefined) === (ref === undefined)) throw new UsageError('Name either a Snapshot or --repository.');
  const repository = ref
    ? await requireObject(cluster, ref.kind, ref.name)
    : (await originOf(cluster, snapshot ?? '')).repository;
  const job = sessionName(repository);
  // Someone who may not delete Jobs at the repository's home has not started a session there.
  const ended =
    (await endSession(cluster, job, cluster.namespace)) ||
    (await endAtHome(cluster, repository, job).catch(onStatus([403], false)));
  io.stdout.write(ended ? `session ${job} ended\n` : 'there is no session\n');
}

/** That of a Snapshot whose Secrets were projected. */
async function endAtHome(cluster: Cluster, repository: AnyRepository, job: string): Promise<boolean> {
  if (repository.kind === 'Repository' || !repository.spec.credentialProjection?.allowed) return false;
  const home =
    repository.spec.encryption.passwordSecretRef.namespace || (await findController(cluster)).metadata.namespace;
  return endSession(cluster, job, home);
}
