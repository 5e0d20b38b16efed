// Tells, in the policy's status, which backups are lost or left alone by retention, why, and what goes on from there.
import type { Hold, HoldReason, RepositoryRef, Snapshot, SnapshotPolicy } from '@kopiur/shared/api';
import { HOLD_REASONS } from '@kopiur/shared/api/policy';
import { liesAhead } from '@kopiur/shared/future';
import { groupBy } from '@kopiur/shared/group';
import { h8 } from '@kopiur/shared/hash';
import { formatIdentity } from '@kopiur/shared/identity';
import { annotations, labels } from '@kopiur/shared/names';
import { statedOrigin } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';
import { formatBytes } from '@kopiur/shared/quantity';
import { policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { clientOf, holdingsOf } from '../catalog/holdings.ts';
import { awaitListing, scanCommand } from '../catalog/request.ts';
import { prunedBy } from '../deletion/prune.ts';
import { sizeOf } from '../history/collapse.ts';
import { collapsesOf } from '../history/judge.ts';
import { endTimeOf, historyKeyOf, holdsBackup, newestFirst, repositoryOfSnapshot } from '../history/records.ts';
import {
  awaitsWriter,
  BACKUPS_IN_A_ROW,
  haveStopped,
  installationOf,
  madeElsewhere,
  ofOtherWriters,
  ranHere,
} from '../history/writers.ts';
import type { Draft } from '../pass/draft.ts';
import { type Destination, destinationsOf, historyOf, isLeaving, retentionVerdicts } from './history.ts';
import { WRITES_PER_ROUND } from './retention.ts';

type PolicyDraft = Draft<SnapshotPolicy>;

interface History {
  /** Absent if the policy no longer writes to it. */
  destination: Destination | undefined;
  /** The newest first, as are the next two. */
  backups: Snapshot[];
  lost: Snapshot[];
  /** Discovered, and not adopted. */
  rows: Snapshot[];
  /** Deleted by a person, and not erased yet. */
  deleted: Snapshot[];
}

interface Finding {
  reason: HoldReason;
  about: Snapshot[];
  message: string;
}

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
    if (history.destination) findings.push(...collapses(draft, history), ...misdated(draft, history));
    setAside(draft, lost, 'lost');
    setAside(draft, history.backups, history.destination ? undefined : dormantLabel(history));
  }
  report(draft, [...findings, ...(await unlisted(draft))]);
  return undefined;
}

