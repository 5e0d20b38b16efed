// After a failure that may have left half a volume. The app stays stopped for as long as the claim bears the mark of
// that, and any whole restore lifts the mark: ours of the safety backup, or one of the user's.

import type { KubeObject } from '@kopiur/shared/reader';
import { failed } from '../../../flows/undo/ending.ts';
import { survivingPod } from '../../../jobs/run/pods.ts';
import { hasFinished } from '../../../kube/jobs.ts';
import type { PersistentVolumeClaim, Restore } from '../../../kube/objects.ts';
import { UNFINISHED } from '../../../model/claims/unfilled.ts';
import { conditionOf } from '../../../pass/conditions.ts';
import { managedObject } from '../../../pass/plan.ts';
import { FAULT } from '../../../pass/planner.ts';
import { conclude, type Fill, isFinal, type RestoreDraft, type Standing } from '../fill.ts';
import { markedNote } from '../half.ts';
import { podsOnClaim } from './apps.ts';
import { othersInto } from './queue.ts';
import { nameFor, safetyOf } from './safety.ts';
import { jobRefOf } from './stages.ts';
import { isOverdue, stateOf, underWay } from './state.ts';

export const VOLUME_WHOLE = 'VolumeWhole';

/** What it waits for or, once the app may start, what became of the volume. `claim` is absent if it is gone. */
export async function putBack(fill: Fill, claim: PersistentVolumeClaim | undefined): Promise<Standing | string> {
  const { draft, claimName } = fill;
  const { round, object, namespace } = draft;
  const name = nameFor(object, 'put-back');
  const restore = round.view.find('Restore', name, namespace);
  const phase = restore?.status?.phase;
  const cause = stateOf(draft).verdict?.message;
  const putting = underWay('PuttingBack', `${cause} Restore ${name} is putting the safety backup back.`);
  if (await isAtWork(draft, object.metadata.name))
    return isOverdue(draft) ? strand(fill, 'The mover of the rollback has not stopped.') : putting;
  if (claim && othersInto(fill).some(({ status }) => status?.phase === 'Restoring')) return putting;

  if (claim?.metadata.annotations?.[UNFINISHED] === undefined) {
    if (claim && phase === 'Completed') return `Restore ${name} put claim ${claimName} back as it was.`;
    // It must not write under the app later.
    if (restore) draft.delete(restore);
    if (restore || (await isAtWork(draft, name))) return putting;
    return claim ? `Claim ${claimName} was mended or accepted by hand.` : `Claim ${claimName} was deleted.`;
  }
  if (!restore) {
    const [pod] = await podsOnClaim(draft, claimName);
    const obstacle = pod ? `Pod ${pod.metadata.name} has not stopped.` : draft.condition(FAULT)?.message;
    const standing = obstacle && isOverdue(draft) ? strand(fill, obstacle) : putting;
    if (!pod) draft.create(await buildPutBack(fill, name));
    return standing;
  }
  // It has yet to lift the mark.
  if (phase === 'Completed' && restore.status?.pass?.[markedNote.key]) return putting;
  const isStuck = conditionOf(restore, 'Stalled')?.status === 'True' || isOverdue(draft);
  return isStuck ? strand(fill, explain(restore)) : putting;
}

async function isAtWork(draft: RestoreDraft, restoreName: string): Promise<boolean> {
  const { round, namespace } = draft;
  const ref = jobRefOf(draft, restoreName);
  const job = round.view.job(ref.name, namespace);
  return job ? !hasFinished(job) : (await survivingPod(round, ref, namespace)) !== undefined;
}

function explain(restore: Restore): string {
  const { name } = restore.metadata;
  const why = `Restore ${name} says: ${conditionOf(restore, 'Ready')?.message ?? 'nothing yet.'}`;
  return isFinal(restore.status?.phase)
    ? `${why} To try again, delete that Restore.`
    : `${why} It goes on once that is mended.`;
}

/** It concludes at once, as the next write may be what keeps failing. */
function strand({ draft, claimName }: Fill, why: string): Standing {
  const message =
    `Claim ${claimName} is half written and the safety backup could not be put back, so the app stays stopped. ${why} ` +
    'Or restore any backup into the claim with --enable-file-deletion. The app is then started. To start it on the volume as it is, run: ' +
    `kubectl annotate pvc ${claimName} -n ${draft.namespace} ${UNFINISHED}-`;
  draft.setCondition(VOLUME_WHOLE, false, 'VolumeHalfWritten', message);
  const standing = failed('VolumeHalfWritten', message);
  conclude(draft, standing);
  return standing;
}

/** It has no owner: deleting the rollback in the foreground would delete it too. It gets none of the rollback's limits. */
async function buildPutBack({ draft, claimName }: Fill, name: string): Promise<KubeObject> {
  const { object, namespace } = draft;
  const { mover, credentialProjection } = object.spec;
  const { user, saved } = stateOf(draft);
  const safety = await safetyOf(draft);
  const byId = saved && (!safety || safety.metadata.deletionTimestamp) ? saved : undefined;
  const snapshotID = draft.status.rollback?.safetySnapshotID;
  const isRecorded = safety?.status?.recorded?.uid !== undefined;
  const securityContext = user && !isRecorded ? { runAsUser: user.uid, runAsGroup: user.gid } : undefined;
  return {
    ...managedObject('Restore', { name, namespace }),
    spec: {
      source: byId
        ? { identity: { ...byId.identity, snapshotID } }
        : { snapshotRef: { name: nameFor(object, 'safety') } },
      repository: byId?.repository,
      target: { pvcRef: { name: claimName } },
      options: { enableFileDeletion: true },
      mover: { securityContext, ...mover, inheritSecurityContextFrom: undefined },
      credentialProjection: credentialProjection ?? (byId?.projected ? { enabled: true } : undefined),
    },
  };
}
