// Turns a listing into rows, a batch in each round. The listing stays with its Job; status holds how far we got.

import { quote } from '@kopiur/shared/finding';
import { groupBy } from '@kopiur/shared/group';
import type { Catalog } from '@kopiur/shared/mover/bootstrap';
import type { SuccessOf } from '@kopiur/shared/mover/protocol';
import type { StoredSnapshot } from '@kopiur/shared/mover/stored';
import { labels } from '@kopiur/shared/names';
import { formatBytes } from '@kopiur/shared/quantity';
import { requestScan } from '../../../flows/requests/scan.ts';
import type { Job, Snapshot } from '../../../kube/objects.ts';
import { credibleHolders, holdingsOf, idOf, idsInUnreadable } from '../../../model/catalog/holdings.ts';
import { ignoresForeign, isForeign, type Place, placer } from '../../../model/catalog/placement.ts';
import { discoveredRow, discoveredStatus } from '../../../model/catalog/row.ts';
import { SCAN, short } from '../../../model/catalog/scan.ts';
import { type Attempt, LAST_CONNECT, lastConnect, type RepositoryDraft } from '../../../model/connect.ts';
import { isOwnedBy } from '../../../pass/plan.ts';
import type { History } from '../../../pass/records.ts';
import { timestamp } from '../../../pass/round.ts';
import { reconcileRecords, versionOf } from './reconcile.ts';
import { type Selection, selectRows } from './select.ts';

const BATCH = 200;
const CONDITION = 'CatalogScanned';

/** Call it before the Job is created. Returns what the mover need not describe. */
export async function beginScan(draft: RepositoryDraft): Promise<{ cluster: string | undefined; skipIds: string[] }> {
  const { object: repository, round } = draft;
  const holders = await credibleHolders(round, round.view.records('everywhere'), repository);
  const recordsUpTo = holders.reduce((highest, each) => Math.max(highest, versionOf(each) || 0), 0);
  draft.remember(SCAN, { cursor: 0, erased: [], recordsUpTo });
  await watchErasures(draft);
  const lacksRecord = ({ status }: Snapshot): boolean => !status?.recorded && status?.origin !== 'adopted';
  return {
    cluster: ignoresForeign(repository) ? repository.spec.identityDefaults?.cluster || undefined : undefined,
    // One that is going may be gone by the time of the result, and its data retained.
    skipIds: holders.flatMap((each) =>
      lacksRecord(each) || each.metadata.deletionTimestamp ? [] : (idOf(each) ?? []),
    ),
  };
}

/** Call it in each round. An erased Snapshot stays until this has seen it. */
export async function watchErasures(draft: RepositoryDraft): Promise<void> {
  const scan = draft.recall(SCAN);
  if (!scan) return;
  const { round, object: repository } = draft;
  const erasing = (await credibleHolders(round, round.view.records('everywhere'), repository))
    .filter(({ metadata, spec }) => metadata.deletionTimestamp && (spec.deletionPolicy ?? 'Delete') === 'Delete')
    .flatMap((each) => idOf(each) ?? []);
  draft.remember(SCAN, { ...scan, erased: [...new Set([...scan.erased, ...erasing.map(short)])] });
}

export function forgetScan(draft: RepositoryDraft): void {
  draft.remember(SCAN, undefined);
}

/** What a scan tells of the repository as a whole. It does not wait for the rows. */
export function recordListing(draft: RepositoryDraft, { catalog, warnings }: SuccessOf<'bootstrap'>): void {
  if (!catalog) {
    const why = warnings.find(({ reason }) => reason === 'CatalogScanFailed')?.message ?? '';
    const message = `The snapshots were not listed. That is tried again, with more time. ${why}`;
    draft.setCondition(CONDITION, false, 'CatalogScanFailed', message, 'Warning');
    return;
  }
  const { snapshotCount, totalSizeBytes } = catalog;
  draft.status.storageStats = {
    ...draft.status.storageStats,
    snapshotCount,
    totalSizeBytes,
    totalSize: formatBytes(totalSizeBytes),
    lastObservedAt: timestamp(draft.round.now),
  };
}

