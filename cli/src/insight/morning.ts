// The morning check: how each app's last backup went, and whatever else needs a person.
import {
  conditionOf,
  type KopiurObject,
  noticesOf,
  policyNameOf,
  type Snapshot,
  type SnapshotPolicy,
  type SnapshotSchedule,
  type Summary,
  summarize,
  timestamp,
} from '@kopiur/controller/kube';
import { groupBy } from '@kopiur/shared/group';
import { messageOf } from '@kopiur/shared/log';
import { overdueSince, schedulesOf } from '@kopiur/shared/overdue';
import type { Cluster } from '../cluster/connect.ts';
import { ofKind } from '../cluster/inventory.ts';
import { findController } from '../cluster/operator.ts';
import { nameOf } from '../cluster/read.ts';
import { describeNotice, explain, isInFlight } from '../cluster/work.ts';
import { clocksAgree, passesRun } from './doctor/install.ts';

export interface App {
  namespace: string;
  policy: string;
  lastResult: Summary['result'];
  lastBackup: string | undefined;
  sizeBytes: number | undefined;
  schedule: 'active' | 'suspended' | 'none';
  running: number;
  /** Empty if it needs no attention. */
  problems: string[];
}

export interface Limits {
  now: number;
  maxAgeSeconds?: number | undefined;
}

/** Those that need attention first. */
export async function appsOf(objects: readonly KopiurObject[], limits: Limits): Promise<App[]> {
  const runs = groupBy(ofKind(objects, 'Snapshot'), (each) => `${each.metadata.namespace}/${policyNameOf(each)}`);
  const schedules = ofKind(objects, 'SnapshotSchedule');
  const apps = ofKind(objects, 'SnapshotPolicy')
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map((policy) => {
      const own = runs.get(`${policy.metadata.namespace}/${policy.metadata.name}`) ?? [];
      return appOf(policy, own, schedulesOf(policy, schedules), limits);
    });
  return (await Promise.all(apps)).sort((a, b) => Math.sign(b.problems.length) - Math.sign(a.problems.length));
}

async function appOf(
  policy: SnapshotPolicy,
  snapshots: Snapshot[],
  schedules: SnapshotSchedule[],
  { now, maxAgeSeconds = Number.POSITIVE_INFINITY }: Limits,
): Promise<App> {
  const summary = summarize(snapshots, now);
  const { result, failed, time, sizeBytes } = summary;
  const active = policy.spec.suspend ? [] : schedules.filter(({ spec }) => !spec.schedule.suspend);
  const isSuspended = policy.spec.suspend || (schedules.length > 0 && active.length === 0);
  // A suspension that was forgotten is what this check is for.
  const missed = await overdueSince(policy, isSuspended ? schedules : active, summary, now);
  const isUnready = !policy.spec.suspend && conditionOf(policy, 'Ready')?.status !== 'True';
  const problems = [
    ...failed.map((each) => `Backup ${each.metadata.name} failed: ${explain(each)}`),
    result === 'Lost' && 'Its newest backup is no longer in the repository.',
    time === undefined && failed.length === 0 && 'It has no backup.',
    missed !== undefined && `The backup of ${timestamp(missed)} is overdue${isSuspended ? ': it is suspended' : ''}.`,
    time !== undefined && now - time > maxAgeSeconds * 1000 && 'Its last backup is older than --max-age.',
    isUnready && `It is not ready: ${explain(policy)}`,
    conditionOf(policy, 'Verified')?.status === 'False' && `It is not verified: ${explain(policy, 'Verified')}`,
  ];
  return {
    namespace: policy.metadata.namespace,
    policy: policy.metadata.name,
    lastResult: result,
    lastBackup: time === undefined ? undefined : timestamp(time),
    sizeBytes,
    schedule: isSuspended ? 'suspended' : active.length > 0 ? 'active' : 'none',
    running: snapshots.filter((each) => isInFlight(each) && !each.metadata.deletionTimestamp).length,
    problems: [
      ...problems.filter((each) => each !== false),
      ...noticesOf([policy], now).flatMap(({ level, reason, message }) =>
        level === 'fail' ? `${reason}: ${message}` : [],
      ),
    ],
  };
}

/** What no app's row tells. A run that has ended is history, however it ended. */
export function otherProblems(objects: readonly KopiurObject[], now: number): string[] {
  const troubled = objects.flatMap((object) => {
    const type = troubleOf(object);
    return type ? `${nameOf(object)}: ${explain(object, type)}` : [];
  });
  const notices = noticesOf(objects, now).filter(
    ({ object, level, reason }) =>
      (level === 'fail' && object.kind !== 'SnapshotPolicy') || reason === 'PasswordChangeFailed',
  );
  return [...troubled, ...notices.map(describeNotice)];
}

/** The type of the condition that tells it. */
function troubleOf(object: KopiurObject): string | undefined {
  const is = (type: string, status: string): string | undefined =>
    conditionOf(object, type)?.status === status ? type : undefined;
  const fault = is('Reconciled', 'False');
  if (object.kind === 'SnapshotPolicy') return fault;
  if (object.kind === 'Snapshot' || object.kind === 'Restore')
    return isInFlight(object) ? (fault ?? is('Stalled', 'True')) : undefined;
  if (object.kind === 'Repository' || object.kind === 'ClusterRepository')
    return object.spec.suspend ? undefined : (fault ?? is('Ready', 'False') ?? is('BackendReachable', 'False'));
  return fault ?? is('Stalled', 'True');
}

/** Why passes cannot be seen to run. Without them, every status is out of date. */
export async function controllerProblems(cluster: Cluster, now: number): Promise<string[]> {
  try {
    const cronJob = await findController(cluster);
    const patient = { cluster, now, controller: async () => cronJob };
    // A task that failed shows on its own object, which may be another tenant's.
    const symptoms = [...(await passesRun(patient, { ignoreFaults: true })), ...(await clocksAgree(patient))];
    return symptoms.map(({ why, fix }) => `${why} ${fix}`);
  } catch (failure) {
    return [`No controller can be seen to run: ${messageOf(failure)}`];
  }
}
