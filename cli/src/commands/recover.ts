import type { AnyRepository } from '@kopiur/shared/api';
import { Holdings } from '@kopiur/shared/mover/session';
import { formatBytes } from '@kopiur/shared/quantity';
import { outputOf, type RepositoryFlags } from '../base/flags.ts';
import { type Io, UsageError } from '../base/io.ts';
import { toSeconds } from '../browse/files.ts';
import { type ReadFlags, withRead } from '../browse/open.ts';
import { readJson } from '../browse/read.ts';
import type { Cluster } from '../cluster/connect.ts';
import { findController, settingsOf } from '../cluster/operator.ts';
import { findObject, onStatus, repositoryRefOf, requireObject } from '../cluster/read.ts';
import { planRecovery, type Recovery } from '../recover/recover.ts';
import { siteOf } from '../recover/site.ts';
import { type Columns, printTable } from '../report/columns.ts';
import { DATA_FORMATS, inertData, print, printData, printWrapped } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';

export async function recover(
  call: Invocation<RepositoryFlags & ReadFlags & { includeExisting?: boolean }>,
): Promise<void> {
  const { cluster, flags, args, io } = call;
  const format = outputOf(flags, DATA_FORMATS);
  const repository = await repositoryOf(cluster, flags);
  const site = siteOf(cluster, repository, settingsOf(await findController(cluster)));
  const { histories, lossy } = await withRead(call, { repository }, (read) =>
    readJson(read, { holdings: true }, Holdings),
  );
  const apps = await planRecovery(histories, site, { only: args, includeExisting: flags.includeExisting });

  if (format === 'json') printData(io, format, apps);
  else if (format === 'yaml') printManifests(io, apps);
  else if (apps.length > 0) printApps(io, apps, format === 'wide');
  if (lossy)
    print(io.stderr, 'error: kopia could not load every snapshot manifest, so apps or backups may be missing.');
  else if (apps.length === 0) print(io.stderr, 'error: The repository holds no backup. Check its bucket and prefix.');
  if (lossy || apps.length === 0 || apps.some(({ state }) => state === 'invalid')) io.exitCode = 1;
}

/** Without a kind, a Repository of the namespace comes before a ClusterRepository. */
async function repositoryOf(cluster: Cluster, flags: RepositoryFlags): Promise<AnyRepository> {
  const ref = repositoryRefOf(flags);
  if (!ref) throw new UsageError('Pass --repository with the name of a Repository or a ClusterRepository.');
  const found = flags.repositoryKind
    ? undefined
    : ((await findObject(cluster, 'Repository', ref.name)) ??
      (await findObject(cluster, 'ClusterRepository', ref.name).catch(onStatus([403], undefined))));
  return found ?? requireObject(cluster, ref.kind, ref.name);
}

function remarksOf({ namespace, name, guessed, notes }: Recovery): string[] {
  return [...guessed.map((guess) => `Guessed ${guess}.`), ...notes].map((text) => `${namespace}/${name}: ${text}`);
}

function printApps(io: Io, apps: Recovery[], isWide: boolean): void {
  const rows = apps.flatMap((app) => app.volumes.map((volume) => ({ ...app, ...volume })));
  const columns: Columns<(typeof rows)[number]> = {
    NAMESPACE: ({ namespace }) => namespace,
    APP: ({ name }) => name,
    VOLUME: ({ claim, sourcePath }) => claim ?? sourcePath,
    BACKUPS: ({ backups }) => backups,
    'LAST-BACKUP': ({ lastBackup }) => toSeconds(lastBackup),
    DATA: ({ sizeBytes }) => formatBytes(sizeBytes),
    STATE: ({ state }) => state,
    ...(isWide && { IDENTITY: ({ identity, sourcePath }) => `${identity}:${sourcePath}` }),
  };
  printTable(io, columns, rows);
  const remarks = apps.flatMap(remarksOf);
  if (remarks.length > 0) print(io.stdout, '');
  for (const remark of remarks) printWrapped(io.stdout, '  - ', remark);
}

/** The remarks go into the file, and to the user who pipes it past their eyes. */
function printManifests(io: Io, apps: Recovery[]): void {
  for (const app of apps) {
    const remarks = remarksOf(app);
    for (const [index, manifest] of app.manifests.entries()) {
      print(io.stdout, '---', ...(index === 0 ? remarks.map((remark) => `# ${remark}`) : []));
      io.stdout.write(inertData('yaml', manifest));
    }
    print(io.stderr, ...remarks.map((remark) => `note: ${remark}`));
  }
  if (apps.length > 0 && apps.every(({ manifests }) => manifests.length === 0))
    print(io.stderr, 'note: nothing is to be recovered. --include-existing prints the apps that are in the cluster.');
}
