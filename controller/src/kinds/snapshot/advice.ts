// Conditions that hold nothing up, but say what a backup does not contain.
import { workloads } from '../../jobs/gate/workloads.ts';
import { isBlock, type Pod, type Snapshot, type SnapshotPolicy } from '../../kube/objects.ts';
import type { Draft } from '../../pass/draft.ts';
import type { Admission } from './admission.ts';

const COMPATIBLE = 'SecurityContextCompatible';

export function reportSkippedSources(
  draft: Draft<Snapshot>,
  { metadata, spec: { sources = [] } }: SnapshotPolicy,
): void {
  if (draft.object.spec.source || sources.length < 2) return;
  const message =
    `Without spec.source this Snapshot holds only the first of the ${sources.length} sources of SnapshotPolicy ${metadata.name}. ` +
    'A SnapshotSchedule or "kopiur snapshot now" makes a Snapshot of each.';
  draft.setCondition('AllSourcesCovered', false, 'OnlyFirstSource', message, 'Warning');
}

/** No warning, since one policy may select claims of both modes. */
export function reportUnusedSettings(draft: Draft<Snapshot>, { policy: { spec }, claim }: Admission): void {
  const unused = (['files', 'errorHandling'] as const).filter((field) => spec[field]);
  if (!isBlock(claim) || unused.length === 0) return;
  const message = `The claim is a block device, which is backed up whole, without the policy's ${unused.join(' and ')}.`;
  draft.setCondition('FileSettingsApplied', false, 'SourcePvcIsBlock', message);
}

/** `True` only where it can be proved. That the mover inherited its identity proves nothing. */
export async function reportCompatibility(
  draft: Draft<Snapshot>,
  { claimName, clearance: { mover } }: Admission,
): Promise<void> {
  const uid = mover.security.container.runAsUser;
  if (uid === undefined || claimName === undefined) return;
  const writers =
    uid === 0 ? [0] : (await workloads(draft.round.view, draft.namespace)).flatMap((pod) => writersOf(pod, claimName));
  if (writers.length === 0 || writers.some((writer) => writer !== uid)) return;
  const message =
    uid === 0 ? 'The mover runs as root.' : `The mover runs as uid ${uid}, like all that writes claim ${claimName}.`;
  draft.setCondition(COMPATIBLE, true, COMPATIBLE, message);
}

export function reportSkippedEntries(draft: Draft<Snapshot>, count: number): void {
  if (count === 0) return;
  const message =
    `The snapshot is incomplete: errorHandling let the backup skip ${count} ${count === 1 ? 'entry' : 'entries'} that it could not read. ` +
    "Set the policy's mover.securityContext.runAsUser, or mover.inheritSecurityContextFrom, to the files' owner.";
  draft.setCondition(COMPATIBLE, false, 'SnapshotIncompleteUnreadableEntries', message, 'Warning');
}

/** The UID of each container that can write the claim, or `undefined` where its image decides. */
function writersOf({ spec }: Pod, claim: string): (number | undefined)[] {
  const volumes = (spec?.volumes ?? [])
    .filter(({ persistentVolumeClaim: used }) => used?.claimName === claim && !used.readOnly)
    .map(({ name }) => name);
  return [...(spec?.initContainers ?? []), ...(spec?.containers ?? [])]
    .filter(({ volumeMounts = [] }) => volumeMounts.some(({ name, readOnly }) => !readOnly && volumes.includes(name)))
    .map(({ securityContext }) => securityContext?.runAsUser ?? spec?.securityContext?.runAsUser);
}
