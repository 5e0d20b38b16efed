// A claim that names a Restore can be bound without it: by a provisioner that ignores dataSourceRef, or to a free volume.

import { variantOf } from '@kopiur/shared/api';
import { hasSucceeded } from '@kopiur/shared/phase';
import { GROUP } from '@kopiur/shared/resources';
import type { PersistentVolumeClaim, Restore } from '../../kube/objects.ts';
import { conditionOf } from '../../pass/conditions.ts';
import { snapshotIndex } from '../../pass/records.ts';
import { indexOf, perRound, type Round } from '../../pass/round.ts';
import { wasPicked } from '../../volumes/binding.ts';
import { ranHere } from '../history/writers.ts';
import { isRollback } from './rollbacks.ts';
import { startEmptyCommand, startsEmpty } from './start-empty.ts';

/** For a claim that nobody saw waiting. A populator's volume is named after its prime, and Kubernetes does not pick it. */
export async function bypassedPopulator(round: Round, { metadata, spec }: PersistentVolumeClaim): Promise<boolean> {
  const name = spec?.volumeName ?? '';
  if (metadata.uid && name.endsWith(metadata.uid)) return true;
  const volume = round.settings.scope === 'namespaced' ? undefined : (await volumesByName(round)).get(name);
  return volume !== undefined && wasPicked(volume);
}

/** Whether the claim's data is what its owner wants: by their word, by a restore since, or as it is backed up already. */
export function isInService(round: Round, claim: PersistentVolumeClaim): boolean {
  const { name, namespace, creationTimestamp = '' } = claim.metadata;
  const isSince = (time = ''): boolean => Date.parse(time) >= Date.parse(creationTimestamp);
  const restored = restoresInto(round, claim).some(
    ({ spec, status }) => status?.phase === 'Completed' && !spec.selection && isSince(status.timing?.startTime),
  );
  // By when its object was made: a node's clock may be ahead, and an earlier claim's backup must not count.
  const backedUp = (): boolean =>
    runsOfClaim(round.view.records({ namespace }), `${namespace}/${name}`).some(
      ({ metadata, status }) =>
        Date.parse(metadata.creationTimestamp ?? '') > Date.parse(creationTimestamp) &&
        isSince(status?.timing?.startTime),
    );
  return startsEmpty(claim) || restored || backedUp();
}

export function unfilledAdvice(claim: PersistentVolumeClaim): string {
  return (
    'Stop the app, and create the claim again with a spec.selector that matches no volume, or restore into it with target.pvcRef. ' +
    `To go on with what it holds, run: ${startEmptyCommand(claim)}`
  );
}

/** The direct Restores into a claim of this name, the oldest first. */
export function restoresInto(round: Round, { metadata }: PersistentVolumeClaim): Restore[] {
  const created = (restore: Restore): string => restore.metadata.creationTimestamp ?? '';
  const restores = restoresByTarget(round, `${metadata.namespace}/${metadata.name}`);
  return restores.toSorted((a, b) => created(a).localeCompare(created(b)));
}

const restoresByTarget = indexOf(
  ({ view }) => view.all('Restore'),
  ({ metadata, spec }) => {
    const target = variantOf(spec.target);
    return target.type === 'pvc' || target.type === 'pvcRef' ? `${metadata.namespace}/${target.value.name}` : undefined;
  },
);

const runsOfClaim = snapshotIndex((snapshot) =>
  hasSucceeded(snapshot) && ranHere(snapshot) ? snapshot.status?.resolved?.sources?.[0]?.pvc : undefined,
);

/** The name of the Restore that the claim asks for its data. */
export function populatorOf({ metadata: { namespace }, spec }: PersistentVolumeClaim): string | undefined {
  const ref = spec?.dataSourceRef;
  const ours = ref?.apiGroup === GROUP && ref.kind === 'Restore' && (ref.namespace ?? namespace) === namespace;
  return ours ? ref.name : undefined;
}

export const volumesByName = perRound(
  async ({ view }) => new Map((await view.list('PersistentVolume')).map((each) => [each.metadata.name, each])),
);

/** On a claim: the name of the Restore that began to write to it. */
export const UNFINISHED = `${GROUP}/restore-unfinished`;

/** Such a Restore has written nothing to a volume that is in service, so the volume's backups go on. */
export function leavesClaimAlone(restore: Restore): boolean {
  const reason = conditionOf(restore, 'Ready')?.reason;
  // A rollback holds backups by its stage, so one that cannot begin holds none.
  if (isRollback(restore)) return true;
  return reason === 'AlreadyRestored' || reason === 'TargetExists';
}
