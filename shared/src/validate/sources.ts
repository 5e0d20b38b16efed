// Rules for what a policy backs up, and how it is staged.
import type { SnapshotPolicySpec, Source } from '../api/index.ts';
import { SOURCE_KINDS } from '../api/policy.ts';
import type { Finding } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { isSourcePath } from '../domain/identity.ts';
import { refuse, refuseIf } from './rule.ts';
import { streamSource } from './streams.ts';
import { accessModes, duration, nfsVolume } from './values.ts';

const SOURCES = Path.spec.key('sources');

export function sources(spec: SnapshotPolicySpec): Finding[] {
  if (!spec.sources?.length) {
    return refuse(
      'source',
      SOURCES,
      'is missing or empty, so nothing would be backed up. Add a pvc, pvcSelector, nfs or stream.',
    );
  }
  return [
    ...spec.sources.flatMap((each, index) => [
      ...source(each, SOURCES.index(index)),
      ...streamSource(spec, each, SOURCES.index(index)),
      ...liveMutation(spec, each, SOURCES.index(index)),
      ...sourcePath(each.sourcePathOverride, SOURCES.index(index).key('sourcePathOverride')),
    ]),
    ...refuseIf(
      spec.copyMethod === 'Clone' && spec.groupBy !== 'None' && spec.sources.some((each) => each.pvcSelector),
      'clone-group',
      Path.spec.key('groupBy'),
      'clones cannot be taken at one instant. Set groupBy: None, or use copyMethod: Snapshot.',
    ),
    ...refuseIf(
      spec.volumeSnapshotClassName !== undefined && spec.sources.some((each) => each.nfs),
      'snapshot-class-nfs',
      Path.spec.key('volumeSnapshotClassName'),
      'has no effect on an nfs source, which is always read live. Remove it, or give that source its own policy.',
    ),
  ];
}

function source(block: Source, at: Path): Finding[] {
  if (SOURCE_KINDS.filter((kind) => block[kind]).length !== 1) {
    return refuse('source', at, 'must set exactly one of pvc, pvcSelector, nfs and stream. Give each its own entry.');
  }
  const message = 'false only lets fsGroup apply, which NFS ignores. Remove it.';
  return [
    ...refuseIf(block.nfs && !block.readOnly, 'source', at.key('readOnly'), message),
    ...nfsVolume(block.nfs, at.key('nfs')),
  ];
}

function liveMutation({ copyMethod }: SnapshotPolicySpec, block: Source, at: Path): Finding[] {
  return refuseIf(
    copyMethod === 'Direct' && !block.stream && !block.readOnly && !block.acknowledgeLiveMutation,
    'live-mutation',
    at.key('readOnly'),
    'false with copyMethod: Direct lets the kubelet change the group of every live file. Remove it, or set acknowledgeLiveMutation: true.',
  );
}

export function sourcePath(path: string | undefined, at: Path): Finding[] {
  const message =
    'is empty or has a control character, so kopia cannot file it. Write a path such as /data, or remove it.';
  return refuseIf(path !== undefined && !isSourcePath(path), 'source-path', at, message);
}

export function staging({ staging, sources = [], copyMethod }: SnapshotPolicySpec): Finding[] {
  if (!staging) return [];
  const at = Path.spec.key('staging');
  const writable = sources.findIndex(({ readOnly }) => !readOnly);
  const shapesClaim = staging.storageClassName !== undefined || staging.accessModes?.length;
  return [
    ...duration('staging', staging.timeout, at.key('timeout')),
    ...accessModes(staging.accessModes, at.key('accessModes')),
    ...refuseIf(
      writable >= 0 && staging.accessModes?.includes('ReadOnlyMany'),
      'staging',
      SOURCES.index(writable).key('readOnly'),
      'cannot be false while staging.accessModes has ReadOnlyMany. Remove it, or stage as ReadWriteOnce.',
    ),
    ...refuseIf(
      shapesClaim && (copyMethod === 'Direct' || sources.some(({ nfs }) => nfs)),
      'staging',
      at,
      'describes a staged claim, but copyMethod: Direct and nfs sources have none. Remove storageClassName and accessModes.',
    ),
  ];
}
