import { messageOf } from '@kopiur/shared/log';
import type { KubeObject } from '@kopiur/shared/reader';
import type { Cluster } from '../../cluster/connect.ts';
import { startPass } from '../../cluster/operator.ts';
import { nameOf } from '../../cluster/read.ts';
import { requireValid } from '../../commands/submit.ts';
import { UNHEARD } from '../request/unheard.ts';

export interface Receipt {
  kind: string;
  created: { namespace: string | undefined; name: string }[];
  requestedAt?: string | undefined;
  note?: string | undefined;
}

/** Starts a pass as the user, and says so if that is not possible. */
export async function hurried(cluster: Cluster, receipt: Receipt): Promise<Receipt> {
  if (await startPass(cluster, UNHEARD)) return receipt;
  return { ...receipt, note: [receipt.note, "Work begins at the controller's next tick."].filter(Boolean).join(' ') };
}

export async function createAll(
  cluster: Cluster,
  kind: string,
  objects: KubeObject[],
  note?: string,
): Promise<Receipt> {
  for (const object of objects) await requireValid(object);
  const created: Receipt['created'] = [];
  const notes = [note];
  for (const object of objects) {
    try {
      const { metadata } = await cluster.api.create(object);
      created.push({ namespace: metadata.namespace, name: metadata.name });
    } catch (failure) {
      // An error would hide those that exist by now.
      if (created.length === 0) throw failure;
      notes.push(`${nameOf(object)} was NOT created: ${messageOf(failure)}`);
    }
  }
  return hurried(cluster, { kind, created, note: notes.filter(Boolean).join(' ') || undefined });
}
