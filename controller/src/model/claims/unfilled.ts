// A claim that names a Restore can be bound without it: by a provisioner that ignores dataSourceRef, or to a free volume.

import { variantOf } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { originOf } from '@kopiur/shared/origin';
import { hasSucceeded } from '@kopiur/shared/phase';
import { GROUP } from '@kopiur/shared/resources';
import type { PersistentVolumeClaim, Restore } from '../../kube/objects.ts';
import { conditionOf } from '../../pass/conditions.ts';
import { perRound, type Round } from '../../pass/round.ts';
import { wasPicked } from '../../volumes/binding.ts';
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
    (runsByClaim(round).get(`${namespace}/${name}`) ?? []).some(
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
  return restoresByTarget(round).get(`${metadata.namespace}/${metadata.name}`) ?? [];
}

const restoresByTarget = perRound(({ view }) => {
  const created = ({ metadata }: Restore): string => metadata.creationTimestamp ?? '';
  const restores = view.all('Restore').toSorted((a, b) => created(a).localeCompare(created(b)));
  return groupBy(restores, ({ metadata, spec }) => {
    const target = variantOf(spec.target);
    return target.type === 'pvc' || target.type === 'pvcRef' ? `${metadata.namespace}/${target.value.name}` : undefined;
  });
});

const runsByClaim = perRound(({ view }) =>
  groupBy(view.all('Snapshot'), (snapshot) => {
    const origin = originOf(snapshot);
    const ran = hasSucceeded(snapshot) && (origin === 'scheduled' || origin === 'manual');
    return ran ? snapshot.status?.resolved?.sources?.[0]?.pvc : undefined;
  }),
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
  return reason === 'AlreadyRestored' || reason === 'TargetExists';
}
