// Which claim `kopiur rollback` takes back, and to which backup.

import {
  endTimeOf,
  isSafetyBackup,
  newestFirst,
  policyNameOf,
  repositoryKeyOfSnapshot,
  type Snapshot,
  type SnapshotPolicy,
} from '@kopiur/controller/kube';
import { type Member, membersOf } from '@kopiur/shared/fan-out';
import { labels } from '@kopiur/shared/names';
import { isLost } from '@kopiur/shared/phase';
import type { KubeObject } from '@kopiur/shared/reader';
import { policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import { UsageError } from '../base/io.ts';

export interface Wish {
  pvc?: string | undefined;
  snapshot?: string | undefined;
  offset?: number | undefined;
  asOf?: string | undefined;
  repository?: string | undefined;
}

export function chooseRollback(
  policy: SnapshotPolicy,
  claims: readonly KubeObject[],
  snapshots: readonly Snapshot[],
  wish: Wish,
): { claim: string; snapshot: Snapshot } {
  const named = wish.snapshot === undefined ? undefined : requireBackup(snapshots, wish.snapshot);
  const { claim, path } = chooseVolume(policy, claims, wish.pvc, named);
  return { claim, snapshot: named ?? chooseBackup(policy, path, snapshots, wish) };
}

function requireBackup(snapshots: readonly Snapshot[], name: string): Snapshot {
  const snapshot = snapshots.find(({ metadata }) => metadata.name === name);
  if (snapshot && isRestorable(snapshot)) return snapshot;
  const lack = snapshot ? 'holds no backup that can be restored' : 'does not exist in this namespace';
  throw new Error(`Snapshot "${name}" ${lack}. See kopiur snapshots list.`);
}

/** A backup of another volume is restored only into a claim that the user names. */
function chooseVolume(
  policy: SnapshotPolicy,
  claims: readonly KubeObject[],
  pvc: string | undefined,
  named: Snapshot | undefined,
): Pick<Member, 'path'> & { claim: string } {
  if (policy.spec.sources?.[0]?.stream) {
    const fix = 'Load its dump with a Restore that has target.streamExec.';
    throw new Error(`Policy ${policy.metadata.name} backs up a stream, which cannot be rolled back. ${fix}`);
  }
  const volumes = membersOf(policy, claims).flatMap(({ claim, path }) =>
    claim !== undefined && claims.some(({ metadata }) => metadata.name === claim) ? { claim, path } : [],
  );
  if (volumes.length === 0) throw new Error(`Policy ${policy.metadata.name} backs up no claim that exists.`);
  const [only, other] = volumes.filter(({ claim, path }) =>
    pvc === undefined ? !named || isOfPath(named, path) : claim === pvc,
  );
  if (only && (!other || pvc !== undefined)) return only;
  const why = named && pvc === undefined ? `Snapshot ${named.metadata.name} is of another volume. ` : '';
  const names = volumes.map(({ claim }) => claim).join(', ');
  throw new UsageError(`${why}Name one of the claims of policy ${policy.metadata.name} with --pvc: ${names}.`);
}

/** An offset counts every backup, as a list does. Only "the latest" passes over safety backups and empty ones. */
function chooseBackup(policy: SnapshotPolicy, path: Member['path'], all: readonly Snapshot[], wish: Wish): Snapshot {
  const { name } = policy.metadata;
  const { offset } = wish;
  const asOf = wish.asOf === undefined ? undefined : parseTimestamp(wish.asOf);
  const repositories = policyRepositories(policy);
  const repository = repositories.find((ref) => ref.name === (wish.repository ?? ref.name));
  if (!repository)
    throw new UsageError(
      `--repository must be one of policy ${name}: ${repositories.map((ref) => ref.name).join(', ')}.`,
    );
  const history = newestFirst(
    all
      .filter((each) => policyNameOf(each) === name && isRestorable(each) && !each.metadata.labels?.[labels.setAside])
      .filter((each) => isOfPath(each, path) && repositoryKeyOfSnapshot(each) === repositoryKey(repository)),
  );
  const isOrdinary = (each: Snapshot): boolean => !isSafetyBackup(each) && each.status?.stats?.filesNew !== 0;
  const candidates = history.filter((each) => asOf === undefined || endTimeOf(each) <= asOf);
  const chosen = asOf === undefined && offset === undefined ? history.find(isOrdinary) : candidates[offset ?? 0];
  if (chosen) return chosen;
  throw new Error(
    `None of the ${history.length} backups of ${path} fits. Choose one from: kopiur snapshots list --policy ${name}`,
  );
}

function isRestorable(snapshot: Snapshot): boolean {
  return snapshot.status?.snapshot !== undefined && !isLost(snapshot) && !snapshot.metadata.deletionTimestamp;
}

/** kopia files `/data/` under `/data`. */
function isOfPath({ status }: Snapshot, path: string | undefined): boolean {
  return status?.snapshot?.identity.sourcePath?.replace(/\/+$/, '') === path?.replace(/\/+$/, '');
}
