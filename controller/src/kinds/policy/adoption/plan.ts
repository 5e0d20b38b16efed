// A policy takes over the discovered snapshots of its own identity, so that history survives a cluster rebuild.

import { groupBy } from '@kopiur/shared/group';
import { formatIdentity } from '@kopiur/shared/identity';
import { labels } from '@kopiur/shared/names';
import { statedOrigin } from '@kopiur/shared/origin';
import { isLost } from '@kopiur/shared/phase';
import { keyOfRepository } from '@kopiur/shared/repository-key';
import { requestScan } from '../../../flows/requests/scan.ts';
import { couldOpen } from '../../../jobs/gate/tenancy.ts';
import type { AnyRepository, Snapshot, SnapshotPolicy, Unsaved } from '../../../kube/objects.ts';
import { clientOf, holdingsIn, holdingsOf, idOf, idsInUnreadable } from '../../../model/catalog/holdings.ts';
import { isForeign } from '../../../model/catalog/placement.ts';
import { type Destination, destinationsIn, repositoriesOf, volumesOf } from '../../../model/destinations.ts';
import { expiredIn } from '../../../model/history/judge.ts';
import { takeOnPins } from '../../../model/history/pins.ts';
import { backupsIn, judgeBackups, recordsOfPolicy, snapshotsOf } from '../../../model/history/policy.ts';
import { awaitsWriter, followedStranger, installationOf, madeElsewhere } from '../../../model/history/writers.ts';
import { type Draft, recall } from '../../../pass/draft.ts';
import type { History, Records } from '../../../pass/records.ts';
import { perRound, timestamp } from '../../../pass/round.ts';
import { adoptedSnapshot, type Match } from './adopted.ts';

type PolicyDraft = Draft<SnapshotPolicy>;
type Everywhere = Records<'everywhere'>;

interface Candidate extends Match {
  future: Unsaved<Snapshot>;
}

const BATCH = 50;
const CONDITION = 'HistoryAdoptable';

/** Across all repository objects, since two of them may name one storage. An adoption adds its id at once. */
const heldAnywhere = perRound((records: Everywhere) => {
  const holders = records.all.filter((each) => statedOrigin(each) !== 'discovered' && !isLost(each));
  return new Set([...holders.map(idOf), ...idsInUnreadable(records)]);
});

/** A step of the policy's planner. It belongs after retention and the tenancy check. */
export async function adoptDiscovered(draft: PolicyDraft): Promise<undefined> {
  const { object: policy, round } = draft;
  const destinations = await adoptingFrom(draft);
  if (!round.view.hasRead('everywhere') && !mayAdopt(draft, destinations)) return undefined;
  const records = round.view.records('everywhere');
  const reachable = destinations.filter(
    ({ repository }) => repository.status?.phase === 'Ready' && !repository.spec.suspend,
  );
  const matches = (await Promise.all(reachable.map((destination) => matchesIn(draft, records, destination)))).flat();
  const permitted = await keepPermitted(draft, matches);
  const isAnothers = permitted.length > 0 ? await othersAmong(draft) : () => false;
  const candidates = permitted
    .filter(({ id }) => !heldAnywhere(records).has(id))
    .map((match) => ({ ...match, future: adoptedSnapshot(policy, match, round.now, isAnothers(match)) }))
    .filter(({ future }) => nameIsFree(records, future));
  const survivors = await withoutDoomed(draft, candidates);
  const leftovers = permitted.filter((match) => isHeldHere(records, draft.namespace, match));
  if (survivors.length + leftovers.length > 0) {
    if (!draft.requireHistory(records)) return undefined;
    for (const { row } of leftovers.slice(0, BATCH)) draft.delete(row);
    if (survivors.length > 0) countMatches(draft, reachable, matches.length);
    adopt(draft, records, survivors);
  }
  reportSkipped(draft, candidates.length - survivors.length);
  if (matches.length === 0 && reachable.length === destinations.length) lookForHistory(draft, destinations);
  return undefined;
}

