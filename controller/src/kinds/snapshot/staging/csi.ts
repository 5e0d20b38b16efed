// The snapshot kinds of Kubernetes' CSI add-on, as far as staging reads them, and the choice of their class.
import type { Reason } from '@kopiur/shared/api/reason';
import type { KubeObject } from '@kopiur/shared/reader';
import type { ResourceKind } from '@kopiur/shared/resources';
import * as v from 'valibot';
import { type Ending, failed } from '../../../flows/undo/ending.ts';
import { hasStatus } from '../../../kube/api.ts';
import type { PersistentVolumeClaim } from '../../../kube/objects.ts';
import type { View } from '../../../pass/view.ts';

export const STAGED = 'SourceStaged';

export function stagingFailed(reason: Reason, message: string): Ending {
  return failed(reason, message, STAGED);
}

const CaptureStatus = v.nullish(
  v.object({
    creationTime: v.nullish(v.string()),
    readyToUse: v.nullish(v.boolean()),
    error: v.nullish(v.object({ message: v.nullish(v.string()) })),
    restoreSize: v.nullish(v.pipe(v.union([v.string(), v.number()]), v.transform(String))),
    boundVolumeSnapshotContentName: v.nullish(v.string()),
    volumeGroupSnapshotName: v.nullish(v.string()),
  }),
  {},
);

/** The status of a VolumeSnapshot or a VolumeGroupSnapshot. */
export function captureStatus({ status }: KubeObject): v.InferOutput<typeof CaptureStatus> {
  return v.parse(CaptureStatus, status);
}

const Content = v.object({ spec: v.object({ source: v.object({ volumeHandle: v.string() }) }) });

/** The driver's id of the volume that a VolumeSnapshotContent was taken from. */
export function sourceHandleOf(content: KubeObject | undefined): string | undefined {
  return v.is(Content, content) ? content.spec.source.volumeHandle : undefined;
}

/** The CSI driver of the claim's volume. A volume that was bound by hand has one too, although its claim has no class. */
export async function driverOf(view: View, { spec }: PersistentVolumeClaim): Promise<string | undefined> {
  return spec?.volumeName && (await view.get('PersistentVolume', spec.volumeName))?.spec?.csi?.driver;
}

/** Nothing if the cluster lacks the kind's CRD. */
export function listIfServed(
  view: View,
  kind: ResourceKind,
  namespace?: string,
): Promise<readonly KubeObject[] | undefined> {
  return view.list(kind, { namespace }).catch((error: unknown) => {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  });
}

const CLASS_KINDS = {
  VolumeSnapshotClass: {
    isDefault: 'snapshot.storage.kubernetes.io/is-default-class',
    instead: 'copyMethod: Direct (or Clone, if the CSI driver can clone volumes)',
  },
  VolumeGroupSnapshotClass: {
    isDefault: 'groupsnapshot.storage.kubernetes.io/is-default-class',
    instead: 'groupBy: None',
  },
};

/** The class called `wanted`, else the driver's only one, else its only default. */
export async function chooseClass(
  view: View,
  kind: keyof typeof CLASS_KINDS,
  driver: string,
  wanted?: string,
): Promise<string | Ending> {
  const { isDefault, instead } = CLASS_KINDS[kind];
  const classes = await listIfServed(view, kind);
  if (!classes) {
    const message = `The cluster does not serve ${kind}. Install the CSI snapshot controller with its CRDs, or set ${instead}.`;
    return stagingFailed('SnapshotStackMissing', message);
  }
  const ofDriver = classes.filter((each) => 'driver' in each && each.driver === driver);
  const names = ofDriver.map(({ metadata }) => metadata.name);
  const reason = kind === 'VolumeSnapshotClass' ? 'NoVolumeSnapshotClass' : 'NoVolumeGroupSnapshotClass';
  const refuse = (message: string): Ending => stagingFailed(reason, message);
  if (wanted) {
    if (names.includes(wanted)) return wanted;
    return refuse(`Driver ${driver} has no ${kind} ${wanted}. Correct volumeSnapshotClassName, or leave it out.`);
  }
  const candidates =
    names.length > 1 ? ofDriver.filter(({ metadata }) => metadata.annotations?.[isDefault] === 'true') : ofDriver;
  const [chosen, rival] = candidates;
  if (chosen && !rival) return chosen.metadata.name;
  if (names.length === 0) return refuse(`Driver ${driver} has no ${kind}. Create one, or set ${instead}.`);
  return refuse(
    `Driver ${driver} has several of ${kind} (${names.join(', ')}). Annotate exactly one with ${isDefault}=true.`,
  );
}
