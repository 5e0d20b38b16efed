// Who the restored files will belong to. A mover that is not root writes them all as itself.

import type { MoverSpec, Recorded } from '@kopiur/shared/api';
import type { Reason } from '@kopiur/shared/api/reason';
import { annotations } from '@kopiur/shared/names';
import { prepareMover, requirePermitted } from '../../jobs/gate/mover.ts';
import { mountsClaim, workloads } from '../../jobs/gate/workloads.ts';
import { type Mover, mergeMover } from '../../jobs/pod/mover.ts';
import { idOf, joinGroups, MOVER_UID, type Security, type SecurityLayer } from '../../jobs/pod/security.ts';
import type { AnyRepository, Pod } from '../../kube/objects.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import { isOutcome } from '../../pass/steps.ts';
import { type Fill, memoOf } from './fill.ts';
import type { Target } from './target.ts';

const INHERITED = 'SecurityContextInherited';

export function awaitRecordedIdentity(because: string): Outcome {
  const message = `${because} So there is no recorded identity to inherit. Set mover.securityContext.runAsUser, and remove inheritSecurityContextFrom.`;
  return waiting('MissingRecordedIdentity', message, { blocks: INHERITED, event: 'Warning' });
}

export function inheritsRecorded({ draft }: Fill): boolean {
  return 'snapshot' in (draft.object.spec.mover?.inheritSecurityContextFrom ?? {});
}

/** Whether the backup's record decides who the mover is. It does unless the Restore names a user. */
export function usesRecorded(fill: Fill): boolean {
  const recipe = fill.draft.object.spec.mover ?? {};
  return inheritsRecorded(fill) || (!recipe.inheritSecurityContextFrom && idOf(recipe, 'runAsUser') === undefined);
}

/** Holds a Restore that is to inherit from a backup with no record, and has no uid of its own to fall back on. */
export function requireRecorded(fill: Fill, recorded: Recorded | undefined, source: string): Outcome | undefined {
  if (!inheritsRecorded(fill) || recorded || idOf(fill.draft.object.spec.mover ?? {}, 'runAsUser') !== undefined)
    return undefined;
  return awaitRecordedIdentity(`The backup of ${source} did not record who it ran as.`);
}

export async function restoreMover(
  fill: Fill,
  repository: AnyRepository,
  { blank, owner }: Target,
): Promise<Mover | Outcome> {
  const { draft, record } = fill;
  const recipe = draft.object.spec.mover ?? {};
  const recorded = memoOf(fill)?.recorded;
  const source = record.resolved?.snapshotRef
    ? `Snapshot ${record.resolved.snapshotRef.name}`
    : `kopia snapshot ${record.resolved?.kopiaSnapshotID}`;
  const hold = requireRecorded(fill, recorded, source);
  if (hold) return hold;
  const assumed =
    usesRecorded(fill) && !inheritsRecorded(fill)
      ? ((await assumeRecorded(fill, repository, source)) ??
        (blank ? undefined : await assumeApp(fill, repository, owner)))
      : undefined;
  // Anyone who can write to the repository can forge the record, so it passes the privileged gate like any other.
  const mover = await prepareMover(draft, {
    repository,
    namespace: draft.namespace,
    recipes: [assumed?.recipe, recipe],
    recorded: recorded && { from: source, layer: toLayer(recorded) },
    assumed: assumed?.layer,
    access: 'write',
  });
  if (isOutcome(mover)) return mover;
  if (inheritsRecorded(fill)) reportRecorded(fill, recorded, source, mover);
  await reportCompatibility(fill, mover);
  const security = joinGroups(mover.security, [assumed?.group, owner?.gid]);
  const appsOwn = usesRecorded(fill) ? undefined : mover.inherited?.podSecurityContext;
  const keepsFsGroup = blank || (recipe.podSecurityContext?.fsGroup ?? appsOwn?.fsGroup) !== undefined;
  return { ...mover, security: keepsFsGroup ? security : withoutFsGroup(security, repository) };
}

/** The kubelet would give every file of the volume to that group. A repository on a claim still needs the membership. */
function withoutFsGroup(security: Security, repository: AnyRepository): Security {
  const { fsGroup, fsGroupChangePolicy: _, ...pod } = security.pod;
  return joinGroups({ ...security, pod }, [fsGroup, mergeMover({ repository }).security.pod.fsGroup]);
}

/** Who a Restore runs as when it names nobody. */
interface Assumed {
  layer: SecurityLayer;
  recipe?: MoverSpec | undefined;
  /** The mover can give a file only to a group that it is in. */
  group?: number | undefined;
}

