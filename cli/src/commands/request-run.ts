// Asks a Maintenance or a replication for one run, through its annotation.
import { addressOf, conditionOf, timestamp } from '@kopiur/controller/kube';
import type { ObjectOf } from '@kopiur/shared/api';
import { annotations } from '@kopiur/shared/names';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import { outputOf } from '../base/flags.ts';
import { startPass } from '../cluster/operator.ts';
import { requireObject } from '../cluster/read.ts';
import { explain } from '../cluster/work.ts';
import { describeObject } from '../cluster/write.ts';
import { isProse, OBJECT_FORMATS, print, printObjects, proseStream } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { awaitRuns, type Standing } from './wait.ts';

export type Recurring = ObjectOf<'Maintenance' | 'RepositoryReplication' | 'SnapshotReplication'>;

export async function requestRun(invocation: Invocation<WaitFlags>, object: Recurring, mode?: string): Promise<void> {
  const { cluster, flags, io } = invocation;
  const format = outputOf(flags, OBJECT_FORMATS);
  const { name, namespace, annotations: noted } = object.metadata;
  const requestedAt = newRequestTime(noted?.[annotations.runRequested], Date.now());
  const patch = { metadata: { annotations: { [annotations.runRequested]: requestedAt, [annotations.runMode]: mode } } };
  let latest = await cluster.api.patch(addressOf(object), patch);
  print(proseStream(flags, io), `${describeObject(object)} ${mode ? `${mode} run` : 'run'} requested`);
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
  if (!isProse(format)) printObjects(io, format, [latest], { list: false });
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
