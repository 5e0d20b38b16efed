// Whether a direct Restore may write into its claim. Only a mover can see whether a volume holds data, so where that
// decides, a Job looks first.

import type { Reason } from '@kopiur/shared/api/reason';
import { h8 } from '@kopiur/shared/hash';
import { type Look, TARGET_EMPTY, TARGET_HOLDS_DATA, TARGET_OWNED_BY } from '@kopiur/shared/mover/restore';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import { mountsClaim, workloads } from '../../jobs/gate/workloads.ts';
import { MOVER_UID } from '../../jobs/pod/security.ts';
import type { EndedJob } from '../../jobs/run/follow.ts';
import { isBlock, type PersistentVolumeClaim, type Restore } from '../../kube/objects.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { note } from '../../pass/draft.ts';
import { bindingOf } from '../../volumes/binding.ts';
import { type Fill, withdrawJob } from './fill.ts';

/** On a Restore, by its user: `true`, or its UID. Only the UID counts for one that has run before. */
export const ALLOW_OVERWRITE = `${GROUP}/allow-overwrite`;
/** On a Restore: the UID under which it started a Job. An exported copy keeps it, and gets another UID. */
const STARTED_AS = `${GROUP}/started-as`;
/** On a claim: the UID of the Restore that created it, until some Restore has filled it. */
export const CREATED_FOR = `${GROUP}/created-for`;
/** On a claim: a hash of each request that was completed into it, so that it is known even if it comes from git. */
const RESTORED = `${GROUP}/restored`;
const REMEMBERED_REQUESTS = 32;

/** An app may start at any time, so "empty" is soon out of date. */
const EMPTY_FOR_MS = 10 * 60_000;

const Owner = v.object({ uid: v.number(), gid: v.number() });
export const lastLook = note('target', v.object({ empty: v.boolean(), at: v.number(), owner: v.optional(Owner) }));

export interface Target {
  /** Known to hold nothing. */
  blank: boolean;
  look?: Look | undefined;
  /** Of the top folder, if a mover found that closed. */
  owner?: v.InferOutput<typeof Owner> | undefined;
  /** An app may change the files while they are restored. */
  inUse?: boolean | undefined;
}

export const BLANK: Target = { blank: true };

/** Holds a request that was completed into this very claim before. */
export function requireNewRequest(fill: Fill, claim: PersistentVolumeClaim | undefined): Outcome | undefined {
  const { object: restore } = fill.draft;
  if (!claim || !requestsOf(claim).includes(requestOf(restore, claim)) || isAllowed(restore, true)) return undefined;
  return alreadyRestored(fill);
}

/** Holds an exported copy of a Restore that has run, without a look at the claim. */
export function requireFirstLife(fill: Fill): Outcome | undefined {
  const { object: restore } = fill.draft;
  return hasRunBefore(restore) && !isAllowed(restore, true) ? alreadyRestored(fill) : undefined;
}

/** With `mayStopApp` a pod that uses the claim is no objection yet, and the claim must be inspected again. */
export async function inspectTarget(
  fill: Fill,
  claim: PersistentVolumeClaim | undefined,
  mayStopApp = false,
): Promise<Target | Outcome> {
  if (!claim) return BLANK;
  const { draft, claimName } = fill;
  const { round, object: restore } = draft;
  // A pod that waits for the restore in an init container is not `Running` yet.
  const user = (await workloads(round.view, draft.namespace)).find(
    (pod) => !mayStopApp && pod.status?.phase === 'Running' && mountsClaim(pod, claimName),
  )?.metadata.name;
  const inUse = user !== undefined;
  if (inUse) {
    const message = `Pod ${user} has claim ${claimName} mounted. It may hold the old files open, so restart it after the restore.`;
    draft.setCondition('TargetIdle', false, 'TargetInUse', message, 'Warning');
  } else draft.removeCondition('TargetIdle');

  const creator = (await hasForeignVolume(fill, claim)) ? undefined : claim.metadata.annotations?.[CREATED_FOR];
  const seen = draft.recall(lastLook);
  if (creator === restore.metadata.uid && !inUse) return BLANK;
  if (seen?.empty && round.now - seen.at < EMPTY_FOR_MS) return { ...BLANK, inUse };
  const objection = objectionTo(fill, claim, user, creator !== undefined);
  if (!objection) return { blank: false, look: seen?.owner ? undefined : 'first', owner: seen?.owner, inUse };
  return seen?.empty === false ? objection : { blank: false, look: 'only' };
}

async function hasForeignVolume({ draft: { round } }: Fill, claim: PersistentVolumeClaim): Promise<boolean> {
  if (!claim.metadata.annotations?.[CREATED_FOR] || round.settings.scope === 'namespaced') return false;
  return (await bindingOf(round, claim)).state === 'foreign';
}