async function historiesOf({ round, object: policy, namespace }: PolicyDraft): Promise<History[]> {
  // While a repository object of the policy is missing, nothing can be said of the backups in it.
  const missing = policyRepositories(policy)
    .filter((ref) => !round.view.repository(ref, namespace))
    .map((ref) => repositoryKey(ref));
  const isUnknown = (ref: RepositoryRef | undefined): boolean =>
    !!ref && missing.includes(repositoryKey(ref, namespace));
  const own = historyOf(round, policy).filter(
    ({ status }) => status?.snapshot && !isUnknown(status.resolved?.repository),
  );
  const written = await destinationsOf(round, policy);
  const rows = [...written.values()]
    .flatMap(({ repository, identity }) => holdingsOf(round, repository).byClient.get(clientOf(identity)) ?? [])
    .filter(({ metadata }) => metadata.namespace === namespace);
  const groups = groupBy([...own, ...new Set(rows)], (each) => historyKeyOf(round, each) ?? nameOf(each));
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

function losses(draft: PolicyDraft, lost: Snapshot[]): Finding[] {
  const repository = lost[0] && repositoryOfSnapshot(draft.round, lost[0]);
  if (!repository) return [];
  const message =
    `${lost.length} of its backups are no longer in the repository, and cannot be restored from there. Check the storage, and look at any mirror: it may hold the last copy, and is protected while these Snapshots exist. ` +
    `If the data comes back, a scan finds it: ${scanCommand(repository)}. ` +
    `To give them up, which erases nothing: kubectl ${select(draft, 'delete', `${labels.setAside}=lost`)}`;
  return [{ reason: 'BackupsLost', about: lost, message }];
}

async function otherWriters(draft: PolicyDraft, { destination, backups, rows }: History): Promise<Finding[]> {
  if (!destination) return [];
  const held = ofOtherWriters(backups);
  const installation = rows.length + held.length > 0 ? await installationOf(draft.round) : undefined;
  const others = newestFirst([...held, ...rows.filter((row) => madeElsewhere(row, installation))]);
  if (others.length === 0) return [];
  if (haveStopped(others, backups)) {
    // The newest last, since a pass that dies midway must come to the same conclusion.
    for (const snapshot of held.filter(awaitsWriter).reverse().slice(0, WRITES_PER_ROUND))
      draft.patch(snapshot, { metadata: { labels: { [labels.otherWriter]: null } } });
    return [];
  }
  const created = ({ metadata }: Pick<Snapshot, 'metadata'>): number => Date.parse(metadata.creationTimestamp ?? '');
  const firstSeen = [...backups, ...rows].reduce((first, each) => Math.min(first, created(each)), draft.round.now);
  // One without a writer may be our own: from before an upgrade, or a copy that a seed brought.
  const isRival = (each: Snapshot): boolean =>
    each.status?.snapshot?.writer === undefined
      ? awaitsWriter(each) && endTimeOf(each) > firstSeen + 1000
      : endTimeOf(each) > created(draft.object) + 1000;
  const until = `until this one has made ${BACKUPS_IN_A_ROW} backups in a row, and the other has been silent for a day and for twice its usual interval`;
  const command = `If it has stopped for good: kubectl ${select(draft, 'label', labels.otherWriter)} ${labels.otherWriter}-`;
  // One unknown backup under our own id is what an older etcd leaves. It takes a clone to make a second.
  const rivals = others.filter(isRival);
  if (rivals.some((each) => madeElsewhere(each, installation)) || rivals.filter(awaitsWriter).length > 1) {
    const message = `Another installation also backs up under this identity, so a restore of the latest may get its data. Suspend one of the two, or give one its own identityDefaults.cluster. Its backups are not pruned here ${until}. ${command}`;
    return [{ reason: 'SecondWriter', about: others, message }];
  }
  if (held.length === 0 || !draft.object.spec.retention) return [];
  const message = `${held.length} adopted backups were not made here as far as is known, and their writer may still be running. They are not pruned ${until}. Nothing needs to be done. ${command}`;
  return [{ reason: 'AdoptedHistoryHeld', about: held, message }];
}

function dormancy(draft: PolicyDraft, history: History): Finding[] {
  const { destination, backups, rows } = history;
  const [first] = [...backups, ...rows];
  if (destination || !first?.status?.snapshot) return [];
  const removal =
    backups.length > 0
      ? `kubectl ${select(draft, 'delete', `${labels.setAside}=${dormantLabel(history)}`)}`
      : `kopia snapshot delete --all-snapshots-for-source ${shellWord(formatIdentity(first.status.snapshot.identity))} --delete`;
  const about = backups.length > 0 ? backups : rows;
  const message = `The policy no longer writes to this history, so its ${about.length} backups (${formatBytes(bytesOf(about))}) stay until you delete them. To erase them: ${removal}`;
  return [{ reason: 'HistoryDormant', about, message }];
}

function collapses(draft: PolicyDraft, { backups, deleted }: History): Finding[] {
  if (draft.object.spec.collapseGuard === false) return [];
  // Deleting the backup that was kept answers the question. The one before it must not take its place.
  const answered = (deleted.length > 0 ? collapsesOf([...backups, ...deleted]) : [])
    .filter(({ before, after }) => deleted.includes(before) && !deleted.includes(after))
    .map(({ after }) => after);
  for (const after of new Set(answered))
    draft.patch(after, { metadata: { annotations: { [annotations.allowCollapse]: 'true' } } });
  const found = collapsesOf(backups).filter(({ after }) => !answered.includes(after));
  const [newest] = found;
  if (!newest) return [];
  const described = (snapshot: Snapshot): string =>
    `${snapshot.metadata.name} (${sizeOf(snapshot).files} files, ${formatBytes(sizeOf(snapshot).bytes)})`;
  const message =
    `Backup ${described(newest.after)} holds far less than the one before it, ${described(newest.before)}, which is therefore kept. If the volume lost its data, restore that one. ` +
    `If this was meant: kubectl -n ${draft.namespace} annotate snapshot ${newest.after.metadata.name} ${annotations.allowCollapse}=true. For a volume that often empties, set spec.collapseGuard: false.`;
  return [{ reason: 'BackupCollapsed', about: found.map(({ before }) => before), message }];
}

/** Backups dated in the future, or a newest one that is dated before the backup that it follows. */
function misdated({ round, namespace }: PolicyDraft, { backups }: History): Finding[] {
  const [newest, previous] = backups;
  const future = backups.filter((each) => liesAhead(endTimeOf(each), round.now));
  const wentBack = newest && previous && ranHere(newest) && liesAhead(endTimeOf(previous), endTimeOf(newest));
  const about = future.length > 0 || !wentBack ? future : [newest];
  const [first] = about;
  if (!first) return [];
  const message =
    `Backup ${first.metadata.name} is dated ${first.status?.timing?.endTime}, ${future.length > 0 ? 'which is in the future' : 'before the one that it follows'}. Correct the clocks of the nodes. ` +
    `Retention goes by the order in which backups were made, and keeps what any of the clocks would. To be rid of it: kubectl -n ${namespace} delete snapshot ${first.metadata.name}`;
  return [{ reason: 'ClockSkew', about, message }];
}

/** What retention would prune, were its repository listed. */
async function unlisted({ round, object: policy }: PolicyDraft): Promise<Finding[]> {
  const destinations = [...(await destinationsOf(round, policy)).values()];
  if (!destinations.some(({ repository }) => awaitListing(repository))) return [];
  const expired = (await retentionVerdicts(round, policy)).filter(({ keptBy }) => keptBy.length === 0);
  const byRepository = groupBy(
    expired.map(({ snapshot }) => snapshot),
    (each) => historyKeyOf(round, each),
  );
  return [...byRepository.values()].flatMap((about): Finding[] => {
    const repository = about[0] && repositoryOfSnapshot(round, about[0]);
    const hold = repository && awaitListing(repository);
    return hold ? [{ reason: 'PruningHeld', about, message: hold.message }] : [];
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
function setAside(draft: PolicyDraft, snapshots: readonly Snapshot[], value: string | undefined): void {
  const outdated = snapshots.filter(({ metadata }) => metadata.labels?.[labels.setAside] !== value);
  for (const snapshot of outdated.slice(0, WRITES_PER_ROUND))
    draft.patch(snapshot, { metadata: { labels: { [labels.setAside]: value ?? null } } });
}

function dormantLabel({ backups }: History): string {
  return `dormant-${h8(nameOf(backups[0]))}`;
}

function select({ object, namespace }: PolicyDraft, verb: string, selector: string): string {
  return `-n ${namespace} ${verb} snapshots -l ${labels.config}=${object.metadata.name},${selector}`;
}

function nameOf(snapshot: Snapshot | undefined): string {
  const { snapshot: stored, resolved } = snapshot?.status ?? {};
  const repository = resolved?.repository && repositoryKey(resolved.repository, snapshot?.metadata.namespace);
  return `${stored && formatIdentity(stored.identity)} in ${repository ?? 'an unknown repository'}`;
}

function bytesOf(snapshots: readonly Snapshot[]): number {
  return snapshots.reduce((sum, each) => sum + (sizeOf(each).bytes || 0), 0);
}

/** Anyone who writes to the repository chooses a path, and this is meant to be pasted into a shell. */
function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
