import { conditionOf } from '@kopiur/controller/kube';
import { ALLOW_OVERWRITE } from '@kopiur/controller/plan';
import type { Restore } from '@kopiur/shared/api';
import { nameStamp } from '@kopiur/shared/fan-out';
import { capJob } from '@kopiur/shared/hash';
import { formatBytes } from '@kopiur/shared/quantity';
import { API_VERSION } from '@kopiur/shared/resources';
import { checkNeeds, flagOf, type RepositoryFlags } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import { unlessEmpty } from '../base/values.ts';
import { repositoryRefOf } from '../cluster/read.ts';
import { explain } from '../cluster/work.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { RESTORE_SWITCHES } from './flags/runs.ts';
import { failurePolicyOf, type JobFlags, submit } from './submit.ts';

interface RestoreFlags extends RepositoryFlags, WaitFlags, JobFlags {
  fromSnapshot?: string;
  fromPolicy?: string;
  identity?: string;
  snapshotNamespace?: string;
  policyNamespace?: string;
  sourcePath?: string;
  asOf?: string;
  offset?: number;
  snapshotId?: string;
  path?: string[];
  toPvc?: string;
  createPvc?: string;
  populator?: boolean;
  size?: string;
  storageClass?: string;
  accessMode?: string[];
  volumeMode?: string;
  name?: string;
  enableFileDeletion?: boolean;
  overwrite?: boolean;
  runAs?: string;
  parallel?: number;
  onMissingSnapshot?: string;
  waitTimeout?: string;
  credentialProjection?: boolean;
}

type Flag = keyof RestoreFlags;

const NEEDS: [Flag, ...Flag[]][] = [
  ['snapshotNamespace', 'fromSnapshot'],
  ['policyNamespace', 'fromPolicy'],
  ['sourcePath', 'fromPolicy'],
  ['asOf', 'fromPolicy', 'identity'],
  ['offset', 'fromPolicy', 'identity'],
  ['snapshotId', 'identity'],
  ['identity', 'repository'],
  ['createPvc', 'size'],
  ['size', 'createPvc'],
  ['storageClass', 'createPvc'],
  ['accessMode', 'createPvc'],
  ['volumeMode', 'createPvc'],
  ['overwrite', 'toPvc', 'createPvc'],
];

export async function restore(invocation: Invocation<RestoreFlags>): Promise<void> {
  const { cluster, flags } = invocation;
  checkCombination(flags);
  const { enableFileDeletion, parallel, onMissingSnapshot, waitTimeout } = flags;
  const switches = Object.entries(flags).filter(([name]) => name in RESTORE_SWITCHES);
  const spec = {
    source: sourceOf(flags),
    target: targetOf(flags),
    repository: repositoryRefOf(flags),
    selection: flags.path && { paths: flags.path },
    options: unlessEmpty({ enableFileDeletion, parallel, ...Object.fromEntries(switches) }),
    policy: unlessEmpty({ onMissingSnapshot, waitTimeout }),
    credentialProjection: flags.credentialProjection && { enabled: true },
    mover: moverOf(flags),
    failurePolicy: failurePolicyOf(flags),
  };
  const annotations = flags.overwrite ? { [ALLOW_OVERWRITE]: 'true' } : undefined;
  const metadata = { name: flags.name ?? defaultName(flags), namespace: cluster.namespace, annotations };
  await submit(invocation, 'Restore', [{ apiVersion: API_VERSION, kind: 'Restore', metadata, spec }], describeSuccess);
}

function checkCombination(flags: RestoreFlags): void {
  const given = (name: Flag): boolean => flags[name] !== undefined;
  const groups: Flag[][] = [
    ['fromSnapshot', 'fromPolicy', 'identity'],
    ['toPvc', 'createPvc', 'populator'],
  ];
  for (const group of groups) {
    if (group.filter(given).length !== 1) throw new UsageError(`Pass exactly one of ${group.map(flagOf).join(', ')}.`);
  }
  checkNeeds(flags, ...NEEDS);
}

function sourceOf({ fromSnapshot, fromPolicy, identity = '', asOf, offset, ...flags }: RestoreFlags): object {
  if (fromSnapshot !== undefined) return { snapshotRef: { name: fromSnapshot, namespace: flags.snapshotNamespace } };
  if (fromPolicy !== undefined) {
    return {
      fromPolicy: { name: fromPolicy, namespace: flags.policyNamespace, sourcePath: flags.sourcePath, asOf, offset },
    };
  }
  const [, username, hostname, sourcePath] = /^([^@:]+)@([^@:]+)(?::(.+))?$/.exec(identity) ?? [];
  if (!username) throw new UsageError(`--identity "${identity}" is not USER@HOST or USER@HOST:PATH.`);
  return { identity: { username, hostname, sourcePath, snapshotID: flags.snapshotId, asOf, offset } };
}

function targetOf({ toPvc, createPvc, size, storageClass, accessMode, volumeMode }: RestoreFlags): object {
  if (toPvc !== undefined) return { pvcRef: { name: toPvc } };
  if (createPvc === undefined) return { populator: {} };
  return {
    pvc: { name: createPvc, capacity: size, storageClassName: storageClass, accessModes: accessMode, volumeMode },
  };
}

export function moverOf({ runAs }: Pick<RestoreFlags, 'runAs'>): object | undefined {
  if (runAs === undefined) return undefined;
  const [, uid, gid] = /^(\d{1,9})(?::(\d{1,9}))?$/.exec(runAs) ?? [];
  if (!uid) throw new UsageError(`--run-as "${runAs}" is not UID or UID:GID. Write numbers, such as 1000:1000.`);
  const securityContext = { runAsUser: Number(uid), runAsGroup: gid === undefined ? undefined : Number(gid) };
  // Root without its capabilities can neither set an owner nor write another's file.
  return { securityContext, privilegedMode: securityContext.runAsUser === 0 || undefined };
}

function defaultName({ fromSnapshot, fromPolicy, identity }: RestoreFlags): string {
  const source = fromSnapshot ?? fromPolicy ?? identity?.split('@')[0];
  return capJob(`restore-${source}-${nameStamp(Date.now())}`.toLowerCase().replace(/[^a-z0-9]+/g, '-'));
}

const CAVEATS = ['RestoredInFull', 'TargetMatchesBackup', 'TargetIdle', 'SecurityContextInherited'];

export function caveatsOf(restore: Restore): string {
  return CAVEATS.filter((type) => conditionOf(restore, type)?.status === 'False')
    .map((type) => ` (${explain(restore, type)})`)
    .join('');
}

function describeSuccess(restore: Restore): string {
  const { resolved, progress, target, claims } = restore.status ?? {};
  const records = Object.entries(claims ?? {});
  const id = resolved?.kopiaSnapshotID ?? records[0]?.[1].resolved?.kopiaSnapshotID;
  // An empty volume, or a claim that was bound already, completes a Restore too.
  if (!id || conditionOf(restore, 'Ready')?.reason !== 'RestoreSucceeded') return `completed: ${explain(restore)}`;
  const amount = progress ? `, ${formatBytes(progress.bytesRestored ?? 0)} / ${progress.filesRestored ?? 0} files` : '';
  const names = records.length > 0 ? records.map(([name]) => name) : [target?.pvcRef?.name];
  return `completed: kopia id ${id}${amount} into ${names.map((name) => `pvc/${name}`).join(', ')}${caveatsOf(restore)}`;
}
