// The StorageClass of the staged claim. Its driver is that of the source's volume, whatever the source's class says.
import { annotations } from '@kopiur/shared/names';
import type { PersistentVolumeClaim, Snapshot, SnapshotPolicy, StorageClass } from '../../../kube/objects.ts';
import type { Outcome } from '../../../pass/conditions.ts';
import type { Draft } from '../../../pass/draft.ts';
import { isDefaultClass } from '../../../volumes/strangers.ts';
import { driverOf, stagingFailed } from './csi.ts';

/** `staging.storageClassName`, else the source's own if its driver serves it, else one of that driver's. */
export async function stagedClass(
  draft: Draft<Snapshot>,
  { copyMethod, staging }: SnapshotPolicy['spec'],
  source: PersistentVolumeClaim,
): Promise<StorageClass | Outcome> {
  const { view } = draft.round;
  const { metadata, spec } = source;
  const driver = await driverOf(view, source);
  // Only CSI vouches for a copy. Any other provisioner may ignore the dataSource, and hand out an empty volume.
  if (!driver) {
    const message = `Claim ${metadata.name} has no CSI volume, so a copy of it could come out empty. Set copyMethod: Direct.`;
    return stagingFailed('SourceNotCSIProvisioned', message);
  }
  const named = spec?.storageClassName ? await view.get('StorageClass', spec.storageClassName) : undefined;
  const own = named?.provisioner === driver ? named : undefined;
  if (!own && copyMethod === 'Clone') {
    const message = `Claim ${metadata.name} has no StorageClass of its driver ${driver}, so it cannot be cloned. Set copyMethod: Snapshot, and if need be staging.storageClassName.`;
    return stagingFailed('NoStagedStorageClass', message);
  }
  const wanted = staging?.storageClassName || pickedClass(draft.object);
  return wanted ? requireClass(draft, wanted, driver) : (own ?? pickClass(draft, driver, metadata.name));
}

/** The class that was picked for a source which has none of its own. */
export function pickedClass({ metadata }: Snapshot): string | undefined {
  return metadata.annotations?.[annotations.stagedStorageClass];
}

async function requireClass({ round }: Draft<Snapshot>, name: string, driver: string): Promise<StorageClass | Outcome> {
  const found = await round.view.get('StorageClass', name);
  if (found?.provisioner === driver) return found;
  const fix = 'Correct staging.storageClassName.';
  if (!found) return stagingFailed('StagedClassNotFound', `StorageClass ${name} does not exist. ${fix}`);
  const message = `StorageClass ${name} belongs to ${found.provisioner}, which cannot copy a volume of ${driver}. ${fix}`;
  return stagingFailed('StagedClassMismatch', message);
}

/** The choice is stored, because the cluster's default may change while the copy is made. */
async function pickClass(draft: Draft<Snapshot>, driver: string, claim: string): Promise<StorageClass | Outcome> {
  const ofDriver = (await draft.round.view.list('StorageClass')).filter(({ provisioner }) => provisioner === driver);
  const [chosen, rival] = ofDriver.length > 1 ? ofDriver.filter(isDefaultClass) : ofDriver;
  if (chosen && !rival) {
    draft.patch(draft.object, {
      metadata: { annotations: { [annotations.stagedStorageClass]: chosen.metadata.name } },
    });
    return chosen;
  }
  const names = ofDriver.map(({ metadata }) => metadata.name).join(', ');
  const advice = names
    ? `Set staging.storageClassName to one of ${names}.`
    : 'Create one and name it in staging.storageClassName, or set copyMethod: Direct.';
  const message = `Claim ${claim} has no StorageClass of its driver ${driver}, and its copy needs one. ${advice}`;
  return stagingFailed('NoStagedStorageClass', message);
}
