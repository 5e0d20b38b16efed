// Asks a Maintenance or a replication for one run, through its annotation.

import { addressOf, conditionOf, hasStatus, timestamp } from '@kopiur/controller/kube';
import type { Maintenance, ObjectOf, RepositoryRef } from '@kopiur/shared/api';
import { annotations } from '@kopiur/shared/names';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import { outputOf, type RepositoryFlags } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import { startPass } from '../cluster/operator.ts';
import { findObject, listKind, nameOf, repositoryRefOf, requireObject } from '../cluster/read.ts';
import { explain } from '../cluster/work.ts';
import { OBJECT_FORMATS, print } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { announce, printObjects } from './output.ts';
import { awaitRuns, type Standing } from './wait.ts';

type Recurring = ObjectOf<'Maintenance' | 'RepositoryReplication' | 'SnapshotReplication'>;

export async function maintenanceRun(
  invocation: Invocation<RepositoryFlags & WaitFlags & { full?: boolean }>,
): Promise<void> {
  const { cluster, flags } = invocation;
  const [name] = invocation.args;
  const ref = repositoryRefOf(flags);
  if (!ref === !name) throw new UsageError('Pass either the name of a Maintenance or --repository.');
  const maintenance = ref ? await maintenanceOf(cluster, ref) : await requireObject(cluster, 'Maintenance', name ?? '');
  // The mode is always written, or that of an earlier request would apply.
  await requestRun(invocation, maintenance, flags.full ? 'full' : 'quick');
}

/** It may live in any namespace: that of a ClusterRepository is the operator's. */
export async function maintenanceOf(cluster: Cluster, ref: RepositoryRef): Promise<Maintenance> {
  const key = repositoryKey(ref, cluster.namespace);
  const { objects } = await listKind(cluster, 'Maintenance', undefined).catch((failure: unknown) => {
    if (hasStatus(failure, 403)) return listKind(cluster, 'Maintenance', cluster.namespace);
    throw failure;
  });
  const found = objects.filter(({ spec, metadata }) => repositoryKey(spec.repository, metadata.namespace) === key);
  if (found.length > 1) throw new Error(`${key} has several: ${found.map(nameOf).join(', ')}. Name one, with -n.`);
  if (found[0]) return found[0];
  throw new Error(
    `No Maintenance was found for ${key}. Check the name, and that spec.maintenance.enabled is not false.`,
  );
}

const REPLICATIONS = ['RepositoryReplication', 'SnapshotReplication'] as const;

export async function replicationRun(
  invocation: Invocation<WaitFlags & { kind?: (typeof REPLICATIONS)[number] }>,
): Promise<void> {
  const { cluster, flags } = invocation;
  await requestRun(invocation, await replicationOf(cluster, invocation.args[0] ?? '', flags.kind));
}

export async function replicationOf(
  cluster: Cluster,
  name: string,
  only?: (typeof REPLICATIONS)[number],
): Promise<Recurring> {
  const kinds = only ? [only] : REPLICATIONS;
  const found = await Promise.all(kinds.map((kind) => findObject(cluster, kind, name)));
  const [replication, second] = found.filter(Boolean);
  if (!replication) throw new Error(`There is no ${kinds.join(' or ')} "${name}" in namespace ${cluster.namespace}.`);
  if (second)
    throw new Error(`Both kinds of replication have the name "${name}". Pass --kind repository or --kind snapshot.`);
  return replication;
}

async function requestRun(invocation: Invocation<WaitFlags>, object: Recurring, mode?: string): Promise<void> {
  const { cluster, flags, io } = invocation;
  const format = outputOf(flags, OBJECT_FORMATS);
  const { name, namespace } = object.metadata;
  const { requestedAt, patch } = runRequest(object, mode);
  let latest = await cluster.api.patch(addressOf(object), patch);
  announce(invocation, object, mode ? `${mode} run requested` : 'run requested');
  if ('suspend' in object.spec && object.spec.suspend) {
    print(io.stderr, `warning: ${name} is suspended, so the run waits until it is resumed.`);
  }
  await startPass(cluster, io);

  const label = `${mode ? `${mode} maintenance` : 'replication'} ${name}`;
  const look = async (): Promise<Standing> => {
    const current = await requireObject(cluster, object.kind, name, namespace);
    latest = current;
    return standingOfRequest(label, current, requestedAt);
  };
  if (flags.wait) await awaitRuns(invocation, [{ label, look }]);
  printObjects(io, format, [latest]);
}

export function runRequest({ metadata }: Recurring, mode?: string): { requestedAt: string; patch: object } {
  const requestedAt = newRequestTime(metadata.annotations?.[annotations.runRequested], Date.now());
  const patch = { metadata: { annotations: { [annotations.runRequested]: requestedAt, [annotations.runMode]: mode } } };
  return { requestedAt, patch };
}

/** Only a new value starts a run, so a second request within one second is dated a second later. */
export function newRequestTime(previous: string | undefined, now: number): string {
  const last = parseTimestamp(previous ?? '') ?? 0;
  return timestamp(last > now - 1000 && last < now + 60_000 ? last + 1000 : now);
}

/** The answer to an earlier request says nothing about this one. */
export function standingOfRequest(label: string, object: Recurring, requestedAt: string): Standing {
  const failed = (why: string): Standing => ({ state: 'failed', lines: [`${label} ${why}`] });
  const answer = object.status?.manualRun;
  const phase = answer?.requestedAt === requestedAt ? answer.phase : undefined;
  if (phase === 'Failed') return failed(`failed: ${explain(object)}`);
  if (phase === 'Succeeded') {
    // A run that only found the lease in other hands ends well too, but has done nothing.
    const claimed = object.kind === 'Maintenance' && object.status?.ownership?.claimedAt;
    if (!claimed && conditionOf(object, 'LeaseOwned')?.status === 'False')
      return failed(`did not run: ${explain(object, 'LeaseOwned')}`);
    return { state: 'succeeded', lines: [`${label} succeeded`] };
  }
  if (phase !== 'Running' && object.metadata.annotations?.[annotations.runRequested] !== requestedAt) {
    return failed('was replaced by a newer request before its end was seen');
  }
  return { state: 'running', lines: [`${phase ?? 'Requested'} (${explain(object)})`] };
}
