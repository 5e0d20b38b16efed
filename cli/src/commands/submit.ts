// Creates Snapshots and Restores, and sees them off.

import type { ObjectOf } from '@kopiur/shared/api';
import { messageOf } from '@kopiur/shared/log';
import type { KubeObject } from '@kopiur/shared/reader';
import { admit } from '@kopiur/shared/validate/admit';
import { outputOf } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import { unlessEmpty } from '../base/values.ts';
import { startPass } from '../cluster/operator.ts';
import { moverPods } from '../cluster/pods.ts';
import { asStored, findObject, nameOf } from '../cluster/read.ts';
import { explain, isFinished, recordedFailure } from '../cluster/work.ts';
import { OBJECT_FORMATS, print } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { announce, printObjects } from './output.ts';
import { awaitRuns, type Run, type Standing } from './wait.ts';

type WorkKind = 'Snapshot' | 'Restore';

/** Says what a run that ended well has done, after `snapshot <name> `. */
type Success<Kind extends WorkKind> = (work: ObjectOf<Kind>) => string;

export interface JobFlags {
  backoffLimit?: number;
  activeDeadlineSeconds?: number;
  podStartupDeadlineSeconds?: number;
}

export function failurePolicyOf(flags: JobFlags): JobFlags | undefined {
  const { backoffLimit, activeDeadlineSeconds, podStartupDeadlineSeconds } = flags;
  return unlessEmpty({ backoffLimit, activeDeadlineSeconds, podStartupDeadlineSeconds });
}

export async function submit<Kind extends WorkKind>(
  invocation: Invocation<WaitFlags>,
  kind: Kind,
  objects: readonly KubeObject[],
  success: Success<Kind>,
): Promise<void> {
  const { cluster, flags, io } = invocation;
  const format = outputOf(flags, OBJECT_FORMATS);
  for (const object of objects) await requireValid(object);
  const latest = new Map<string, KubeObject>();
  for (const object of objects) {
    try {
      latest.set(nameOf(object), await cluster.api.create(object));
      announce(invocation, object, flags.allNamespaces ? `created in ${object.metadata.namespace}` : 'created');
    } catch (failure) {
      // One namespace's quota or rights must not keep the others from their backups.
      if (!flags.allNamespaces) throw failure;
      print(io.stderr, `error: ${nameOf(object)} was not created: ${messageOf(failure)}`);
      io.exitCode = 1;
    }
  }
  await startPass(cluster, io);

  const runOf = ({ metadata: { name, namespace, uid } }: KubeObject): Run => {
    const label = `${kind.toLowerCase()} ${flags.allNamespaces ? `${namespace}/` : ''}${name}`;
    const look = async (): Promise<Standing> => {
      const work = await findObject(cluster, kind, name, namespace);
      if (!work || work.metadata.uid !== uid)
        return { state: 'failed', lines: [`${label} was deleted before it ended`] };
      latest.set(nameOf(work), asStored(work));
      return { ...standingOf(label, work, () => success(work)), pods: () => moverPods(cluster, work) };
    };
    return { label, look };
  };
  if (flags.wait) await awaitRuns(invocation, [...latest.values()].map(runOf));
  printObjects(io, format, [...latest.values()]);
}

function standingOf(label: string, work: ObjectOf<WorkKind>, success: () => string): Standing {
  if (!isFinished(work)) return { state: 'running', lines: [`${work.status?.phase ?? 'Pending'} (${explain(work)})`] };
  if (work.status?.phase !== 'Failed') return { state: 'succeeded', lines: [`${label} ${success()}`] };
  // What became of the app and of its volume matters more than what the mover said.
  const outcome = work.kind === 'Restore' && work.status.rollback ? [explain(work)] : [];
  const [first = explain(work), ...more] = [...outcome, ...recordedFailure(work)];
  return { state: 'failed', lines: [`${label} failed: ${first}`, ...more.map((line) => `  | ${line}`)] };
}

/** The webhook may be off, and then a bad flag would be stored. Tenancy needs lookups, and is the cluster's to judge. */
export async function requireValid(object: KubeObject): Promise<void> {
  const { findings } = await admit({ object: JSON.parse(JSON.stringify(object)) });
  const errors = findings.filter(({ severity, code }) => severity === 'error' && code !== 'tenancy');
  if (errors.length === 0) return;
  const problems = errors.map(({ field, message }) => `${field}: ${message}`);
  throw new UsageError([`These flags make an invalid ${object.kind}.`, ...problems].join('\n'));
}
