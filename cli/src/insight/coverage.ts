// How well each claim of a cluster is backed up.

import {
  countedRuns,
  policyNameOf,
  type Run,
  repositoryKeyOfSnapshot,
  type Snapshot,
  type SnapshotPolicy,
  timestamp,
} from '@kopiur/controller/kube';
import { isWorkingCopy, type Member, membersOf } from '@kopiur/shared/fan-out';
import { groupBy } from '@kopiur/shared/group';
import { hasSucceeded, isLost } from '@kopiur/shared/phase';
import type { KubeObject } from '@kopiur/shared/reader';
import { policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';

/** Worst first. */
export const STATES = ['unprotected', 'lost', 'never', 'stale', 'ok'] as const;

/** One claim under one policy, or under none. */
export interface Coverage {
  namespace: string;
  claim: string;
  state: (typeof STATES)[number];
  policy?: string;
  suspended?: boolean;
  lastBackup?: string | undefined;
  lastVerified?: string | undefined;
  /** When its policy's drill last passed, and how long the last trial restore took. */
  lastProven?: string | undefined;
  lastRestoreSeconds?: number | undefined;
  /** How many of its backups are no longer in the repository, if any. */
  lost?: number | undefined;
  /** The reasons in its policy's `status.holds`, if any. */
  holds?: string[] | undefined;
}

/** A backup that ended before `staleBefore` is stale. */
export function coverageOf(
  allClaims: readonly KubeObject[],
  policies: readonly SnapshotPolicy[],
  snapshots: readonly Snapshot[],
  staleBefore: number,
  now = Date.now(),
): Coverage[] {
  const claims = allClaims.filter(({ metadata }) => !isWorkingCopy(metadata.labels) && !metadata.deletionTimestamp);
  const claimsIn = groupBy(claims, ({ metadata }) => metadata.namespace);
  const histories = groupBy(
    snapshots.filter(({ metadata }) => !metadata.deletionTimestamp),
    (each) => `${each.metadata.namespace}/${policyNameOf(each)}`,
  );
  // One that is being deleted makes no more backups, and may take its old ones with it.
  const staying = policies.filter(({ metadata }) => !metadata.deletionTimestamp);
  const covered = staying.flatMap((policy) => {
    const { name, namespace = '' } = policy.metadata;
    return membersOf(policy, claimsIn.get(namespace) ?? []).map((member): Coverage => {
      const claim = member.claim ?? '';
      const backups = (histories.get(`${namespace}/${name}`) ?? []).filter((each) => isOf(each, claim, member));
      const last = lastInEveryRepository(policy, countedRuns(backups, now));
      const lost = backups.filter(isLost).length;
      const none = lost > 0 ? 'lost' : 'never';
      return {
        namespace,
        claim,
        state: last === 0 ? none : last < staleBefore ? 'stale' : 'ok',
        policy: name,
        suspended: policy.spec.suspend ?? false,
        lastBackup: last === 0 ? undefined : timestamp(last),
        lastVerified: policy.status?.lastVerified,
        lastProven: policy.status?.lastProven,
        lastRestoreSeconds: policy.status?.lastRestoreSeconds,
        lost: lost || undefined,
        holds: policy.status?.holds && [...new Set(policy.status.holds.map(({ reason }) => reason))],
      };
    });
  });
  const byClaim = groupBy(covered, ({ namespace, claim }) => `${namespace}/${claim}`);
  return claims
    .flatMap(
      ({ metadata: { namespace = '', name } }): Coverage[] =>
        byClaim.get(`${namespace}/${name}`) ?? [{ namespace, claim: name, state: 'unprotected' }],
    )
    .sort(
      (a, b) =>
        STATES.indexOf(a.state) - STATES.indexOf(b.state) || (a.lastBackup ?? '').localeCompare(b.lastBackup ?? ''),
    );
}

/** An adopted Snapshot names no claim, only the path that it is filed under. */
function isOf({ spec, status }: Snapshot, claim: string, { path }: Member): boolean {
  const named = spec.source?.target.pvc.name ?? status?.resolved?.sources?.[0]?.pvc?.split('/').at(-1);
  return named === undefined ? status?.snapshot?.identity.sourcePath === path : named === claim;
}

/** The oldest of each repository's newest, so that one repository's success does not hide another's failures. */
function lastInEveryRepository(policy: SnapshotPolicy, runs: readonly Run[]): number {
  const keys = policyRepositories(policy).map((ref) => repositoryKey(ref));
  const byRepository = groupBy(runs, ({ snapshot: backup }) => {
    if (!hasSucceeded(backup)) return undefined;
    return repositoryKeyOfSnapshot(backup) ?? (keys.length === 1 ? keys[0] : undefined);
  });
  const newest = keys.map((key) => (byRepository.get(key) ?? []).reduce((time, each) => Math.max(time, each.time), 0));
  return keys.length === 0 ? 0 : Math.min(...newest);
}