/** Why the claim must not be written to, should it hold data. */
function objectionTo(
  fill: Fill,
  claim: PersistentVolumeClaim,
  user: string | undefined,
  neverFilled: boolean,
): Outcome | undefined {
  const { draft, claimName } = fill;
  const { object: restore } = draft;
  const again = hasRunBefore(restore);
  if (isAllowed(restore, again)) return undefined;
  if (again) return alreadyRestored(fill);
  if ('pvc' in restore.spec.target && !neverFilled) {
    const problem = `spec.target.pvc is to create claim ${claimName}, but that exists and holds data. Name another claim.`;
    return refusal(fill, 'TargetExists', problem);
  }
  if (user !== undefined && !restore.spec.selection) {
    const problem = `Pod ${user} has claim ${claimName} mounted, and would see its files change under it. Stop the app, and the restore goes on.`;
    return refusal(fill, 'TargetInUse', problem);
  }
  // Files are restored beside what is there. On a device nothing of that is left.
  if (isBlock(claim) && !neverFilled && !restore.spec.rollback && !restore.spec.options?.enableFileDeletion)
    return refusal(
      fill,
      'TargetExists',
      `Claim ${claimName} is a block device that holds data, all of which would be lost.`,
    );
  if ('pvc' in restore.spec.target)
    draft.event('Warning', 'TargetExists', `Claim ${claimName} was left by an earlier Restore, and is written over.`);
  return undefined;
}

function alreadyRestored(fill: Fill): Outcome {
  const target =
    'streamExec' in fill.draft.object.spec.target ? 'what its command writes to' : `claim ${fill.claimName}`;
  const problem = `This Restore has run before and was applied again, and ${target} may hold newer data. If it came back by accident, delete it.`;
  return refusal(fill, 'AlreadyRestored', problem);
}

function refusal({ draft: { object, namespace } }: Fill, reason: Reason, problem: string): Outcome {
  const { name, uid } = object.metadata;
  const command = `kubectl annotate restore.${GROUP} ${name} -n ${namespace} --overwrite ${ALLOW_OVERWRITE}=${uid}`;
  const advice =
    'streamExec' in object.spec.target
      ? 'The command did not run. To load the file all the same'
      : 'Nothing was written. To overwrite the claim as it is';
  return stalled(reason, `${problem} ${advice}, run: ${command}`);
}

function isAllowed({ metadata }: Restore, again: boolean): boolean {
  const given = metadata.annotations?.[ALLOW_OVERWRITE];
  return given !== undefined && (given === metadata.uid || (given === 'true' && !again));
}

const Exported = v.pipe(v.string(), v.parseJson(), v.object({ metadata: v.object({ uid: v.string() }) }));

/** Earlier releases left no mark, so the traces of Velero and of `kubectl apply` count too. */
function hasRunBefore({ metadata: { uid, annotations = {}, labels = {} } }: Restore): boolean {
  const applied = v.safeParse(Exported, annotations['kubectl.kubernetes.io/last-applied-configuration']);
  const lives = [annotations[STARTED_AS], applied.success ? applied.output.metadata.uid : undefined];
  return 'velero.io/restore-name' in labels || lives.some((life) => life !== undefined && life !== uid);
}

/** A look starts nothing, and must not wipe out the mark of an earlier life. */
export function markStarted({ draft }: Fill, { look }: Target): void {
  const { uid, annotations } = draft.object.metadata;
  if (look !== 'only' && annotations?.[STARTED_AS] === undefined)
    draft.patch(draft.object, { metadata: { annotations: { [STARTED_AS]: uid } } });
}

export async function markRestored({ draft, claimName }: Fill): Promise<void> {
  const claim = await draft.round.view.get('PersistentVolumeClaim', claimName, draft.namespace);
  if (!claim) return;
  const requests = [...new Set([requestOf(draft.object, claim), ...requestsOf(claim)])].slice(0, REMEMBERED_REQUESTS);
  draft.patch(claim, { metadata: { annotations: { [RESTORED]: requests.join(','), [CREATED_FOR]: null } } });
}

function requestOf({ metadata, spec }: Restore, claim: PersistentVolumeClaim): string {
  return h8(JSON.stringify([claim.metadata.uid, metadata.name, spec.source, spec.selection]));
}

function requestsOf({ metadata }: PersistentVolumeClaim): string[] {
  return metadata.annotations?.[RESTORED]?.split(',') ?? [];
}

/** A Job that only looked has written nothing. It goes, so that the next round can act on what it saw. */
export function recordLook({ draft, claimName }: Fill, { job, failure }: EndedJob<'restore'>): Outcome | undefined {
  const [, uid, gid] = new RegExp(`^${TARGET_OWNED_BY}(\\d{1,10}):(\\d{1,10})$`).exec(failure?.op ?? '') ?? [];
  const empty = failure?.op === TARGET_EMPTY;
  if (!empty && failure?.op !== TARGET_HOLDS_DATA && !uid) return undefined;
  const owner = uid ? { uid: toId(uid), gid: toId(gid) } : undefined;
  const hold = waiting('TargetInspected', `Claim ${claimName} ${empty ? 'is empty' : 'holds data'}.`);
  if (!job.metadata.deletionTimestamp) draft.remember(lastLook, { empty, at: draft.round.now, owner });
  draft.lingerFor(job.metadata.deletionTimestamp);
  return withdrawJob(draft, job, hold);
}

/** NFS shows an unknown owner as a number that no pod can have. */
function toId(text: string | undefined): number {
  return Number(text) < 2 ** 31 ? Number(text) : MOVER_UID;
}