/** Whether it is worth a full read. A scan that finds rows, and an edit that lays claim to them, bring one anyway. */
function mayAdopt(draft: PolicyDraft, destinations: readonly Destination[]): boolean {
  const { round, namespace } = draft;
  if (draft.condition(CONDITION)) return true;
  if (!round.view.hasRead({ namespace })) return false;
  const beside = round.view.records({ namespace });
  return destinations.some(({ repository, identity }) =>
    holdingsIn(beside, repository).byClient.has(clientOf(identity)),
  );
}

async function othersAmong({ round, object: policy }: PolicyDraft): Promise<(match: Match) => boolean> {
  const installation = await installationOf(round);
  const strangers = new Set(snapshotsOf(round, policy).map((each) => recall(each, followedStranger)));
  return ({ id, row }) => madeElsewhere(row, installation) || strangers.has(id);
}

async function adoptingFrom({ object: policy, round }: PolicyDraft): Promise<Destination[]> {
  const repositories = repositoriesOf(round, policy).filter(
    ({ spec }) => (policy.spec.adoption ?? spec.catalog?.adoption) !== 'Ignore',
  );
  const destinations = await destinationsIn(policy, repositories);
  return destinations.filter(({ repository, identity }) => !isForeign(repository, identity.hostname));
}

async function matchesIn(
  { object: policy, round }: PolicyDraft,
  records: Everywhere,
  { repository, identity }: Destination,
): Promise<Match[]> {
  const rows = holdingsOf(records, repository).byClient.get(clientOf(identity)) ?? [];
  if (rows.length === 0) return [];
  const members = groupBy(await volumesOf(round, policy), ({ path }) => path);
  return rows.flatMap((row) => {
    const id = idOf(row);
    const [member, rival] = members.get(row.status?.snapshot?.identity.sourcePath ?? '') ?? [];
    return id && member && !rival ? [{ id, row, repository, source: member.source }] : [];
  });
}

/** Adopting lets retention erase, so only a namespace that could do that with a mover of its own may adopt. */
async function keepPermitted(draft: PolicyDraft, matches: Match[]): Promise<Match[]> {
  const refused = new Set<AnyRepository>();
  for (const repository of new Set(matches.map((match) => match.repository))) {
    if (!(await couldOpen(draft.round, repository, draft.namespace))) refused.add(repository);
  }
  const [first] = refused;
  if (first) {
    const message =
      `Nothing is adopted from ${keyOfRepository(first)}, because namespace ${draft.namespace} could not open it. ` +
      `Put its password into Secret ${first.spec.encryption.passwordSecretRef.name} in this namespace.`;
    draft.setCondition(CONDITION, false, 'MissingCredentialsSecret', message, 'Warning');
  } else {
    draft.removeCondition(CONDITION);
  }
  return matches.filter(({ repository }) => !refused.has(repository));
}

/** Its row is then left over, as from a pass that died in the middle of an adoption. */
function isHeldHere(records: Everywhere, namespace: string, { id, repository }: Match): boolean {
  const { heldIds, holders } = holdingsOf(records, repository);
  return heldIds.has(id) && holders.some((each) => idOf(each) === id && each.metadata.namespace === namespace);
}

/** Free, or taken by this very adoption in a pass that died before it wrote the status. */
function nameIsFree(records: Everywhere, { metadata }: Unsaved<Snapshot>): boolean {
  const namesake = records.get(metadata);
  if (namesake === 'absent' || namesake === 'unknown') return true;
  if (namesake === 'unreadable' || namesake.metadata.deletionTimestamp || idOf(namesake)) return false;
  return [labels.origin, labels.snapshotId].every((key) => namesake.metadata.labels?.[key] === metadata.labels?.[key]);
}

/** If a prune keeps the data, what retention would drop is found, adopted and pruned again for ever. */
async function withoutDoomed({ object: policy, round }: PolicyDraft, candidates: Candidate[]): Promise<Candidate[]> {
  if (policy.spec.defaultDeletionPolicy === 'Delete' || candidates.length === 0) return candidates;
  // As they would stand once their writer has stopped.
  const backups = [...backupsIn(recordsOfPolicy(round, policy)), ...candidates.map(({ future }) => future)];
  const unlabelled = backups.map((each) => ({ ...each, metadata: { uid: '', ...each.metadata, labels: {} } }));
  const doomed = new Set(expiredIn(await judgeBackups(round, policy, unlabelled)).map(idOf));
  return candidates.filter(({ id }) => !doomed.has(id));
}

