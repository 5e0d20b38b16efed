// The Job that runs kopia for a Snapshot.

import { cap } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import { persistentCache } from '../../jobs/gate/cache.ts';
import type { Mount } from '../../jobs/pod/access.ts';
import { claimMount } from '../../jobs/pod/build.ts';
import { recordedIdentity } from '../../jobs/pod/mover.ts';
import type { Placement } from '../../jobs/pod/placement.ts';
import { launch } from '../../jobs/run/launch.ts';
import type { Job, Snapshot } from '../../kube/objects.ts';
import { keepsData } from '../../model/history/pins.ts';
import { installationOf } from '../../model/history/writers.ts';
import type { Draft } from '../../pass/draft.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import type { View } from '../../pass/view.ts';
import type { Admission } from './admission.ts';

export function backupJobName({ metadata }: Snapshot): string {
  return cap(metadata.name);
}

export function backupJobOf(view: View, snapshot: Snapshot): Job | undefined {
  const job = view.job(backupJobName(snapshot), snapshot.metadata.namespace);
  return job && isOwnedBy(job, snapshot) ? job : undefined;
}

/** `mountedClaim` is the source claim or its staged copy; an NFS source has neither. */
export async function launchBackup(
  draft: Draft<Snapshot>,
  admission: Admission,
  mountedClaim: string | undefined,
  placement: Placement,
): Promise<void> {
  const { policy, repository, identity, clearance } = admission;
  const { mover } = clearance;
  const { object, status } = draft;
  const { tags, description, pin, failurePolicy } = object.spec;
  const mount = sourceMount(admission, mountedClaim);
  const recorded = recordedIdentity(mover.security);
  const cacheClaim = await persistentCache(draft, mover.cache, policy, repository);
  await launch(draft, backupJobName(object), {
    clearance,
    labels: { [labels.origin]: status.origin ?? 'manual', [labels.config]: policy.metadata.name },
    order: {
      op: 'backup',
      repository: clearance.first.connection,
      snapshotUid: object.metadata.uid,
      identity,
      mountPath: mount.path,
      policyName: policy.metadata.name,
      recorded,
      settings: policy.spec,
      tags,
      description,
      pin,
      keep: keepsData(object) || undefined,
      writer: await installationOf(draft.round),
    },
    mounts: [mount],
    cacheClaim,
    placement,
    failurePolicy,
  });
  const { capacity, contentCacheSizeMb, metadataCacheSizeMb } = mover.cache;
  if (capacity) status.resolved = { ...status.resolved, cache: { capacity, contentCacheSizeMb, metadataCacheSizeMb } };
}

/** Not at the kopia path, which is the user's to choose and could hide the mover's own files or the repository. */
function sourceMount(recipe: Admission, mountedClaim: string | undefined): Mount {
  const { source, claimName } = recipe;
  if (claimName !== undefined) return claimMount(mountedClaim ?? claimName, `/pvc/${claimName}`, source.readOnly);
  return { path: '/nfs', readOnly: true, volume: { nfs: { ...recipe.nfs, readOnly: true } } };
}
