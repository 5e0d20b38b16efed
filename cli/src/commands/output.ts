import type { Notice, Unreadable } from '@kopiur/controller/kube';
import type { KubeObject } from '@kopiur/shared/reader';
import type { GlobalFlags } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { asStored, whyUnreadable } from '../cluster/read.ts';
import { describeNotice } from '../cluster/work.ts';
import { describeObject } from '../cluster/write.ts';
import { isProse, type OBJECT_FORMATS, print, printData, printWrapped, proseStream } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';
// How the commands print the cluster's objects.

/** Says what a command has done to an object, such as `created`. */
export function announce({ flags, io }: Invocation<GlobalFlags>, object: KubeObject, done: string): void {
  print(proseStream(flags, io), `${describeObject(object)} ${done}`);
}

/** Prints nothing in a format for people. */
export function printObjects(
  io: Io,
  format: (typeof OBJECT_FORMATS)[number],
  objects: readonly KubeObject[],
  { list = objects.length !== 1 } = {},
): void {
  if (isProse(format)) return;
  const items = objects.map(asPrinted);
  if (format === 'name') print(io.stdout, ...objects.map(describeObject));
  else printData(io, format, list ? { apiVersion: 'v1', kind: 'List', items } : items[0]);
}

export function asPrinted(object: KubeObject): object {
  const stored = asStored(object);
  return { ...stored, metadata: { ...stored.metadata, managedFields: undefined } };
}

/** `!` marks what needs a person, and `-` what is only good to know. */
export function printNotices(io: Io, notices: readonly Notice[]): void {
  if (notices.length > 0) print(io.stdout, '', 'LOST, HELD OR IN DOUBT');
  for (const notice of notices)
    printWrapped(io.stdout, notice.level === 'note' ? '  - ' : '  ! ', describeNotice(notice));
}

export function warnOfUnreadable(io: Io, unreadable: readonly Unreadable[]): void {
  print(io.stderr, ...unreadable.map((each) => `warning: ${whyUnreadable(each)}`));
}
