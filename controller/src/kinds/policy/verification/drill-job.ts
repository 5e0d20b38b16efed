// The user's own pod, on the volume that a deep verification has restored. It is a Job apart from the restore's, so it
// shares nothing with a mover but that volume.
import path from 'node:path/posix';
import type { Drill } from '@kopiur/shared/api';
import { DRILL_VOLUME } from '@kopiur/shared/api/policy';
import { parseDuration } from '@kopiur/shared/duration';
import { cap } from '@kopiur/shared/hash';
import { keptFolder } from '@kopiur/shared/mover/verify';
import { annotations, labels } from '@kopiur/shared/names';
import type { Job, PodSpec, SnapshotPolicy, Unsaved } from '../../../kube/objects.ts';
import { managedObject } from '../../../pass/plan.ts';

export const DRILL_OP = 'drill';

const DEFAULT_TIMEOUT_SECONDS = 600;

export interface DrillJob {
  name: string;
  claim: string;
  /** The sources on the claim, by their place in the order's `keep`. */
  restored: { index: number; sourcePath: string }[];
  /** Whether each source lies under its own path. */
  isNested: boolean;
  /** Whose the files are. */
  owner: { runAsUser?: number | undefined; runAsGroup?: number | undefined };
}

export function podOf({ podSpec }: Drill): PodSpec {
  // The rules have checked its lists, and the API server checks the rest when the Job is created.
  return podSpec as unknown as PodSpec;
}

export function buildDrillJob(policy: SnapshotPolicy, drill: Drill, wanted: DrillJob): Unsaved<Job> {
  const { name, claim, restored, isNested, owner } = wanted;
  const pod = podOf(drill);
  const seconds = Math.min(parseDuration(drill.timeout ?? '') || DEFAULT_TIMEOUT_SECONDS, 2 ** 31 - 1);
  const mounts = restored.map(({ index, sourcePath }) => ({
    name: DRILL_VOLUME,
    subPath: keptFolder(index),
    mountPath: isNested ? path.join(drill.mountPath, sourcePath) : drill.mountPath,
  }));
  const mounting = (container: PodSpec['containers'][number]): PodSpec['containers'][number] => ({
    ...container,
    volumeMounts: [...(container.volumeMounts ?? []), ...mounts],
  });
  const own = { [labels.op]: DRILL_OP, [labels.appComponent]: DRILL_OP, [labels.verify]: cap(policy.metadata.name) };
  const metadata = {
    name,
    namespace: policy.metadata.namespace,
    labels: own,
    // A pod is Pending while its init containers run, so it may take the whole time to start.
    annotations: { [annotations.startupDeadlineSeconds]: String(seconds) },
  };
  return {
    ...managedObject('Job', metadata, policy),
    status: undefined,
    spec: {
      // A second try would find what the first has repaired.
      backoffLimit: 0,
      template: {
        metadata: { labels: own },
        spec: {
          automountServiceAccountToken: false,
          enableServiceLinks: false,
          ...pod,
          securityContext: { ...owner, ...pod.securityContext },
          initContainers: pod.initContainers?.map(mounting),
          containers: pod.containers.map(mounting),
          volumes: [...(pod.volumes ?? []), { name: DRILL_VOLUME, persistentVolumeClaim: { claimName: claim } }],
          restartPolicy: 'Never',
          activeDeadlineSeconds: seconds,
        },
      },
    },
  };
}
