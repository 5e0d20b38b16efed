// One run of a policy becomes one Snapshot for each volume and repository. Schedules and the CLI both expand it here.
import type { RepositoryRef, SnapshotPolicy, SnapshotSource, Source } from '../api/index.ts';
import { cap, clip, h8 } from '../base/hash.ts';
import { annotations, labels } from '../kube/names.ts';
import type { KubeObject } from '../kube/reader.ts';
import { matchesSelector } from '../kube/selector.ts';
import { sourcePathOf } from './identity.ts';
import { isMultiRepository, policyRepositories, repositoryKey } from './repository-key.ts';

const MAX_FAN_OUT = 400;

export interface Child {
  name: string;
  labels: Record<string, string>;
  annotations?: Record<string, string>;
  spec: { policyRef: { name: string }; source?: SnapshotSource | undefined; repository?: RepositoryRef | undefined };
}

export type FanOut =
  | { children: Child[] }
  | { refused: 'FanoutTooLarge' | 'SourcePathCollision' | 'SelectorNotSupported' | 'InvalidSpec'; message: string };

export interface Member {
  /** Absent for a policy's only plain source. */
  source: SnapshotSource | undefined;
  /** An NFS export has none, or beside other sources a name that stands in. */
  claim: string | undefined;
  path: string | undefined;
  /** Captured together with the other claims of its selector. */
  grouped: boolean;
}

/** A time as it stands in a Snapshot's name: UTC `YYYYMMDDHHmmss`. */
export function nameStamp(epochMs: number): string {
  return new Date(epochMs).toISOString().slice(0, 19).replace(/\D/g, '');
}

/** Whether `fanOut` needs the claims of the policy's namespace. */
export function hasSelector({ spec }: SnapshotPolicy): boolean {
  return spec.sources?.some(({ pvcSelector }) => pvcSelector) ?? false;
}

/**
 * The Snapshots of one run, named after `base`. `claims` are those of the policy's namespace.
 *
 * @example
 * fanOut(policy, claims, `nightly-${nameStamp(slot)}`);
 */
export function fanOut(policy: SnapshotPolicy, claims: readonly KubeObject[], base: string): FanOut {
  const { name, namespace = '' } = policy.metadata;
  if (name.length > 63)
    return {
      refused: 'InvalidSpec',
      message: `The name of policy ${name} is longer than a label's 63 characters. Shorten it.`,
    };
  const elsewhere = (policy.spec.sources ?? [])
    .flatMap(({ pvcSelector }) => pvcSelector?.namespaceSelector?.matchNames ?? [])
    .filter((each) => each !== namespace);
  if (elsewhere.length > 0) {
    const message = `Policy ${name} selects claims in ${elsewhere.join(', ')}, but a policy backs up only its own namespace. Remove namespaceSelector, and put a policy in each.`;
    return { refused: 'SelectorNotSupported', message };
  }
  const members = membersOf(policy, claims);
  const repositories = isMultiRepository(policy) ? policyRepositories(policy) : [undefined];
  if (members.length * repositories.length > MAX_FAN_OUT) {
    return {
      refused: 'FanoutTooLarge',
      message: `Policy ${name} would make more than ${MAX_FAN_OUT} Snapshots in one run. Split it.`,
    };
  }
  const paths = members.map(({ path }) => path);
  const shared = paths.find((path, index) => paths.indexOf(path) !== index);
  if (shared !== undefined) {
    const message = `Two volumes of policy ${name} would be filed under ${shared}, and mix their histories. Give each a path of its own.`;
    return { refused: 'SourcePathCollision', message };
  }
  const children = repositories.flatMap((repository) =>
    members.map((member) => childOf(policy, base, member, repository)),
  );
  if (!policy.spec.hooks || children.length < 2) return { children };
  const slot = { [annotations.slot]: `${h8(base)}/${children.length}` };
  return { children: children.map((child) => ({ ...child, annotations: slot })) };
}

