// Deletes one Snapshot, as `kopiur snapshots delete` does.
import type { Cluster } from '../../cluster/connect.ts';
import { carryOutDeletion, listSnapshots, planDeletion, type Verdict } from '../../life-cycle/deletion.ts';
import { hurried, type Receipt } from './receipt.ts';

export async function foretellDeletion(cluster: Cluster, name: string): Promise<Verdict> {
  const [verdict] = planDeletion(await listSnapshots(cluster), { names: [name] });
  if (!verdict) throw new Error(`There is no Snapshot "${name}".`);
  return verdict;
}

export function whyKept({ snapshot, why }: Verdict): string {
  const { name, namespace } = snapshot.metadata;
  return why?.startsWith('pinned')
    ? `It is pinned. Unset \`spec.pin\` first, or run \`kopiur snapshots delete ${name} -n ${namespace} --include-pinned\`.`
    : `It cannot be deleted now: ${why}.`;
}

/** `shown` is the fate that the user agreed to. */
export async function deleteSnapshot(cluster: Cluster, name: string, shown?: string): Promise<Receipt> {
  const verdict = await foretellDeletion(cluster, name);
  if (verdict.fate === 'keep') throw new Error(whyKept(verdict));
  const isAsShown = (shown ?? verdict.fate) === verdict.fate;
  if (!isAsShown || (await carryOutDeletion(cluster, [verdict], { names: [name] })).length === 0)
    throw new Error('The Snapshot changed after it was shown, and was left alone. Look at it again.');
  const note =
    verdict.fate === 'ERASE'
      ? 'The erasure is requested. The data is gone only once the Snapshot is, and the deletion breaker may hold it.'
      : 'The Snapshot is being deleted. No data is erased.';
  return hurried(cluster, { kind: 'Snapshot', created: [], note });
}
