// A request matched nothing. Is the app new, or is there history that the request missed?

import type { ResolvedIdentity } from '@kopiur/shared/api';
import type { Reason } from '@kopiur/shared/api/reason';
import { someOf } from '@kopiur/shared/finding';
import { formatIdentity, readHost, resolveIdentity } from '@kopiur/shared/identity';
import type { History, Question } from '@kopiur/shared/mover/resolve';
import { isLost } from '@kopiur/shared/phase';
import { keyOfRepository, policyRepositories } from '@kopiur/shared/repository-key';
import { userAtHost } from '@kopiur/shared/validate/stored';
import { isTerminating } from '../../flows/erase/pending.ts';
import type { AnyRepository, Snapshot } from '../../kube/objects.ts';
import { volumesOf } from '../../model/destinations.ts';
import { newestFirst } from '../../model/history/records.ts';
import { repositoryOfSnapshot } from '../../model/references.ts';
import { perRound } from '../../pass/round.ts';
import type { Reply } from './ask.ts';
import type { Fill } from './fill.ts';

export const MISSED_REASONS: readonly Reason[] = ['HistoryNotMatched', 'HistoryMissing', 'HistoryUnderOtherName'];

export interface Missed {
  /** Without one the evidence is weak, and is only mentioned. */
  reason?: Reason;
  /** What is there, and how to choose it. */
  message: string;
}

/** A history that ended this long before the repository's last backup is a retired app's, not a renamed one's. */
const RETIRED_AFTER_MS = 30 * 86_400_000;

/** Whether a request for `wanted` finds the backups of `stored`. */
export function covers(wanted: ResolvedIdentity, stored: ResolvedIdentity): boolean {
  const samePath = wanted.sourcePath === undefined || pathOf(wanted) === pathOf(stored);
  return samePath && userAtHost(wanted) === userAtHost(stored);
}

/** kopia files `/data/` under `/data`. */
function pathOf({ sourcePath = '' }: ResolvedIdentity): string {
  return sourcePath.split('/').filter(Boolean).join('/');
}

export async function missedByListing(
  fill: Fill,
  repository: AnyRepository,
  question: Omit<Question, 'key'>,
  reply: Reply,
): Promise<Missed | undefined> {
  const own = reply.histories.filter(({ identity }) => covers(question.identity, identity));
  if (own.length === 0)
    return (
      missingFromRepository(fill, question.identity) ?? underOtherNames(fill, repository, question.identity, reply)
    );
  const leaving = question.leaving
    ? ` Of those, ${question.leaving.length} are being deleted, and count only if named by id.`
    : '';
  return {
    reason: 'HistoryNotMatched',
    message: `The repository holds ${someOf(own.map(describe))}.${leaving} Correct offset, asOf or snapshotID in spec.source.`,
  };
}

/** For a `snapshotRef`, which has no identity to list. */
export function missedByName(fill: Fill, named: Snapshot | undefined): Missed | undefined {
  const { draft, claimName } = fill;
  const policy = named?.spec.policyRef?.name;
  const paths = [`/pvc/${claimName}`, `/pvc/${draft.namespace}/${claimName}`];
  const others = backupsInNamespace(fill).filter(
    (each) =>
      !isLost(each) &&
      ((policy !== undefined && each.spec.policyRef?.name === policy) ||
        paths.includes(each.status?.snapshot?.identity.sourcePath ?? '')),
  );
  if (others.length > 0)
    return {
      reason: 'HistoryNotMatched',
      message: `These Snapshots hold backups: ${namesOf(others)}. Name one, or use source.fromPolicy.`,
    };
  if (!named || !isLost(named)) return undefined;
  return { reason: 'HistoryMissing', message: 'Bring the data back to the repository, or restore from a second copy.' };
}

/** A repository that was emptied, replaced or mistyped looks like a new app's. The cluster's records know better. */
function missingFromRepository(fill: Fill, wanted: ResolvedIdentity): Missed | undefined {
  const records = backupsInNamespace(fill).filter(
    ({ status }) => status?.snapshot && covers(wanted, status.snapshot.identity),
  );
  if (records.length === 0) return undefined;
  const places = records.flatMap((each) => repositoryOfSnapshot(fill.draft.round, each) ?? []);
  const where = [...new Set(places.map((each) => keyOfRepository(each)))].join(', ');
  return {
    reason: 'HistoryMissing',
    message: `Yet these Snapshots record backups of it${where && ` in ${where}`}: ${namesOf(records)}. Check that the Restore reads the right repository, and that this points at the right storage.`,
  };
}

function backupsInNamespace({ draft }: Fill): Snapshot[] {
  return draft.round.view
    .all('Snapshot')
    .filter(
      ({ metadata, status }) =>
        metadata.namespace === draft.namespace && !metadata.deletionTimestamp && status?.snapshot,
    );
}

