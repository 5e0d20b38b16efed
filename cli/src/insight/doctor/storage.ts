// The check of work that waits for a CSI driver or a claim. Such a wait is short when all is well.
import { abandonedNote, conditionOf, type KopiurObject, recall } from '@kopiur/controller/kube';
import type { Reason } from '@kopiur/shared/api/reason';
import { nameOf } from '../../cluster/read.ts';
import { explain } from '../../cluster/work.ts';
import { type Patient, type Symptom, warn } from './check.ts';

const USUAL_WAIT_MS = 2 * 60_000;

const WAITS: Reason[] = [
  'SourcePvcNotBound',
  'WaitingForVolumeSnapshot',
  'WaitingForVolumeGroupSnapshot',
  'WaitingForStagedPvcBind',
  'WaitingForStagedVolume',
  'WaitingForOldStage',
  'CacheResetPending',
];

export async function noStorageWaits({ inventory, now }: Patient): Promise<Symptom[]> {
  return (await inventory()).objects.flatMap((object) => [...longWaits(object, now), ...awaitedVolumes(object)]);
}

function longWaits(object: KopiurObject, now: number): Symptom[] {
  return ['Reconciling', 'CacheResetPending'].flatMap((type) => {
    const { status, reason, lastTransitionTime: since = '' } = conditionOf(object, type) ?? {};
    if (status !== 'True' || !reason || !WAITS.includes(reason) || now - Date.parse(since) < USUAL_WAIT_MS) return [];
    const events = `kubectl events -n ${object.metadata.namespace}`;
    return warn(`${nameOf(object)} has waited since ${since}: ${explain(object, type)}`, `See why with: ${events}`);
  });
}

function awaitedVolumes(object: KopiurObject): Symptom[] {
  return (recall(object, abandonedNote) ?? []).map(({ namespace, name, since }) => ({
    level: 'note',
    why: `The staged claim ${namespace}/${name} was deleted at ${since}, before its Retain class had made its volume.`,
    fix: 'Nothing. If that volume appears within a day, it is deleted.',
  }));
}