/** The volumes that a policy backs up now. A claim that two sources name under one path counts once. */
export function membersOf(policy: SnapshotPolicy, claims: readonly KubeObject[]): Member[] {
  const { sources = [], groupBy, copyMethod } = policy.spec;
  const namespace = policy.metadata.namespace ?? '';
  const [only] = sources;
  if (only && sources.length === 1 && !only.pvcSelector)
    return [{ source: undefined, claim: only.pvc?.name, path: sourcePathOf(only), grouped: false }];
  const members = new Map<string, Member>();
  for (const [sourceIndex, source] of sources.entries()) {
    const names = volumeNames(source, claims);
    const grouped = names.length > 1 && groupBy === 'VolumeGroupSnapshot' && copyMethod === 'Snapshot';
    for (const name of names) {
      const pvc = { namespace, name };
      const path = sourcePathOf(source, pvc);
      if (!members.has(`${name}:${path}`))
        members.set(`${name}:${path}`, { source: { sourceIndex, target: { pvc } }, claim: name, path, grouped });
    }
  }
  return [...members.values()];
}

function volumeNames({ pvc, pvcSelector, nfs }: Source, claims: readonly KubeObject[]): string[] {
  if (pvc) return [pvc.name];
  // A Snapshot can only name a claim as its target. This name is never mounted: it keeps the export's history apart.
  if (nfs) return [`nfs-${h8(`${nfs.server}:${nfs.path}`)}`];
  return claims
    .filter(({ metadata }) => pvcSelector && !metadata.deletionTimestamp && !isWorkingCopy(metadata.labels))
    .filter(({ metadata }) => matchesSelector(pvcSelector?.labelSelector ?? {}, metadata.labels))
    .map(({ metadata }) => metadata.name)
    .sort();
}

/** A stage, a cache or a populator's prime, which even an empty selector must not back up. */
export function isWorkingCopy(claimLabels: Record<string, string> = {}): boolean {
  return claimLabels[labels.managedBy] === 'kopiur' && claimLabels[labels.op] !== 'restore-target';
}

function childOf(
  policy: SnapshotPolicy,
  base: string,
  { source, grouped }: Member,
  repository: RepositoryRef | undefined,
): Child {
  const { name: policyName, namespace = '' } = policy.metadata;
  const key = repository && repositoryKey(repository);
  const pvc = source?.target.pvc;
  const parts = [
    ...(pvc ? [{ marker: '-pvc-', slug: pvc.name, hashed: `${namespace}/${pvc.name}` }] : []),
    ...(repository ? [{ marker: '-repo-', slug: repository.name, hashed: key }] : []),
  ];
  const group =
    source && grouped
      ? groupName(base, [namespace, source.sourceIndex, key].filter((part) => part !== undefined).join('#'))
      : undefined;
  return {
    name:
      parts.length === 0
        ? cap(base)
        : fitName(base, parts, h8([base, ...parts.map(({ hashed }) => hashed)].join('\n'))),
    labels: { [labels.config]: policyName, ...(group && { [labels.group]: group }) },
    spec: {
      policyRef: { name: policyName },
      source: source && group ? { ...source, group: { namespace, volumeGroupSnapshotName: group } } : source,
      repository,
    },
  };
}

/** A clipped base has lost its stamp, so it goes into the hash. */
function groupName(base: string, key: string): string {
  const whole = `${base}-${h8(key)}-grp`;
  return whole.length <= 63 ? whole : `${clip(base, 50)}-${h8(`${base}\n${key}`)}-grp`;
}

/** If the name is too long, the last slug gets up to a third of the room, the one before half the rest. */
function fitName(base: string, parts: readonly { marker: string; slug: string }[], hash: string): string {
  const slugs = parts.map(({ slug }) => slug.replace(/[^a-z0-9]/g, '-'));
  const join = (stem: string): string =>
    `${stem}${parts.map(({ marker }, index) => marker + slugs[index]).join('')}-${hash}`;
  if (join(base).length <= 63) return join(base);
  let room = 63 - 1 - hash.length - parts.reduce((sum, { marker }) => sum + marker.length, 0);
  for (const [index, slug] of [...slugs.entries()].reverse()) {
    const clipped = clip(slug, Math.floor(room / (index === slugs.length - 1 ? 3 : 2)));
    slugs[index] = clipped;
    room -= clipped.length;
  }
  return join(clip(base, room));
}
