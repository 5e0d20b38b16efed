// Warnings for a mover whose user is not that of the workload. They only guess: file modes cannot be seen from here.

import * as v from 'valibot';
import type { MoverSpec, Restore, SnapshotPolicy } from '../api/index.ts';
import { type Finding, quote } from '../base/finding.ts';
import { groupBy } from '../base/group.ts';
import { Path } from '../base/path.ts';
import { derivedFrom } from '../base/remember.ts';
import { labels } from '../kube/names.ts';
import type { KubeObject } from '../kube/reader.ts';
import { MOVER } from './movers.ts';
import { type Review, warn } from './rule.ts';

const DEFAULT_FS_GROUP = 65532;

const id = v.nullish(v.number());
const ids = v.object({
  runAsUser: id,
  runAsGroup: id,
  fsGroup: id,
  supplementalGroups: v.nullish(v.array(v.number())),
});
const containers = v.nullish(v.array(v.object({ securityContext: v.nullish(ids) })), []);
const PodSpec = v.object({
  securityContext: v.nullish(ids),
  containers,
  initContainers: containers,
  volumes: v.nullish(v.array(v.object({ persistentVolumeClaim: v.nullish(v.object({ claimName: v.string() })) })), []),
});
type Workload = v.InferOutput<typeof PodSpec>;

const workloadsByClaim = derivedFrom((pods: readonly KubeObject[]) => {
  const workloads = pods.flatMap(({ metadata, spec }) => {
    const parsed = v.safeParse(PodSpec, spec);
    return parsed.success && metadata.labels?.[labels.managedBy] !== 'kopiur' ? [parsed.output] : [];
  });
  return groupBy(workloads, ({ volumes }) => volumes.flatMap((each) => each.persistentVolumeClaim?.claimName ?? []));
});

async function workloadsOf(claim: string, { object, lookups }: Review<SnapshotPolicy | Restore>): Promise<Workload[]> {
  if (!lookups) return [];
  return workloadsByClaim(await lookups.findAll('Pod', object.metadata.namespace)).get(claim) ?? [];
}

function moverUid(mover: MoverSpec | undefined): number | undefined {
  return mover?.securityContext?.runAsUser ?? mover?.podSecurityContext?.runAsUser;
}

/** Those of the regular containers come first. */
function uidsOf(pod: Workload): (number | undefined)[] {
  return [...pod.containers, ...pod.initContainers].map(
    ({ securityContext }) => securityContext?.runAsUser ?? pod.securityContext?.runAsUser ?? undefined,
  );
}

function sharesGroup({ securityContext: own, podSecurityContext: pod }: MoverSpec, workloads: Workload[]): boolean {
  const ours = [
    own?.runAsGroup ?? pod?.runAsGroup,
    pod?.fsGroup ?? DEFAULT_FS_GROUP,
    ...(pod?.supplementalGroups ?? []),
  ];
  return workloads
    .flatMap((workload) => [workload, ...workload.containers, ...workload.initContainers])
    .flatMap(({ securityContext: theirs }) => [
      theirs?.runAsGroup,
      theirs?.fsGroup,
      ...(theirs?.supplementalGroups ?? []),
    ])
    .some((group) => typeof group === 'number' && ours.includes(group));
}

export async function warnMoverReadAccess(review: Review<SnapshotPolicy>): Promise<Finding[]> {
  const { mover, sources = [] } = review.object.spec;
  const uid = moverUid(mover);
  if (!mover || !uid || mover.inheritSecurityContextFrom) return [];
  const findings: Finding[] = [];
  for (const [index, { pvc, readOnly }] of sources.entries()) {
    if (!pvc || !readOnly) continue;
    const workloads = await workloadsOf(pvc.name, review);
    const uids = workloads.flatMap(uidsOf);
    const other = uids.find((each) => each !== uid);
    if (other === undefined || uids.includes(undefined) || sharesGroup(mover, workloads)) continue;
    const problem = `the mover (uid ${uid}) may be unable to read ${quote(pvc.name)}, which uid ${other} writes`;
    const message = `${problem}. Use that uid, or mover.inheritSecurityContextFrom.pvcConsumer.`;
    findings.push(...warn('warn-mover-read-access', Path.spec.key('sources').index(index), message));
  }
  return findings;
}

export async function warnRestoreOwnership(review: Review<Restore>): Promise<Finding[]> {
  const { mover, target } = review.object.spec;
  const claim = 'pvc' in target ? target.pvc.name : 'pvcRef' in target ? target.pvcRef.name : undefined;
  const uid = moverUid(mover);
  if (claim === undefined || !mover?.securityContext || uid === undefined) return [];
  const [workload] = await workloadsOf(claim, review);
  const other = workload?.containers.length ? uidsOf(workload)[0] : undefined;
  const fsGroup = mover.podSecurityContext?.fsGroup;
  const sameFsGroup = fsGroup !== undefined && fsGroup === workload?.securityContext?.fsGroup;
  if (other === undefined || other === uid || sameFsGroup) return [];
  const message = `restored files will belong to uid ${uid}, but ${quote(claim)} is used by uid ${other}. Set runAsUser: ${other}.`;
  return warn('warn-restore-ownership', MOVER, message);
}
