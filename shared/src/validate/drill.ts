// Rules for the pod of a drill. The API server checks the rest of it, but only once a backup has been restored for it.
import type { SnapshotPolicySpec } from '../api/index.ts';
import { DRILL_VOLUME } from '../api/policy.ts';
import type { Finding } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { isRecord } from '../base/record.ts';
import { refuse, refuseIf } from './rule.ts';
import { duration } from './values.ts';

const DRILL = Path.spec.key('verification', 'deep', 'drill');
const POD = DRILL.key('podSpec');

type Entry = Record<string, unknown>;

export function drill({ verification, sources = [] }: SnapshotPolicySpec): Finding[] {
  const block = verification?.deep?.drill;
  if (!block) return [];
  const { podSpec, mountPath, timeout } = block;
  const live = sources.flatMap(({ pvc }) => pvc?.name ?? []);
  const container = (each: Entry, at: Path): Finding[] => [
    ...['name', 'image'].flatMap((key) => refuseIf(!each[key], 'drill', at.key(key), 'is missing. Add it.')),
    ...entries(each.volumeMounts, at.key('volumeMounts'), (mount, where) =>
      refuseIf(
        mount.mountPath === mountPath,
        'drill',
        where,
        'is where the restored volume is mounted. Remove it, or change drill.mountPath.',
      ),
    ),
  ];
  return [
    ...duration('drill', timeout, DRILL.key('timeout'), { min: { seconds: 1, text: '1s' } }),
    ...refuseIf(!/^\/[^/]/.test(mountPath), 'drill', DRILL.key('mountPath'), 'is no folder. Write it like /data.'),
    ...refuseIf(
      !podSpec.containers || (Array.isArray(podSpec.containers) && podSpec.containers.length === 0),
      'drill',
      POD.key('containers'),
      "is missing or empty, so nothing would be tried. podSpec is a pod's spec: list its containers.",
    ),
    ...entries(podSpec.containers, POD.key('containers'), container),
    ...entries(podSpec.initContainers, POD.key('initContainers'), container),
    ...entries(podSpec.volumes, POD.key('volumes'), (each, at) => volume(each, at, live)),
    ...refuseIf(
      (podSpec.restartPolicy ?? 'Never') !== 'Never',
      'drill',
      POD.key('restartPolicy'),
      'must be Never, because a second try would find what the first has repaired. Remove it.',
    ),
    ...refuseIf(
      podSpec.activeDeadlineSeconds !== undefined,
      'drill',
      POD.key('activeDeadlineSeconds'),
      'is set from drill.timeout. Use that.',
    ),
  ];
}

function volume({ name, persistentVolumeClaim: claim }: Entry, at: Path, live: readonly unknown[]): Finding[] {
  return [
    ...refuseIf(name === DRILL_VOLUME, 'drill', at.key('name'), 'is that of the restored volume. Rename it.'),
    ...refuseIf(
      isRecord(claim) && live.includes(claim.claimName),
      'drill',
      at,
      'is the live volume, which would prove nothing and could be harmed. Remove it: the restored one is at drill.mountPath.',
    ),
  ];
}

function entries(list: unknown, at: Path, check: (entry: Entry, at: Path) => Finding[]): Finding[] {
  if (list === undefined) return [];
  if (!Array.isArray(list) || !list.every(isRecord))
    return refuse('drill', at, 'must be a list of objects. Correct it.');
  return list.flatMap((entry, index) => check(entry, at.index(index)));
}