async function assumeRecorded(fill: Fill, repository: AnyRepository, source: string): Promise<Assumed | undefined> {
  const { draft } = fill;
  const recorded = memoOf(fill)?.recorded;
  if (recorded?.uid === undefined) return undefined;
  const { uid, gid } = recorded;
  const applied = (): void =>
    draft.setCondition(INHERITED, true, 'RecordedApplied', `The mover runs as uid ${uid}, as recorded by ${source}.`);
  if (uid !== 0) {
    applied();
    // Most images have a group with their user's number.
    const group = gid ?? uid;
    // A new volume's top folder stays root's, so its group is the app's only way in. But a repository on a claim
    // would change hands too.
    const keepsGroup = (recorded.fsGroup ?? MOVER_UID) !== MOVER_UID || isOnClaim(repository);
    return { layer: toLayer(keepsGroup ? recorded : { ...recorded, fsGroup: group }), group };
  }
  // Root without its capabilities can neither set an owner nor write another's file.
  const root = { layer: toLayer(recorded), recipe: { privilegedMode: true } };
  const obstacle = await obstacleToRoot(fill, mergeMover({ repository, recipes: [root.recipe] }, root.layer));
  if (!obstacle) {
    applied();
    return root;
  }
  const message = `${source} was made as root, which the restore may not be, so the files do not get their owners back. ${obstacle}`;
  draft.setCondition(INHERITED, false, 'RecordedNotPermitted', message, 'Warning');
  return undefined;
}

function isOnClaim({ spec: { backend } }: AnyRepository): boolean {
  return 'filesystem' in backend && 'pvc' in (backend.filesystem.volume ?? {});
}

async function obstacleToRoot({ draft }: Fill, root: Mover): Promise<string | undefined> {
  const { round, namespace, object } = draft;
  const { securityContext, podSecurityContext } = object.spec.mover ?? {};
  if (securityContext?.runAsNonRoot ?? podSecurityContext?.runAsNonRoot) return 'Its mover sets runAsNonRoot.';
  if (await requirePermitted(draft, root, namespace))
    return `To allow it, run: kubectl annotate namespace ${namespace} ${annotations.privilegedMovers}=true`;
  const found = round.settings.scope === 'namespaced' ? undefined : await round.view.get('Namespace', namespace);
  const restricted = found?.metadata.labels?.['pod-security.kubernetes.io/enforce'] === 'restricted';
  return restricted ? `Namespace ${namespace} enforces the restricted Pod Security Standard.` : undefined;
}

/** A default mover can back up an app's files if all may read them, but only the app may write them. */
async function assumeApp(
  { draft, claimName }: Fill,
  repository: AnyRepository,
  owner: Target['owner'],
): Promise<Assumed | undefined> {
  if (idOf(repository.spec.moverDefaults ?? {}, 'runAsUser') !== undefined) return undefined;
  const pod = (await workloads(draft.round.view, draft.namespace)).find((each) => mountsClaim(each, claimName));
  const podSecurityContext = pod?.spec?.securityContext;
  const { uid, gid } = owner?.uid ? owner : userOf(pod, claimName);
  if (!uid) return undefined;
  const model = owner?.uid ? `the owner of claim ${claimName}` : `pod ${pod?.metadata.name}`;
  if (draft.condition(INHERITED)?.reason !== 'RecordedNotPermitted')
    draft.setCondition(INHERITED, true, 'InheritApplied', `The mover runs as uid ${uid}, like ${model}.`);
  return { layer: toLayer({ uid, gid, fsGroup: podSecurityContext?.fsGroup }), group: gid ?? uid };
}

/** Who the container that mounts the claim runs as, if its spec says. */
export function userOf(pod: Pod | undefined, claimName: string): Pick<Recorded, 'uid' | 'gid'> {
  const volumes = pod?.spec?.volumes?.filter((volume) => volume.persistentVolumeClaim?.claimName === claimName);
  const container = pod?.spec?.containers.find(({ volumeMounts = [] }) =>
    volumeMounts.some(({ name }) => volumes?.some((volume) => volume.name === name)),
  );
  const contexts = { securityContext: container?.securityContext, podSecurityContext: pod?.spec?.securityContext };
  return { uid: idOf(contexts, 'runAsUser'), gid: idOf(contexts, 'runAsGroup') };
}

function toLayer({ uid, gid, fsGroup }: Pick<Recorded, 'uid' | 'gid' | 'fsGroup'>): SecurityLayer {
  return { source: 'inherited', securityContext: { runAsUser: uid, runAsGroup: gid }, podSecurityContext: { fsGroup } };
}

function reportRecorded({ draft }: Fill, recorded: Recorded | undefined, source: string, { security }: Mover): void {
  const uid = security.container.runAsUser ?? MOVER_UID;
  const warn = (reason: Reason, message: string): void =>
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