function namesOf(snapshots: readonly Snapshot[]): string {
  return someOf(newestFirst(snapshots).map(({ metadata }) => metadata.name));
}

interface Neighbour {
  history: History;
  /** It may well be this volume's, under an earlier name. */
  likely: boolean;
  /** Its identity is no other tenant's. */
  visible: boolean;
}

async function underOtherNames(
  fill: Fill,
  repository: AnyRepository,
  wanted: ResolvedIdentity,
  { histories, lastBackup = '' }: Reply,
): Promise<Missed | undefined> {
  const { now } = fill.draft.round;
  const retiredBefore = Math.min(now, Date.parse(lastBackup) || now) - RETIRED_AFTER_MS;
  const neighbours: Neighbour[] = [];
  for (const history of histories.filter(({ holdsFiles }) => holdsFiles)) {
    const neighbour = await asNeighbour(fill, repository, wanted, history);
    if (neighbour) neighbours.push(neighbour);
  }
  const likely = neighbours.filter((each) => each.likely && Date.parse(each.history.last) >= retiredBefore);
  const reason = likely.length > 0 ? { reason: 'HistoryUnderOtherName' as const } : undefined;
  const shown = (reason ? likely : neighbours).filter(({ visible }) => visible).map(({ history }) => describe(history));
  const how =
    'To restore one, name it in source.identity with spec.repository, or give the policy that identity and sourcePathOverride.';
  if (shown.length > 0)
    return { ...reason, message: `If something was renamed, its backups may be among these: ${someOf(shown)}. ${how}` };
  const hidden =
    "A namespace that no longer exists left backups of a like name. If this app has moved, the repository's admin can list them.";
  return reason && { ...reason, message: `${hidden} ${how}` };
}

/** Nothing for a history that has no bearing on this request. */
async function asNeighbour(
  { draft: { round, namespace }, claimName }: Fill,
  repository: AnyRepository,
  wanted: ResolvedIdentity,
  history: History,
): Promise<Neighbour | undefined> {
  const { identity } = history;
  const namesakes = (await writers(round)).filter((each) => userAtHost(each.identity) === userAtHost(identity));
  const writing = namesakes.filter((each) => covers(each.identity, identity));
  // An old policy that is still there and backs up this very claim does not make the history another app's.
  if (writing.some((each) => each.namespace !== namespace || each.claim !== claimName)) return undefined;
  if (writing.length > 0) return { history, likely: true, visible: true };
  if (
    namesakes.length > 0 &&
    namesakes.every((each) => each.namespace !== namespace) &&
    userAtHost(identity) !== userAtHost(wanted)
  )
    return undefined;

  const host = readHost(identity.hostname, repository.spec.identityDefaults?.cluster);
  const isPrivate = repository.kind === 'Repository' && repository.metadata.namespace === namespace;
  const isHere =
    (host.kind !== 'foreign' && host.namespace === namespace) ||
    (identity.hostname === wanted.hostname && (isPrivate || identity.username === wanted.username));
  if (isHere) return { history, likely: true, visible: true };
  const isTwin =
    identity.username === wanted.username && pathOf(identity).split('/').at(-1) === pathOf(wanted).split('/').at(-1);
  if (!isTwin) return undefined;
  const moved =
    host.kind !== 'foreign' && NAMESPACE.test(host.namespace) && (await isTerminating(round, host.namespace));
  return { history, likely: moved, visible: isPrivate };
}

const NAMESPACE = /^[a-z0-9-]{1,63}$/;

interface Writer {
  identity: ResolvedIdentity;
  namespace: string;
  claim: string | undefined;
}

/** Every volume that a policy backs up, into whichever repository: two objects may name one storage. */
const writers = perRound(async (round): Promise<Writer[]> => {
  const { view } = round;
  const all: Writer[] = [];
  for (const policy of view.all('SnapshotPolicy').filter(({ metadata }) => !metadata.deletionTimestamp)) {
    const { namespace } = policy.metadata;
    const volumes = await volumesOf(round, policy);
    for (const ref of policyRepositories(policy)) {
      const resolved = await resolveIdentity(policy, view.repository(ref, namespace)?.spec.identityDefaults);
      if ('problem' in resolved) continue;
      for (const { claim, path: sourcePath } of volumes)
        all.push({ identity: { ...resolved.identity, sourcePath }, namespace, claim });
    }
  }
  return all;
});

function describe({ identity, count, first, last }: History): string {
  const span = count === 1 ? `1 backup, ended ${last}` : `${count} backups, ended ${first} to ${last}`;
  return `${formatIdentity(identity)} (${span})`;
}
