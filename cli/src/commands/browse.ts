import { repositoryRefOfSnapshot } from '@kopiur/controller/kube';
import type { AnyRepository } from '@kopiur/shared/api';
import { keyOfRepository } from '@kopiur/shared/repository-key';
import { outputOf, type RepositoryFlags } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import { type Change, diffTrees } from '../browse/diff.ts';
import { download as save } from '../browse/download.ts';
import { printListing, printSaved, toSeconds } from '../browse/files.ts';
import { findFiles, type Version } from '../browse/find.ts';
import { type ReadFlags, withRead } from '../browse/open.ts';
import { sessionName } from '../browse/origin.ts';
import { endSession } from '../browse/session.ts';
import { runShell } from '../browse/shell.ts';
import { type Choice, chooseBackup, historiesOf, policySource, type Source, sourceOf } from '../browse/source.ts';
import { Tree } from '../browse/tree.ts';
import type { Cluster } from '../cluster/connect.ts';
import { findController } from '../cluster/operator.ts';
import { findObject, onStatus, repositoryRefOf, requireObject } from '../cluster/read.ts';
import { type Columns, printTable } from '../report/columns.ts';
import { DATA_FORMATS, isProse, print, printData } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';

type Call = Invocation<RepositoryFlags & ReadFlags & Choice & { overwrite?: boolean; ignoreCase?: boolean }>;

export function ls(call: Call): Promise<void> {
  const format = outputOf(call.flags, ['table', 'wide', 'json']);
  return withTree(call, (tree, where) => printListing(tree, where, format, call.io));
}

export function cat(call: Call): Promise<void> {
  return withTree(call, async (tree, where) => tree.copy(await tree.findFile(where), call.io.stdout));
}

export function download(call: Call): Promise<void> {
  return withTree(call, async (tree, where) => printSaved(await save(tree, where, call.args[2], call.flags), call.io));
}

export function browse(call: Call): Promise<void> {
  const flags = { keep: false, ...call.flags };
  return withTree({ ...call, flags }, (tree) => runShell(tree, call.args[0] ?? '', call.io));
}

export async function find(call: Call): Promise<void> {
  const {
    cluster,
    flags,
    args: [name = '', pattern = ''],
    io,
  } = call;
  const format = outputOf(flags, DATA_FORMATS);
  if (pattern === '') throw new UsageError("The pattern is empty. Write a name, or '*' for all.");
  const source = await policySource(cluster, await requireObject(cluster, 'SnapshotPolicy', name), flags);
  const { rows, volumes, searched } = await withRead(call, source, async (read) => {
    const histories = await historiesOf(read, source, flags.sourcePath);
    const found: (Version & { sourcePath: string })[][] = [];
    for (const [sourcePath, history] of histories)
      found.push((await findFiles(read, history, pattern, flags)).map((version) => ({ sourcePath, ...version })));
    return { rows: found.flat(), volumes: histories.size, searched: [...histories.values()].flat().length };
  });
  if (!isProse(format)) return printData(io, format, rows);
  if (rows.length === 0) return print(io.stderr, `Nothing in ${searched} backup(s) matches ${pattern}.`);
  const columns: Columns<(typeof rows)[number]> = {
    ...((volumes > 1 || format === 'wide') && { 'SOURCE-PATH': ({ sourcePath }) => sourcePath }),
    PATH: ({ path, type }) => (type === 'dir' ? `${path}/` : path),
    SIZE: ({ size }) => size,
    MODIFIED: ({ modified }) => toSeconds(modified),
    BACKUPS: ({ backups }) => backups.length,
    'LAST-BACKUP': ({ backups }) => toSeconds(backups[0]?.endTime ?? ''),
    OFFSET: ({ backups }) => backups[0]?.offset,
    ...(format === 'wide' && { 'KOPIA-ID': ({ backups }) => backups[0]?.id }),
  };
  printTable(io, columns, rows);
}

export async function diff(call: Call): Promise<void> {
  const {
    cluster,
    flags,
    args: [first = '', second = '', where],
    io,
  } = call;
  const format = outputOf(flags, DATA_FORMATS);
  const [from, to] = [await sourceOf(cluster, first), await sourceOf(cluster, second)];
  const sameRepository = keyOfRepository(from.repository) === keyOfRepository(to.repository);
  if (!sameRepository) print(io.stderr, 'note: these are in two repositories, so files are compared by size and time');
  const changes = await withTreeOf(call, from, (before) =>
    withTreeOf(call, to, (after) => diffTrees(before, after, where, { sameRepository })),
  );
  if (!isProse(format)) return printData(io, format, changes);
  if (changes.length === 0) return print(io.stderr, 'No differences.');
  const columns: Columns<Change> = {
    CHANGE: ({ change }) => change,
    PATH: ({ path, before, after }) => ((after ?? before)?.type === 'dir' ? `${path}/` : path),
    BEFORE: ({ before }) => before?.size,
    AFTER: ({ after }) => after?.size,
    ...(format === 'wide' && { MODIFIED: ({ before, after }) => toSeconds((after ?? before)?.modified ?? '') }),
  };
  printTable(io, columns, changes);
}

async function withTree(call: Call, use: (tree: Tree, where: string) => Promise<void>): Promise<void> {
  const [name = '', where = ''] = call.args;
  return withTreeOf(call, await sourceOf(call.cluster, name, call.flags), (tree) => use(tree, where));
}

function withTreeOf<T>(call: Call, source: Source, use: (tree: Tree) => Promise<T>): Promise<T> {
  return withRead(call, source, async (read) => {
    if ('locator' in source) return use(await Tree.open(read, source.locator));
    const { snapshot, passedOver } = await chooseBackup(read, source, call.flags);
    const passed = passedOver ? ` (passed over: ${passedOver.empty} empty, ${passedOver.leaving} being deleted)` : '';
    print(call.io.stderr, `reading the backup that ended at ${toSeconds(snapshot.endTime)}${passed}`);
    return use(await Tree.open(read, snapshot));
  });
}

export async function sessionEnd({ cluster, flags, args: [snapshot], io }: Invocation<RepositoryFlags>): Promise<void> {
  const named = repositoryRefOf(flags);
  if ((snapshot === undefined) === (named === undefined))
    throw new UsageError('Name either a Snapshot or --repository.');
  // One that holds no backup still knows its repository.
  const found = snapshot === undefined ? undefined : await findObject(cluster, 'Snapshot', snapshot);
  const ref = named ?? (found && repositoryRefOfSnapshot(found));
  const repository = ref
    ? await requireObject(cluster, ref.kind, ref.name, ref.namespace)
    : (await sourceOf(cluster, snapshot ?? '')).repository;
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
