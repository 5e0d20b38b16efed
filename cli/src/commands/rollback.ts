import {
  conditionOf,
  endTimeOf,
  hasStatus,
  isSafetyBackup,
  type ObjectOfKind,
  parseSettings,
  type Snapshot,
  timestamp,
} from '@kopiur/controller/kube';
import { appsIn, appsOn, replicasOf, View, whyUnstoppable, workloads } from '@kopiur/controller/plan';
import type { Restore } from '@kopiur/shared/api';
import { nameStamp } from '@kopiur/shared/fan-out';
import { cap } from '@kopiur/shared/hash';
import { formatBytes } from '@kopiur/shared/quantity';
import { API_VERSION } from '@kopiur/shared/resources';
import { outputOf } from '../base/flags.ts';
import type { Cluster } from '../cluster/connect.ts';
import { findController, settingsOf } from '../cluster/operator.ts';
import { listBuiltIn, listKind, requireObject } from '../cluster/read.ts';
import { chooseRollback, type Wish } from '../insight/rollback.ts';
import { formatSpan } from '../report/columns.ts';
import { OBJECT_FORMATS, print, proseStream } from '../report/print.ts';
import { type ConsentFlags, hasConsent } from './consent.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { warnOfUnreadable } from './output.ts';
import { caveatsOf, moverOf } from './restore.ts';
import { failurePolicyOf, type JobFlags, submit } from './submit.ts';

interface RollbackFlags extends Wish, ConsentFlags, WaitFlags, JobFlags {
  name?: string;
  runAs?: string;
}

export async function rollback(invocation: Invocation<RollbackFlags>): Promise<void> {
  const { cluster, flags, args, io } = invocation;
  const { namespace } = cluster;
  const [policyName = ''] = args;
  outputOf(flags, OBJECT_FORMATS);
  const mover = moverOf(flags);
  const policy = await requireObject(cluster, 'SnapshotPolicy', policyName);
  await requireFeature(cluster);
  const claims = await listBuiltIn(cluster, 'PersistentVolumeClaim', { namespace });
  const snapshots = await listKind(cluster, 'Snapshot', namespace);
  warnOfUnreadable(io, snapshots.unreadable);
  const { claim, snapshot } = chooseRollback(policy, claims, snapshots.objects, flags);
  const target = claims.find(({ metadata }) => metadata.name === claim);
  print(
    proseStream(flags, io),
    ...preview(`${namespace}/${claim}`, snapshot, target && (await appsOf(cluster, target))),
  );
  if (!(await hasConsent(invocation))) return;

  // By its name, so that a backup which ends meanwhile does not change what was shown.
  const spec = {
    source: { snapshotRef: { name: snapshot.metadata.name } },
    target: { pvcRef: { name: claim } },
    rollback: { safetyPolicy: policyName },
    mover,
    failurePolicy: failurePolicyOf(flags),
  };
  const metadata = { name: flags.name ?? cap(`rollback-${policyName}-${nameStamp(Date.now())}`), namespace };
  await submit(invocation, 'Restore', [{ apiVersion: API_VERSION, kind: 'Restore', metadata, spec }], describeSuccess);
}

/** Whoever cannot see the install is told by the Restore instead. */
export async function requireFeature(cluster: Cluster): Promise<void> {
  const settings = await findController(cluster).then(settingsOf, () => undefined);
  if (settings && !settings.features.stopApps)
    throw new Error('This install may not stop apps. Set the chart value features.stopApps.enabled.');
}

/** Nothing if the user may not list them. */
export async function appsOf(
  cluster: Cluster,
  claim: ObjectOfKind<'PersistentVolumeClaim'>,
): Promise<string[] | undefined> {
  const view = new View(cluster.api, parseSettings());
  try {
    const [apps, pods] = [await appsIn(view, cluster.namespace), await workloads(view, cluster.namespace)];
    const obstacle = whyUnstoppable(claim, apps, pods);
    if (obstacle) throw new Error(obstacle);
    return appsOn(claim.metadata.name, apps, pods)
      .filter((app) => replicasOf(app) > 0)
      .map((app) => `${app.kind} ${app.metadata.name} (replicas: ${replicasOf(app)})`);
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

export function preview(claim: string, snapshot: Snapshot, apps: string[] | undefined): string[] {
  const { sizeBytes, filesNew, filesExcluded, dirsExcluded, filesFailed } = snapshot.status?.stats ?? {};
  const ended = endTimeOf(snapshot);
  const facts = [
    `ended ${timestamp(ended)}`,
    ended <= Date.now() && `${formatSpan(Date.now() - ended)} ago`,
    filesNew !== undefined && `${filesNew} files`,
    sizeBytes !== undefined && formatBytes(sizeBytes),
    isSafetyBackup(snapshot) && 'the safety backup of an earlier rollback',
  ];
  const leftOut = (filesExcluded ?? 0) + (dirsExcluded ?? 0) + (filesFailed ?? 0);
  return [
    `Claim ${claim} goes back to Snapshot ${snapshot.metadata.name} (${facts.filter(Boolean).join(', ')}).`,
    `  1. Stop ${apps ? apps.join(', ') || 'nothing, as no workload runs on it' : 'the workloads that mount it'}.`,
    '  2. Take a pinned safety backup of the volume as it is now.',
    '  3. Make the volume exactly that Snapshot, and delete whatever else is in it.',
    ...(leftOut > 0 ? [`     That backup left out ${leftOut} file(s) or folder(s). They are deleted too.`] : []),
    '  4. Start again what was stopped. If step 3 fails, the safety backup is put back first.',
  ];
}

function describeSuccess(restore: Restore): string {
  const { rollback: { safetySnapshot } = {} } = restore.status ?? {};
  const undo = `kopiur rollback ${restore.spec.rollback?.safetyPolicy} -n ${restore.metadata.namespace} --snapshot ${safetySnapshot}`;
  return `completed: ${conditionOf(restore, 'Ready')?.message}${caveatsOf(restore)} To undo it, run: ${undo}`;
}
