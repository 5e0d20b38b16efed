import { groupBy } from '@kopiur/shared/group';
import { annotations, labels } from '@kopiur/shared/names';
import { originOf } from '@kopiur/shared/origin';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { keepsSomething } from '@kopiur/shared/retention';
import type { Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { perRound, type Round } from '../../pass/round.ts';
import { type Destination, destinationsIn, repositoriesOf, volumesOf } from '../destinations.ts';
import { type Judged, judgeHistory } from './judge.ts';
import { hasKeepPin, keepsData, lacksKeepPin } from './pins.ts';
import { historyKey, historyKeyOf, holdsBackup, newestFirst } from './records.ts';
import { ranHere } from './writers.ts';

const byPolicy = perRound(({ view }) =>
  groupBy(view.all('Snapshot'), (snapshot) => {
    const { namespace, labels: own } = snapshot.metadata;
    const origin = originOf(snapshot);
    const governed = origin === 'scheduled' || origin === 'manual' || origin === 'adopted';
    return governed && own?.[labels.config] ? `${namespace}/${own[labels.config]}` : undefined;
  }),
);

/** The scheduled, manual and adopted Snapshots that carry the policy's label. They may be of many histories. */
export function historyOf(round: Round, { metadata }: SnapshotPolicy): readonly Snapshot[] {
  return byPolicy(round).get(`${metadata.namespace}/${metadata.name}`) ?? [];
}

/** The histories that the policy's next backups go to, by their key. */
export const destinationsOf = perRound(async (round, policy: SnapshotPolicy) => {
  const volumes = await volumesOf(round, policy);
  const found = new Map<string, Destination>();
  for (const { repository, identity: client } of await destinationsIn(policy, repositoriesOf(round, policy))) {
    for (const { path: sourcePath } of volumes) {
      const identity = { ...client, sourcePath };
      found.set(historyKey(repository, identity), { repository, identity });
    }
  }
  return found;
});

export function isLeaving({ metadata }: Snapshot): boolean {
  return metadata.deletionTimestamp !== undefined;
}

/** The backups of the policy that are there and stay. */
export function backupsOf(round: Round, policy: SnapshotPolicy): Snapshot[] {
  return historyOf(round, policy).filter((each) => holdsBackup(each) && !isLeaving(each));
}

/** Each of `backups` with the reasons that keep it. Without a retention there is nothing to judge. */
export async function judgeBackups(
  round: Round,
  policy: SnapshotPolicy,
  backups: readonly Snapshot[] = backupsOf(round, policy),
): Promise<Judged[]> {
  const { retention, collapseGuard } = policy.spec;
  if (!retention || !keepsSomething(retention) || backups.length === 0) return [];
  const written = await destinationsOf(round, policy);
  return [...groupBy(backups, (each) => historyKeyOf(round, each) ?? '')].flatMap(([key, history]) => {
    if (!written.has(key)) return newestFirst(history).map((snapshot): Judged => ({ snapshot, keptBy: ['dormant'] }));
    // Earlier releases counted by the spec. Until this one has added a backup, it keeps all that they would have.
    const part = history.some((each) => ranHere(each) && each.status?.snapshot?.writer) ? undefined : namedHistory;
    const judged = judgeHistory(history, { retention, collapseGuard, part, now: round.now });
    for (const { snapshot, keptBy } of judged) if (staysAnObject(snapshot, policy)) keptBy.push('deletionPolicy');
    return judged;
  });
}

/** The claim and the repository, as far as the spec names them. */
export function namedHistory({ metadata, spec }: Snapshot): string {
  const repository = spec.repository && repositoryKey(spec.repository, metadata.namespace);
  return `${spec.source?.target.pvc.name ?? ''} ${repository ?? ''}`;
}

/**
 * Retention releases a Snapshot that keeps its data only once kopia knows that too. One that was adopted for that pin
 * stays, or it would be found and released for ever, and nobody could change its deletionPolicy.
 */
function staysAnObject(snapshot: Snapshot, policy: SnapshotPolicy): boolean {
  // Under such a default it would be adopted again, without the answer that a person gave.
  if (policy.spec.defaultDeletionPolicy !== 'Delete')
    return snapshot.metadata.annotations?.[annotations.allowCollapse] === 'true';
  return lacksKeepPin(snapshot, policy) || (hasKeepPin(snapshot) && !(keepsData(snapshot) && ranHere(snapshot)));
}
