// Has a repository listed now.
import { type AnyRepository, addressOf, conditionOf } from '@kopiur/controller/kube';
import { annotations } from '@kopiur/shared/names';
import type { Cluster } from '../cluster/connect.ts';
import { nameOf } from '../cluster/read.ts';
import { explain } from '../cluster/work.ts';
import { readAgain, requireActive } from './repositories.ts';
import { type Standing, standing } from './standing.ts';

export const SCAN_EFFECTS = [
  'A scan erases nothing. Backups without a Snapshot get one, and Snapshots whose backup is gone are marked lost.',
  'A policy adopts what is found under its identity, and its retention then governs that.',
];

/** Returns the value that the scan will answer. */
export async function requestScan({ api }: Cluster, repository: AnyRepository): Promise<string> {
  requireActive(repository);
  const token = new Date().toISOString();
  await api.patch(addressOf(repository), {
    metadata: { annotations: { [annotations.catalogScanRequestedAt]: token } },
  });
  return token;
}

export async function lookAtScan(cluster: Cluster, repository: AnyRepository, token: string): Promise<Standing> {
  return standingOfScan(await readAgain(cluster, repository), token);
}

export function standingOfScan(repository: AnyRepository, token: string): Standing {
  const { catalog, storageStats, phase } = repository.status ?? {};
  // A later request replaces this one, and its answer does for both.
  const requests = [token, repository.metadata.annotations?.[annotations.catalogScanRequestedAt] ?? token];
  const gaps =
    conditionOf(repository, 'CatalogScanned')?.status === 'False' ? [explain(repository, 'CatalogScanned')] : [];
  if (requests.includes(catalog?.scanRequestHonored ?? '')) {
    const found = `${storageStats?.snapshotCount ?? 0} backup(s), ${catalog?.discoveredBackupCount ?? 0} of them discovered`;
    return standing('succeeded', `${nameOf(repository)} was scanned: ${found}, coverage ${catalog?.coverage}`, ...gaps);
  }
  if (phase === 'Failed') return standing('failed', `${nameOf(repository)} cannot be scanned: ${explain(repository)}`);
  return standing('running', phase === 'Ready' ? ['Requested', ...gaps].join(', after ') : explain(repository));
}
