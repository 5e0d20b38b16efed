// Who the restored files will belong to. A mover that is not root writes them all as itself.
import type { AnyRepository, Recorded } from '@kopiur/shared/api';
import type { Inheritance } from '../jobs/inherit.ts';
import { type Mover, prepareMover } from '../jobs/mover.ts';
import { idOf, MOVER_UID } from '../jobs/security.ts';
import { mountsClaim, workloads } from '../jobs/workloads.ts';
import { type Outcome, waiting } from '../pass/conditions.ts';
import { isOutcome } from '../pass/steps.ts';
import { type Fill, memoOf } from './fill.ts';

const INHERITED = 'SecurityContextInherited';

export function awaitRecordedIdentity(because: string): Outcome {
  const message = `${because} So there is no recorded identity to inherit. Set mover.securityContext.runAsUser, and remove inheritSecurityContextFrom.`;
  return waiting('MissingRecordedIdentity', message, { blocks: INHERITED, event: 'Warning' });
}

export function inheritsRecorded({ draft }: Fill): boolean {
  return 'snapshot' in (draft.object.spec.mover?.inheritSecurityContextFrom ?? {});
}

/** Holds a Restore that is to inherit from a backup with no record, and has no uid of its own to fall back on. */
export function requireRecorded(fill: Fill, recorded: Recorded | undefined, source: string): Outcome | undefined {
  if (!inheritsRecorded(fill) || recorded || idOf(fill.draft.object.spec.mover ?? {}, 'runAsUser') !== undefined)
    return undefined;
  return awaitRecordedIdentity(`The backup of ${source} did not record who it ran as.`);
}

export async function restoreMover(fill: Fill, repository: AnyRepository): Promise<Mover | Outcome> {
  const { draft, record } = fill;
  const recipe = draft.object.spec.mover ?? {};
  const recorded = memoOf(fill)?.recorded;
  const source = record.resolved?.snapshotRef
    ? `Snapshot ${record.resolved.snapshotRef.name}`
    : `kopia snapshot ${record.resolved?.kopiaSnapshotID}`;
  const hold = requireRecorded(fill, recorded, source);
  if (hold) return hold;
  // Anyone who can write to the repository can forge the record, so it passes the privileged gate like any other.
  const request = {
    repository,
    namespace: draft.namespace,
    recipes: [recipe],
    recorded: recorded && toInheritance(recorded, source),
  };
  const mover = await prepareMover(draft, { ...request, access: 'write' });
  if (isOutcome(mover)) return mover;
  if (inheritsRecorded(fill)) reportRecorded(fill, recorded, source, mover);
  await reportCompatibility(fill, mover);
  return mover;
}

function toInheritance({ uid, gid, fsGroup }: Recorded, from: string): Inheritance {
  return {
    from,
    layer: {
      source: 'inherited',
      securityContext: { runAsUser: uid, runAsGroup: gid },
      podSecurityContext: { fsGroup },
    },
  };
}

function reportRecorded({ draft }: Fill, recorded: Recorded | undefined, source: string, { security }: Mover): void {
  const uid = security.container.runAsUser ?? MOVER_UID;
  const warn = (reason: string, message: string): void =>
    draft.setCondition(INHERITED, false, reason, message, 'Warning');
  if (!recorded) {
    warn('InheritFallback', `${source} has no recorded identity, so the mover runs as its own uid ${uid}.`);
  } else if (
    recorded.uid === undefined &&
    recorded.gid === undefined &&
    (recorded.fsGroup ?? MOVER_UID) === MOVER_UID
  ) {
    warn('RecordedPinnedNoUid', `${source} was made by a default mover, so the files will belong to uid ${uid}.`);
  } else if (recorded.uid !== undefined && recorded.uid !== uid) {
    warn(
      'InheritOverridden',
      `The mover's own runAsUser ${uid} replaces uid ${recorded.uid} of ${source}. Remove it to inherit.`,
    );
  } else {
    const message = `The mover runs as uid ${uid}${uid === 0 ? ' (root)' : ''}, as recorded by ${source} (${recorded.src}).`;
    draft.setCondition(INHERITED, true, 'RecordedApplied', message);
  }
}

/** Said only when it is plain to see. That nothing matches proves nothing, so it is never `False`. */
async function reportCompatibility({ draft, claimName }: Fill, { security }: Mover): Promise<void> {
  const uid = security.container.runAsUser ?? MOVER_UID;
  const reader = (await workloads(draft.round.view, draft.namespace)).find((pod) => {
    const podSecurityContext = pod.spec?.securityContext;
    const sameUser = pod.spec?.containers.some(
      ({ securityContext }) => idOf({ securityContext, podSecurityContext }, 'runAsUser') === uid,
    );
    return mountsClaim(pod, claimName) && (sameUser || podSecurityContext?.fsGroup === security.pod.fsGroup);
  });
  if (!reader) return;
  const message = `Pod ${reader.metadata.name} shares the mover's uid or fsGroup.`;
  draft.setCondition('RestoreSecurityContextCompatible', true, 'SecurityContextCompatible', message);
}