/** Does the next batch, and returns whether the scan is finished. */
export async function applyScan(
  draft: RepositoryDraft,
  attempt: Attempt,
  catalog: Catalog,
  job: Job,
): Promise<boolean> {
  const { object: repository, round } = draft;
  const scan = draft.recall(SCAN);
  if (!scan) return true;
  const history = round.view.records('everywhere');
  if (!draft.requireHistory(history)) return false;
  const holdings = holdingsOf(history, repository);
  const place = placer(repository, repository.kind === 'Repository' ? [] : await round.view.list('Namespace'));
  const barred = new Set([...scan.erased, ...idsInUnreadable(history).map(short)]);
  const isBarred = (id: string): boolean => barred.has(short(id));
  const credible = await credibleHolders(round, history, repository);
  const selection = selectRows({ ...holdings, credible, repository, catalog, place, isBarred, now: round.now });

  if (scan.cursor < catalog.snapshots.length) {
    const batch = catalog.snapshots.slice(scan.cursor, scan.cursor + BATCH);
    createRows(draft, history, batch, selection);
    fillRecorded(draft, batch, [...holdings.rows, ...credible]);
    // After the rows: a pass that dies among them does this batch again, and completes a row without status.
    draft.remember(SCAN, { ...scan, cursor: scan.cursor + batch.length });
    return false;
  }
  const orderedAt = Date.parse(job.metadata.creationTimestamp ?? '');
  const records = reconcileRecords(draft, credible, { catalog, recordsUpTo: scan.recordsUpTo, orderedAt });
  if (records === 'written') return false;
  const rows = holdings.rows.filter((row) => !row.metadata.deletionTimestamp);
  const isWanted = (row: Snapshot): boolean => selection.wanted.get(idOf(row) ?? '') === row.metadata.namespace;
  const stale = rows.filter((row) => !isWanted(row) && (row.status?.snapshot || isOwnedBy(row, repository)));
  for (const row of stale.slice(0, BATCH)) draft.delete(row);
  if (stale.length > 0) return false;

  if (records === 'doubtful') requestScan(draft, repository);
  const rowCount = rows.filter(isWanted).length;
  reportGaps(draft, selection, rowCount);
  draft.status.catalog = {
    ...draft.status.catalog,
    // The listing is no older than its Job.
    lastRefreshAt: job.metadata.creationTimestamp,
    discoveredBackupCount: rowCount,
    foreignSnapshotCount: countForeign(draft, catalog, place),
    coverage: catalog.coverage,
    scanRequestHonored: attempt.scanRequest ?? draft.status.catalog?.scanRequestHonored,
  };
  draft.remember(LAST_CONNECT, { ...lastConnect(draft), scannedGeneration: attempt.generation });
  return true;
}

function createRows(
  draft: RepositoryDraft,
  history: History<'everywhere'>,
  batch: StoredSnapshot[],
  { wanted }: Selection,
): void {
  const { object: repository, round } = draft;
  const present = new Set(holdingsOf(history, repository).rows.map((row) => `${row.metadata.namespace}/${idOf(row)}`));
  for (const stored of batch) {
    const namespace = wanted.get(stored.id);
    if (namespace === undefined || present.has(`${namespace}/${stored.id}`)) continue;
    const row = discoveredRow(repository, stored.id, namespace);
    const status = discoveredStatus(repository, stored, round.now);
    const namesake = history.get(row.metadata);
    if (namesake === 'absent') draft.createIfAccepted(row, status);
    else if (typeof namesake === 'object' && isUnfinishedRow(draft, namesake, stored.id))
      draft.setStatus(namesake, status);
  }
}

function isUnfinishedRow({ object }: RepositoryDraft, row: Snapshot, id: string): boolean {
  return !row.status?.snapshot && row.metadata.labels?.[labels.snapshotId] === id && isOwnedBy(row, object);
}

function fillRecorded(draft: RepositoryDraft, batch: StoredSnapshot[], snapshots: Snapshot[]): void {
  const lacking = groupBy(
    snapshots.filter(({ metadata, status }) => !status?.recorded && !metadata.deletionTimestamp),
    idOf,
  );
  for (const { id, recorded } of batch) {
    for (const snapshot of lacking.get(id) ?? []) draft.setStatus(snapshot, { ...snapshot.status, recorded });
  }
}

function reportGaps(draft: RepositoryDraft, { wanted, unplacedHostnames }: Selection, rowCount: number): void {
  if (unplacedHostnames.length > 0) {
    const names = unplacedHostnames
      .slice(0, 10)
      .map((name) => quote(name))
      .join(', ');
    const more = unplacedHostnames.length > 10 ? ` and ${unplacedHostnames.length - 10} more` : '';
    const message = `The snapshots of ${names}${more} belong to no allowed namespace, so they are not shown. Set spec.catalog.fallbackNamespace to one that exists.`;
    draft.setCondition(CONDITION, false, 'DiscoveredSnapshotUnplaced', message, 'Warning');
  } else if (rowCount < wanted.size) {
    const message = `${wanted.size - rowCount} discovered snapshots have no Snapshot object: its name is taken, or the API server refused it. The controller's log says why it refused.`;
    draft.setCondition(CONDITION, false, 'DiscoveredSnapshotSkipped', message, 'Warning');
  } else {
    draft.clear(CONDITION, 'Scanned', 'The last scan left nothing out.');
  }
}

function countForeign({ object }: RepositoryDraft, { hostnames }: Catalog, place: (hostname: string) => Place): number {
  return hostnames
    .filter(({ hostname }) => isForeign(object, hostname) || place(hostname) === 'ignored')
    .reduce((sum, { count }) => sum + count, 0);
}
