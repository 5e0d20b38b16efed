// The Rust operator can restore in the repository's home namespace. What it makes there has no owner reference.
import { finalizers, labels } from '@kopiur/shared/names';
import type { ObjectMeta } from '@kopiur/shared/reader';
import { homeNamespace } from '../../jobs/gate/tenancy.ts';
import type { PersistentVolumeClaim, Restore } from '../../kube/objects.ts';
import { populatorOf } from '../../model/claims/unfilled.ts';
import { deleteClaim } from '../../volumes/binding.ts';
import type { RestoreDraft } from './fill.ts';

export function ranCentrally(metadata: ObjectMeta): boolean {
  return metadata.finalizers?.includes(finalizers.centralRestoreCleanup) ?? false;
}

/** Deletes the Jobs and claims of a deleted Restore, and lets it go. The restored claim stays. */
export async function removeCentralRun(draft: RestoreDraft): Promise<void> {
  const { round, object } = draft;
  if (!ranCentrally(object.metadata)) return;
  // The Rust operator runs nothing centrally in a namespaced install.
  if (round.settings.scope === 'cluster') {
    const options = {
      namespace: centralNamespace(draft),
      labelSelector: `${labels.restoreUid}=${object.metadata.uid}`,
    };
    for (const job of await round.view.list('Job', options)) draft.delete(job);
    for (const claim of await round.view.list('PersistentVolumeClaim', options))
      if (!isTarget(claim, object)) await deleteClaim(draft, claim);
  }
  draft.removeFinalizer(object, finalizers.centralRestoreCleanup);
}

/** Our earlier CRDs dropped `status.execution`. Without the repository either, every namespace is searched. */
function centralNamespace({ round, object: { spec, status }, namespace }: RestoreDraft): string | undefined {
  const ref = status?.resolved?.repository ?? spec.repository;
  const repository = ref && round.view.readable(ref.kind, ref.name, ref.namespace || namespace);
  return status?.execution?.namespace || (repository && homeNamespace(round, repository));
}

function isTarget(claim: PersistentVolumeClaim, { metadata, spec: { target } }: Restore): boolean {
  const named = 'pvc' in target ? target.pvc : 'pvcRef' in target ? target.pvcRef : undefined;
  const { name, namespace } = claim.metadata;
  return namespace === metadata.namespace && (name === named?.name || populatorOf(claim) !== undefined);
}
