// The rules of SnapshotPolicy.
import type { RepositoryRef, SnapshotPolicy, SnapshotPolicySpec } from '../api/index.ts';
import { type Finding, quote } from '../finding.ts';
import { IDENTITY_COMPONENT_SHAPE, isIdentityComponent } from '../identity.ts';
import { Path } from '../path.ts';
import { repositoryKey } from '../repository-key.ts';
import { cacheCapacity } from './cache.ts';
import { preflight, verification, verificationJitter } from './checks.ts';
import { IDENTITY, identityCollision } from './collisions.ts';
import { identityFork, sourcePathFork, warnRepositoryRemoved } from './forks.ts';
import { hooks } from './hooks.ts';
import { mover } from './movers.ts';
import { warnMoverReadAccess } from './ownership.ts';
import { type KindRules, type Review, type RuleId, refuse, refuseIf } from './rule.ts';
import { sources, staging } from './sources.ts';
import { tenancy } from './tenancy.ts';
import { atLeast, keepsSomething, notSupported, REPOSITORY, repeatedAt, repositoryRef } from './values.ts';

const REPOSITORIES = Path.spec.key('repositories');

export const policyRules: KindRules<SnapshotPolicy> = {
  shared: async ({ spec }) => [
    ...policyRepositories(spec),
    ...references(spec).flatMap(([ref, at]) => repositoryRef(ref, at)),
    ...identityComponent('identity-component', spec.identity?.username, IDENTITY.key('username')),
    ...identityComponent('identity-component', spec.identity?.hostname, IDENTITY.key('hostname')),
    ...sources(spec),
    ...staging(spec),
    ...keepsSomething('retention-keeps-something', spec.retention, Path.spec.key('retention')),
    ...atLeast(
      'numeric-min',
      1,
      spec.upload,
      ['limitMb'],
      Path.spec.key('upload'),
      'no backup could upload anything. For no limit, remove the field.',
    ),
    ...notSupported(spec.kopiaArgs, Path.spec.key('kopiaArgs'), 'For flags of `kopia policy set`, use extraArgs.'),
    ...(await verification(spec)),
    ...(await preflight(spec)),
    ...hooks(spec),
    ...mover(spec.mover, 'a backup'),
  ],
  admission: ({ object: { spec } }) => [...verificationJitter(spec), ...cacheCapacity(spec.mover), ...extraArgs(spec)],
  later: [everyTenancy, identityCollision, sourcePathFork, identityFork, warnRepositoryRemoved, warnMoverReadAccess],
};

function references({ repository, repositories = [] }: SnapshotPolicySpec): [RepositoryRef | undefined, Path][] {
  return [
    [repository, REPOSITORY],
    ...repositories.map((ref, index): [RepositoryRef, Path] => [ref, REPOSITORIES.index(index)]),
  ];
}

async function everyTenancy(review: Review<SnapshotPolicy>): Promise<Finding[]> {
  return (await Promise.all(references(review.object.spec).map(([ref, at]) => tenancy(review, ref, at)))).flat();
}

function policyRepositories({ repository, repositories = [] }: SnapshotPolicySpec): Finding[] {
  const rule = 'policy-repositories';
  if (repositories.length === 0) {
    return refuseIf(
      !repository,
      rule,
      REPOSITORY,
      'is missing, so backups have nowhere to go. Set it, or set repositories.',
    );
  }
  return [
    ...refuseIf(
      repository,
      rule,
      REPOSITORIES,
      'cannot be combined with spec.repository. Move that one into the list.',
    ),
    ...repeatedAt(repositories.map((ref) => repositoryKey(ref))).flatMap((index) =>
      refuse(
        rule,
        REPOSITORIES.index(index),
        'repeats an earlier entry, so it would get each backup twice. Remove it.',
      ),
    ),
  ];
}

export function identityComponent(rule: RuleId, text: string | undefined, at: Path): Finding[] {
  if (text === undefined || isIdentityComponent(text)) return [];
  return refuse(rule, at, `${quote(text)} cannot be part of kopia's user@host:path. Use ${IDENTITY_COMPONENT_SHAPE}.`);
}

/** With its own keep counts, kopia would expire snapshots that Snapshot objects still own. */
function extraArgs({ extraArgs = [] }: SnapshotPolicySpec): Finding[] {
  return extraArgs.flatMap((argument, index) =>
    refuseIf(
      /^--(keep-(latest|hourly|daily|weekly|monthly|annual)|global)(=|$)/.test(argument),
      'extra-args',
      Path.spec.key('extraArgs').index(index),
      "would let kopia expire snapshots by itself, or change every policy's settings. Remove it; spec.retention prunes.",
    ),
  );
}
