// The Job that runs kopia for a Snapshot.

import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { labels } from '@kopiur/shared/names';
import { policyCache } from '../../jobs/gate/cache.ts';
import type { Mount } from '../../jobs/pod/access.ts';
import { claimDevice, claimMount } from '../../jobs/pod/build.ts';
import { recordedIdentity } from '../../jobs/pod/mover.ts';
import type { Placement } from '../../jobs/pod/placement.ts';
import { launch } from '../../jobs/run/launch.ts';
import { type JobName, nameJob } from '../../jobs/run/names.ts';
import { isBlock, type Job, type Snapshot } from '../../kube/objects.ts';
import { isSafetyBackup } from '../../model/claims/rollbacks.ts';
import { keepsData } from '../../model/history/pins.ts';
import { installationOf } from '../../model/history/writers.ts';
import type { Draft } from '../../pass/draft.ts';
import { isOwnedBy } from '../../pass/plan.ts';
import type { View } from '../../pass/view.ts';
import type { Admission } from './admission.ts';
import { appRecordOf } from './app-record.ts';

/** The Rust operator shortens a name in its own way, so the one on record goes first. */
export function backupJobName(view: View, { metadata: { name, namespace }, status }: Snapshot): JobName {
  const recorded = status?.job?.name;
  return recorded && view.job(recorded, namespace) ? { name: recorded } : nameJob(view, name, namespace);
}

export function backupJobOf(view: View, snapshot: Snapshot): Job | undefined {
  const job = view.job(backupJobName(view, snapshot).name, snapshot.metadata.namespace);
  return job && isOwnedBy(job, snapshot) ? job : undefined;
}

/** `mountedClaim` is the source claim or its staged copy; an NFS source or a stream has neither. */
export async function launchBackup(
  draft: Draft<Snapshot>,
  admission: Admission,
  mountedClaim: string | undefined,
  placement: Placement,
): Promise<void> {
  const { policy, repository, clearance } = admission;
  const { mover } = clearance;
  const { object, status } = draft;
  const { failurePolicy } = object.spec;
  const mount = sourceMount(admission, mountedClaim);
  const { cacheClaim } = await launch(draft, backupJobName(draft.round.view, object).name, {
    clearance,
    labels: { [labels.origin]: status.origin ?? 'manual', [labels.config]: policy.metadata.name },
    order: await backupOrder(draft, admission),
    mounts: mount ? [mount] : [],
    cache: policyCache(policy, repository),
    placement,
    failurePolicy,
  });
  const { capacity, contentCacheSizeMb, metadataCacheSizeMb } = mover.cache;
  const claim = cacheClaim ? { name: cacheClaim, namespace: draft.namespace } : undefined;
  if (capacity)
    status.resolved = { ...status.resolved, cache: { capacity, contentCacheSizeMb, metadataCacheSizeMb, claim } };
}

export async function backupOrder(draft: Draft<Snapshot>, admission: Admission): Promise<OrderOf<'backup'>> {
  const { policy, identity, clearance } = admission;
  const { object } = draft;
  const { tags, description, pin } = object.spec;
  return {
    op: 'backup',
    repository: clearance.first.connection,
    snapshotUid: object.metadata.uid,
    identity,
    mountPath: sourceMount(admission, admission.claimName)?.path ?? '/stream',
    stream: admission.source.stream && { fileName: admission.source.stream.fileName },
    policyName: policy.metadata.name,
    recorded: {
      ...recordedIdentity(clearance.mover.security),
      ...(isBlock(admission.claim) && { volumeMode: 'Block' }),
    },
    appRecord: appRecordOf(draft.round, admission),
    settings: policy.spec,
    everything: isSafetyBackup(object) || undefined,
    tags,
    description,
    pin,
    keep: keepsData(object) || undefined,
    writer: await installationOf(draft.round),
  };
}

/** Not at the kopia path, which is the user's to choose and could hide the mover's own files or the repository. */
function sourceMount(recipe: Admission, mountedClaim: string | undefined): Mount | undefined {
  const { source, claimName } = recipe;
  if (claimName !== undefined && isBlock(recipe.claim)) return claimDevice(mountedClaim ?? claimName, source.readOnly);
  if (claimName !== undefined) return claimMount(mountedClaim ?? claimName, `/pvc/${claimName}`, source.readOnly);
  return recipe.nfs && { path: '/nfs', readOnly: true, volume: { nfs: { ...recipe.nfs, readOnly: true } } };
}
