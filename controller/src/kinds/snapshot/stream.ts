// What is different about the backup of a stream.

import type { StreamExec } from '@kopiur/shared/api';
import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { runningMover, tendRelay } from '../../flows/stream/relay.ts';
import type { Failed } from '../../flows/undo/ending.ts';
import type { Job, Snapshot } from '../../kube/objects.ts';
import type { Draft } from '../../pass/draft.ts';

/** Each pod of the backup's Job gets a relay of its own, and so a dump from the start. */
export async function feedBackup(
  draft: Draft<Snapshot>,
  job: Job,
  order: OrderOf<'backup'> | undefined,
): Promise<Failed | undefined> {
  const mover = order?.stream && (await runningMover(draft.round.view, job));
  return mover && tendRelay(draft, job, mover, streamOf(draft, order));
}

/** Another file's command would be stored under this one's name. */
function streamOf({ round, namespace }: Draft<Snapshot>, order: OrderOf<'backup'>): StreamExec | undefined {
  const stream = round.view.find('SnapshotPolicy', order.policyName, namespace)?.spec.sources?.[0]?.stream;
  return stream?.fileName === order.stream?.fileName ? stream : undefined;
}