function adopt(draft: PolicyDraft, history: History<'everywhere'>, candidates: Candidate[]): void {
  const { round, status } = draft;
  const batch = [...new Map(candidates.map((each) => [each.id, each])).values()]
    .sort((a, b) => a.id.localeCompare(b.id))
    .slice(0, BATCH);
  if (batch.length === 0) return;
  // A scan describes only so many snapshots. With these out of its way it reaches older ones.
  const isLast = candidates.length <= BATCH;
  const tokens = isLast
    ? [...new Set(batch.map((each) => each.repository))].map((each) => requestScan(draft, each))
    : [];
  for (const { id, row, future } of batch) {
    heldAnywhere(history).add(id);
    const { status: adoptedStatus = {}, ...object } = future;
    const unfinished = history.get(future.metadata);
    if (typeof unfinished === 'object') complete(draft, unfinished, future);
    else draft.create(object, adoptedStatus);
    draft.delete(row);
  }
  status.adoption = {
    ...status.adoption,
    lastAdoptionAt: timestamp(round.now),
    lastAdoptedCount: batch.length,
    totalAdopted: (status.adoption?.totalAdopted ?? 0) + batch.length,
    scanRequestedAt: tokens[0] ?? status.adoption?.scanRequestedAt,
  };
  draft.event(
    'Normal',
    'SnapshotsAdopted',
    `Adopted ${batch.length} discovered snapshots. Retention governs those of this installation at once, and the others once their writer has stopped.`,
  );
}

/** It may be an exported object that was applied again, and know neither of the pins nor of the writer. */
function complete(draft: PolicyDraft, unfinished: Snapshot, future: Unsaved<Snapshot>): void {
  takeOnPins(draft, unfinished, future.status?.snapshot?.pins);
  if (awaitsWriter(future) && !awaitsWriter(unfinished))
    draft.patch(unfinished, { metadata: { labels: future.metadata.labels } });
  draft.setStatus(unfinished, future.status ?? {});
}

function countMatches({ round, status }: PolicyDraft, destinations: Destination[], matched: number): void {
  const records = round.view.records('everywhere');
  const rows = destinations.reduce((sum, { repository }) => sum + holdingsOf(records, repository).rows.length, 0);
  status.adoption = { ...status.adoption, lastScanMatched: matched, lastScanUnmatched: rows - matched };
}

function reportSkipped(draft: PolicyDraft, skipped: number): void {
  const { status } = draft;
  if (skipped === (status.adoption?.skippedByRetention ?? 0)) return;
  status.adoption = { ...status.adoption, skippedByRetention: skipped };
  if (skipped === 0) return;
  const message = `${skipped} discovered snapshots are not adopted: retention would drop them at once, and their data would stay. To adopt them, set defaultDeletionPolicy: Delete. Retention then erases those that were made without such a deletionPolicy.`;
  draft.event('Normal', 'AdoptionSkippedByRetention', message);
}

/** A policy without a past may have one that the last scan was too early to see. It asks once for each identity. */
function lookForHistory(draft: PolicyDraft, destinations: Destination[]): void {
  const { object: policy, round, status } = draft;
  const wanted = [...new Set(destinations.map(({ identity }) => formatIdentity(identity)))].join(' ');
  const asked = status.adoption?.scanRequestedIdentity;
  if (destinations.length === 0 || asked === wanted || snapshotsOf(round, policy).length > 0) return;
  const scannedAt = ({ repository }: Destination): number =>
    Date.parse(repository.status?.catalog?.lastRefreshAt ?? '');
  // The first scan is still under way.
  if (destinations.some((destination) => Number.isNaN(scannedAt(destination)))) return;
  const createdAt = Date.parse(policy.metadata.creationTimestamp ?? '');
  const outdated = destinations.filter((destination) => asked !== undefined || scannedAt(destination) < createdAt);
  const [token] = outdated.map(({ repository }) => requestScan(draft, repository));
  countMatches(draft, destinations, 0);
  status.adoption = { ...status.adoption, scanRequestedIdentity: wanted, scanRequestedAt: token };
  if (token) draft.event('Normal', 'AdoptionScanRequested', `Looking for earlier snapshots of ${wanted}.`);
}
