import { addressOf, type KopiurObject } from '@kopiur/controller/kube';
import type { KubeObject } from '@kopiur/shared/reader';
import { type GlobalFlags, outputOf } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import { startPass } from '../cluster/operator.ts';
import { requireObject } from '../cluster/read.ts';
import { OBJECT_FORMATS } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import { SUSPENDABLE } from './flags/suspendable.ts';
import { announce, printObjects } from './output.ts';

export function suspend(invocation: Invocation<GlobalFlags>): Promise<void> {
  return setSuspended(invocation, true);
}

export function resume(invocation: Invocation<GlobalFlags>): Promise<void> {
  return setSuspended(invocation, false);
}

async function setSuspended(invocation: Invocation<GlobalFlags>, suspend: boolean): Promise<void> {
  const { cluster, flags, io } = invocation;
  const [word = '', name = ''] = invocation.args;
  const format = outputOf(flags, OBJECT_FORMATS);
  const kind = SUSPENDABLE.get(word);
  if (!kind) throw new UsageError(`A ${word} cannot be suspended.`);
  const object = await requireObject(cluster, kind, name);
  const changes = isSuspended(object) !== suspend;
  const result = changes ? await writeSuspension(cluster, object, suspend) : object;
  announce(invocation, object, changes ? (suspend ? 'suspended' : 'resumed') : 'unchanged');
  printObjects(io, format, [result]);
  if (changes && !suspend) await startPass(cluster, io);
}

export function isSuspended(object: KopiurObject): boolean {
  const holder = object.kind === 'SnapshotSchedule' ? object.spec.schedule : object.spec;
  return 'suspend' in holder && holder.suspend === true;
}

export function writeSuspension({ api }: Cluster, object: KopiurObject, suspend: boolean): Promise<KubeObject> {
  return api.patch(addressOf(object), {
    spec: object.kind === 'SnapshotSchedule' ? { schedule: { suspend } } : { suspend },
  });
}
