import type { Notice } from '@kopiur/controller/kube';
import type { Io } from '../base/io.ts';
import { nameOf } from '../cluster/read.ts';
import { print, printWrapped } from './print.ts';

export function describeNotice({ object, reason, message }: Notice): string {
  return `${nameOf(object)}: ${reason}: ${message}`;
}

/** `!` marks what needs a person, and `-` what is only good to know. */
export function printNotices(io: Io, notices: readonly Notice[]): void {
  if (notices.length > 0) print(io.stdout, '', 'LOST, HELD OR IN DOUBT');
  for (const notice of notices)
    printWrapped(io.stdout, notice.level === 'note' ? '  - ' : '  ! ', describeNotice(notice));
}
