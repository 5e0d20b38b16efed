// Tells, in the policy's status, which backups are lost or left alone by retention, why, and what goes on from there.
import type { Hold, HoldReason } from '@kopiur/shared/api';
import { HOLD_REASONS } from '@kopiur/shared/api/policy';
import { groupBy } from '@kopiur/shared/group';
import { labels } from '@kopiur/shared/names';
import { statedOrigin } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';
import { policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { prunedBy } from '../../flows/erase/prune.ts';
import type { Snapshot } from '../../kube/objects.ts';
import { clientOf, holdingsIn } from '../../model/catalog/holdings.ts';
import { destinationsOf, isLeaving, snapshotsOf } from '../../model/history/policy.ts';
import { historyKeyOf, holdsBackup, newestFirst } from '../../model/history/records.ts';
import { awaitsWriter, ofOtherWriters } from '../../model/history/writers.ts';
import { repositoryKeyOfSnapshot } from '../../model/references.ts';
import {
  bytesOf,
  collapses,
  dormancy,
  dormantLabel,
  type Finding,
  losses,
  misdated,
  nameOf,
  otherWriters,
  type PolicyDraft,
  type SortedHistory,
  unlisted,
} from './findings.ts';
import { WRITES_PER_ROUND } from './retention.ts';

const MAX_HOLDS = 20;
/** These are what a rebuild or an edit is expected to leave. */
const ORDINARY: readonly HoldReason[] = ['AdoptedHistoryHeld', 'HistoryDormant', 'PruningHeld'];

export async function reviewHistories(draft: PolicyDraft): Promise<undefined> {
  const histories = await historiesOf(draft);
  const findings: Finding[] = [];
  for (const history of histories) {
    const writers = await otherWriters(draft, history);
    const isShared = writers.some(({ reason }) => reason === 'SecondWriter');
    // That writer prunes its own, so their going is no loss.
    const pruned = isShared ? history.lost.filter(awaitsWriter) : [];
    for (const snapshot of pruned.slice(0, WRITES_PER_ROUND)) draft.delete(snapshot);
    const lost = history.lost.filter((each) => !pruned.includes(each));
    findings.push(...losses(draft, lost), ...writers, ...dormancy(draft, history));
    if (history.destination) findings.push(...(await collapses(draft, history)), ...misdated(draft, history));
    const theirs = new Set(ofOtherWriters(history.backups));
    const dormant = history.destination ? undefined : dormantLabel(history);
    setAside(draft, lost, () => 'lost');
    setAside(draft, history.backups, (each) => (theirs.has(each) ? undefined : dormant));
  }
  report(draft, [...findings, ...(await unlisted(draft))]);
  return undefined;
}

async function historiesOf({ round, object: policy, namespace }: PolicyDraft): Promise<SortedHistory[]> {
  // While a repository object of the policy is missing, nothing can be said of the backups in it.
  const missing = policyRepositories(policy)
    .filter((ref) => !round.view.repository(ref, namespace))
    .map((ref) => repositoryKey(ref));
  const own = snapshotsOf(round, policy).filter(
    (each) => each.status?.snapshot && !missing.includes(repositoryKeyOfSnapshot(each) ?? ''),
  );
  const written = await destinationsOf(round, policy);
  const beside = round.view.records({ namespace });
  const rows = [...written.values()].flatMap(
    ({ repository, identity }) => holdingsIn(beside, repository).byClient.get(clientOf(identity)) ?? [],
  );
  // Another policy may have the same user and host, and write to another path.
  const keyOf = (row: Snapshot): string => historyKeyOf(round, row) ?? '';
  const hasStrays = rows.some((row) => !written.has(keyOf(row)));
  const neighbours = (hasStrays ? round.view.all('SnapshotPolicy') : []).filter(
    (each) => each.metadata.namespace === namespace,
  );
  const live = await Promise.all(neighbours.map((each) => destinationsOf(round, each)));
  const mine = rows.filter((row) => written.has(keyOf(row)) || !live.some((each) => each.has(keyOf(row))));
  const groups = groupBy([...own, ...new Set(mine)], (each) => historyKeyOf(round, each) ?? nameOf(each));
  return [...groups].map(([key, group]) => {
    const staying = newestFirst(group.filter((each) => !isLeaving(each)));
    return {
      destination: written.get(key),
      backups: staying.filter(holdsBackup),
      lost: staying.filter(isLost),
      rows: staying.filter((each) => statedOrigin(each) === 'discovered'),
      deleted: group.filter((each) => isLeaving(each) && !isLost(each) && prunedBy(each) === undefined),
    };
  });
}

function report(draft: PolicyDraft, findings: Finding[]): void {
  const holds = HOLD_REASONS.flatMap((reason): Hold[] => {
    const own = findings
      .filter((finding) => finding.reason === reason)
      .map(({ about, message }) => ({
        reason,
        history: nameOf(about[0]),
        count: about.length,
        sizeBytes: bytesOf(about),
        message,
      }))
      .sort((a, b) => a.history.localeCompare(b.history));
    const [first] = own;
    const more = own.length > 1 ? ` (${own.length - 1} more histories: see status.holds)` : '';
    const severity = ORDINARY.includes(reason) ? undefined : 'Warning';
    if (first) draft.setCondition(reason, true, reason, `${first.history}${more}: ${first.message}`, severity);
    else draft.removeCondition(reason);
    return own.slice(0, MAX_HOLDS);
  });
  draft.status.holds = holds.length > 0 ? holds : undefined;
}

/** The label lets one command name them all. It comes off as soon as it is no longer true. */
function setAside(
  draft: PolicyDraft,
  snapshots: readonly Snapshot[],
  labelOf: (snapshot: Snapshot) => string | undefined,
): void {
  const outdated = snapshots.filter((each) => each.metadata.labels?.[labels.setAside] !== labelOf(each));
  for (const snapshot of outdated.slice(0, WRITES_PER_ROUND))
    draft.patch(snapshot, { metadata: { labels: { [labels.setAside]: labelOf(snapshot) ?? null } } });
}
