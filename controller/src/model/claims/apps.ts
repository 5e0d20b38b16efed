// Which workloads a rollback scales to zero to free a claim. The CLI shows the same beforehand.

import { matchesSelector } from '@kopiur/shared/selector';
import { mountsClaim } from '../../jobs/gate/workloads.ts';
import type { ObjectOfKind, PersistentVolumeClaim, Pod } from '../../kube/objects.ts';
import type { View } from '../../pass/view.ts';

export type App = ObjectOfKind<'Deployment'> | ObjectOfKind<'StatefulSet'>;

export async function appsIn(view: View, namespace: string): Promise<App[]> {
  return [...(await view.list('Deployment', { namespace })), ...(await view.list('StatefulSet', { namespace }))];
}

export function replicasOf({ spec }: App): number {
  return spec?.replicas ?? 1;
}

/** By its template or, in the middle of a rollout, by a pod of the template before. */
export function appsOn(claim: string, apps: readonly App[], pods: readonly Pod[]): App[] {
  return apps.filter(
    (app) =>
      app.spec?.template.spec?.volumes?.some(
        ({ persistentVolumeClaim }) => persistentVolumeClaim?.claimName === claim,
      ) ||
      isFromTemplate(app, claim) ||
      pods.some((pod) => mountsClaim(pod, claim) && runs(app, pod)),
  );
}

/** Why scaling those to zero would not free the claim, or would destroy data. */
export function whyUnstoppable(
  { metadata }: PersistentVolumeClaim,
  apps: readonly App[],
  pods: readonly Pod[],
): string | undefined {
  const { name: claim, ownerReferences } = metadata;
  if (ownerReferences?.some(({ kind }) => kind === 'Pod'))
    return `Claim ${claim} belongs to a pod, and would be deleted with it. Restore into another claim.`;
  const users = appsOn(claim, apps, pods);
  const losing = users.find(deletesClaimsWhenScaled);
  if (losing)
    return `StatefulSet ${losing.metadata.name} deletes its claims when it is scaled down. Set its persistentVolumeClaimRetentionPolicy.whenScaled to Retain.`;
  const stray = pods.find(
    (pod) => mountsClaim(pod, claim) && !pod.metadata.deletionTimestamp && !users.some((app) => runs(app, pod)),
  );
  return (
    stray &&
    `Pod ${stray.metadata.name} mounts claim ${claim}, and belongs to no Deployment or StatefulSet, so it could not be started again. Stop it yourself, or wait until it ends.`
  );
}

export function deletesClaimsWhenScaled({ spec }: App): boolean {
  const set = spec && 'volumeClaimTemplates' in spec ? spec : undefined;
  return (
    set?.persistentVolumeClaimRetentionPolicy?.whenScaled === 'Delete' && Boolean(set.volumeClaimTemplates?.length)
  );
}

function isFromTemplate({ metadata, spec }: App, claim: string): boolean {
  const templates = spec && 'volumeClaimTemplates' in spec ? spec.volumeClaimTemplates : undefined;
  const stem = /^(.*)-\d+$/.exec(claim)?.[1];
  return templates?.some((template) => `${template.metadata?.name}-${metadata.name}` === stem) ?? false;
}

/** Labels alone do not tell, as a Job's pods often share those of their app. A ReplicaSet is named after its Deployment. */
function runs({ kind, metadata, spec }: App, pod: Pod): boolean {
  const owner = pod.metadata.ownerReferences?.find(({ controller }) => controller);
  if (kind === 'StatefulSet') return owner?.uid === metadata.uid;
  const isNamedAfter = owner?.kind === 'ReplicaSet' && owner.name.replace(/-[^-]*$/, '') === metadata.name;
  return isNamedAfter && matchesSelector(spec?.selector ?? {}, pod.metadata.labels);
}
