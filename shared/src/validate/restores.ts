// The rules of Restore.

import { variantOf } from '../api/build.ts';
import type { Restore, RestoreSpec } from '../api/index.ts';
import { type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { byteLength, hasAsciiControl, isBlank, isPlainPath } from '../base/text.ts';
import { parseDuration } from '../grammar/duration.ts';
import { cacheCapacity } from './cache.ts';
import { restoreHooks } from './hooks.ts';
import { failurePolicy, mover } from './movers.ts';
import { warnRestoreOwnership } from './ownership.ts';
import { repositoryOfPolicy } from './policy-member.ts';
import { rollback } from './rollbacks.ts';
import { type KindRules, type Review, refuse, refuseIf } from './rule.ts';
import { sourcePath } from './sources.ts';
import { streamTarget, warnOfStreamTarget } from './streams.ts';
import { tenancy } from './tenancy.ts';
import { accessModes, duration, parallelism, REPOSITORY, repositoryRef, timestamp } from './values.ts';

const MAX_PATHS = 64;
const MAX_SELECTION_BYTES = 16_384;

export const restoreRules: KindRules<Restore> = {
  shared: ({ spec }) => [
    ...repositoryRef(spec.repository, REPOSITORY),
    ...restoreSource(spec),
    ...restoreTarget(spec),
    ...restoreSelection(spec.selection?.paths),
    ...restoreWaitTimeout(spec),
    ...rollback(spec),
    ...restoreHooks(spec),
    ...mover(spec.mover, 'populator' in spec.target ? 'a populator' : 'a restore'),
    ...failurePolicy(spec.failurePolicy),
    ...parallelism(spec.options, Path.spec.key('options')),
  ],
  admission: ({ object }) => [...cacheCapacity(object.spec.mover), ...warnOfStreamTarget(object.spec)],
  later: [
    (review) => tenancy(review, review.object.spec.repository, REPOSITORY),
    restorePolicyRepository,
    warnRestoreOwnership,
  ],
};

function restoreSource({ source, repository }: RestoreSpec): Finding[] {
  const { type, value } = variantOf(source);
  const [rule, at] = ['restore-source-selector', Path.spec.key('source', type)] as const;
  switch (type) {
    case 'snapshotRef':
      return [];
    case 'fromPolicy':
      return [...timestamp(rule, value.asOf, at.key('asOf')), ...sourcePath(value.sourcePath, at.key('sourcePath'))];
    case 'identity':
      return [
        ...refuseIf(
          !repository,
          'restore-identity-repository',
          REPOSITORY,
          'is required with source.identity, which does not say where to look. Name the repository.',
        ),
        ...timestamp(rule, value.asOf, at.key('asOf')),
        ...refuseIf(
          value.snapshotID !== undefined && (value.asOf !== undefined || value.offset),
          rule,
          at,
          'snapshotID names one snapshot, which leaves asOf and offset nothing to choose. Remove them, or remove it.',
        ),
      ];
  }
}

function restoreTarget(spec: RestoreSpec): Finding[] {
  const { type, value } = variantOf(spec.target);
  const [rule, at] = ['restore-target-pvc', Path.spec.key('target', type)] as const;
  switch (type) {
    case 'pvc':
      return [
        ...refuseIf(isBlank(value.name), rule, at.key('name'), 'is blank. Name the claim to create.'),
        ...refuseIf(
          isBlank(value.capacity),
          rule,
          at.key('capacity'),
          'is required to create the claim. Write a size such as 10Gi.',
        ),
        ...accessModes(value.accessModes, at.key('accessModes')),
      ];
    case 'pvcRef':
    case 'populator':
      return [];
    case 'streamExec':
      return streamTarget(spec, value);
  }
}

function restoreSelection(paths: string[] = []): Finding[] {
  const [rule, at] = ['restore-selection', Path.spec.key('selection', 'paths')] as const;
  if (byteLength(paths.join('')) > MAX_SELECTION_BYTES) {
    return refuse(rule, at, 'is longer than 16 KiB in all. Name the folders that hold the files.');
  }
  // The schema has refused a longer list, and each entry is compared with all the others.
  return paths.slice(0, MAX_PATHS).flatMap((path, index) => {
    if (hasAsciiControl(path) || !isPlainPath(path)) {
      const fix = 'Write it like photos/2026, with no slash at either end, no . or .. and no control character.';
      return refuse(rule, at.index(index), `${quote(path)} is not a plain path within the snapshot. ${fix}`);
    }
    const cover = paths.find((other, position) => (other === path ? position < index : path.startsWith(`${other}/`)));
    return cover ? refuse(rule, at.index(index), `is restored with ${quote(cover)} already. Remove one of them.`) : [];
  });
}

function restoreWaitTimeout({ policy, failurePolicy: limits }: RestoreSpec): Finding[] {
  const [rule, at] = ['restore-wait-timeout', Path.spec.key('policy', 'waitTimeout')] as const;
  const wait = parseDuration(policy?.waitTimeout ?? '');
  if (wait === undefined) return duration(rule, policy?.waitTimeout, at);
  const deadline = limits?.activeDeadlineSeconds ?? 0;
  const message = `would use up failurePolicy.activeDeadlineSeconds (${deadline}). Shorten it, or raise the deadline.`;
  return refuseIf(deadline > 0 && wait >= deadline, rule, at, message);
}

async function restorePolicyRepository({ object, creating, lookups }: Review<Restore>): Promise<Finding[]> {
  const { source, repository } = object.spec;
  if (!creating || !('fromPolicy' in source)) return [];
  const { name, namespace } = source.fromPolicy;
  const policy = await lookups?.find('SnapshotPolicy', name, namespace || object.metadata.namespace);
  return policy ? repositoryOfPolicy('restore-policy-repository', policy, repository, object.metadata.namespace) : [];
}
