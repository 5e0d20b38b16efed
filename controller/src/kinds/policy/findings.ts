// Each way in which a history can be held back, with the words and the command for a person.
import type { HoldReason } from '@kopiur/shared/api';
import { liesAhead } from '@kopiur/shared/future';
import { groupBy } from '@kopiur/shared/group';
import { h8 } from '@kopiur/shared/hash';
import { formatIdentity } from '@kopiur/shared/identity';
import { annotations, labels } from '@kopiur/shared/names';
import { formatBytes } from '@kopiur/shared/quantity';
import { deletions } from '../../flows/erase/pending.ts';
import { awaitListing, scanCommand } from '../../flows/requests/scan.ts';
import type { Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import type { Destination } from '../../model/destinations.ts';
import { sizeOf } from '../../model/history/collapse.ts';
import { collapsesOf } from '../../model/history/judge.ts';
import { destinationsOf, judgeBackups } from '../../model/history/policy.ts';
import { endTimeOf, historyKeyOf, newestFirst } from '../../model/history/records.ts';
import {
  awaitsWriter,
  BACKUPS_IN_A_ROW,
  haveStopped,
  installationOf,
  madeElsewhere,
  ofOtherWriters,
  ranHere,
} from '../../model/history/writers.ts';
import { repositoryKeyOfSnapshot, repositoryOfSnapshot } from '../../model/references.ts';
import type { Draft } from '../../pass/draft.ts';
import { WRITES_PER_ROUND } from './retention.ts';

export type PolicyDraft = Draft<SnapshotPolicy>;

export interface History {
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

export interface Finding {
  reason: HoldReason;
  about: Snapshot[];
  message: string;
}

export function losses(draft: PolicyDraft, lost: Snapshot[]): Finding[] {
  const repository = lost[0] && repositoryOfSnapshot(draft.round, lost[0]);
  if (!repository) return [];
  const message =
    `${lost.length} of its backups are no longer in the repository, and cannot be restored from there. Check the storage, and look at any mirror: it may hold the last copy, and is protected while these Snapshots exist. ` +
    `If the data comes back, a scan finds it: ${scanCommand(repository)}. ` +
    `To give them up, which erases nothing: kubectl ${select(draft, 'delete', `${labels.setAside}=lost`)}`;
  return [{ reason: 'BackupsLost', about: lost, message }];
}

export async function otherWriters(draft: PolicyDraft, { destination, backups, rows }: History): Promise<Finding[]> {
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
  const firstTagged = backups
    .filter((each) => ranHere(each) && each.status?.snapshot?.writer)
    .reduce((first, each) => Math.min(first, created(each)), Number.POSITIVE_INFINITY);
  const since = backups.some((each) => ranHere(each) && !each.status?.snapshot?.writer) ? firstTagged : firstSeen;
  // One without a writer may be our own: from before an upgrade, or a copy that a seed brought.
  const isRival = (each: Snapshot): boolean =>
    each.status?.snapshot?.writer === undefined
      ? awaitsWriter(each) && endTimeOf(each) > since + 1000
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

/** What another installation may still be writing is not dormant, and no command here may erase it. */
export function dormancy(draft: PolicyDraft, history: History): Finding[] {
  const theirs = new Set(ofOtherWriters(history.backups));
  const about = history.backups.length > 0 ? history.backups.filter((each) => !theirs.has(each)) : history.rows;
  const [first] = about;
  if (history.destination || !first) return [];
  const message = `The policy no longer writes to this history, so its ${about.length} backups (${formatBytes(bytesOf(about))}) stay until you delete them. ${removal(draft, history, first)}`;
  return [{ reason: 'HistoryDormant', about, message }];
}

function removal(draft: PolicyDraft, history: History, first: Snapshot): string {
  const identity = first.status?.snapshot?.identity;
  if (history.backups.length === 0 && identity)
    return `If nothing else writes to it, this erases them: kopia snapshot delete --all-snapshots-for-source ${shellWord(formatIdentity(identity))} --delete`;
  const selector = `${labels.setAside}=${dormantLabel(history)}`;
  const deletion = `kubectl ${select(draft, 'delete', selector)}`;
  if (repositoryOfSnapshot(draft.round, first)) return `To erase them: ${deletion}`;
  return `Their repository object is gone, and erasing needs it back. To drop only the Snapshots: kubectl ${select(draft, 'annotate', selector)} ${annotations.skipSnapshotCleanup}=true && ${deletion}`;
}

export async function collapses(draft: PolicyDraft, { backups, deleted }: History): Promise<Finding[]> {
  if (draft.object.spec.collapseGuard === false) return [];
  // Deleting the backup that was kept answers the question. The one before it must not take its place.
  const pending = deleted.length > 0 ? await deletions(draft.round) : undefined;
  const erases = ({ metadata }: Snapshot): boolean => pending?.get(metadata.uid)?.decision?.outcome === 'erase';
  const answered = (deleted.length > 0 ? collapsesOf([...backups, ...deleted]) : [])
    .filter(({ before, after }) => deleted.includes(before) && erases(before) && !deleted.includes(after))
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
export function misdated({ round, namespace }: PolicyDraft, { backups }: History): Finding[] {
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
export async function unlisted({ round, object: policy }: PolicyDraft): Promise<Finding[]> {
  const destinations = [...(await destinationsOf(round, policy)).values()];
  if (!destinations.some(({ repository }) => awaitListing(repository))) return [];
  const expired = (await judgeBackups(round, policy)).filter(({ keptBy }) => keptBy.length === 0);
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

export function dormantLabel({ backups }: History): string {
  return `dormant-${h8(nameOf(backups[0]))}`;
}

function select({ object, namespace }: PolicyDraft, verb: string, selector: string): string {
  return `-n ${namespace} ${verb} snapshots -l ${labels.config}=${object.metadata.name},${selector}`;
}

export function nameOf(snapshot: Snapshot | undefined): string {
  const [stored, repository] = [snapshot?.status?.snapshot, snapshot && repositoryKeyOfSnapshot(snapshot)];
  return `${stored && formatIdentity(stored.identity)} in ${repository ?? 'an unknown repository'}`;
}

export function bytesOf(snapshots: readonly Snapshot[]): number {
  return snapshots.reduce((sum, each) => sum + (sizeOf(each).bytes || 0), 0);
}

/** Anyone who writes to the repository chooses a path, and this is meant to be pasted into a shell. */
function shellWord(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}
