// The rules of SnapshotPolicy.
import type { RepositoryRef, SnapshotPolicy, SnapshotPolicySpec } from '../api/index.ts';
import { type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { IDENTITY_COMPONENT_SHAPE, isIdentityComponent } from '../domain/identity.ts';
import { type Argument, extensionOf, parseCreateArgs, parseExtraArgs } from '../domain/kopia-args.ts';
import { repositoryKey } from '../domain/repository-key.ts';
import { cacheCapacity } from './cache.ts';
import { preflight, preflightBudget, successExprOfTiers, verification, verificationJitter } from './checks.ts';
import { IDENTITY, identityCollision } from './collisions.ts';
import { drill } from './drill.ts';
import { identityFork, sourcePathFork, warnRepositoryRemoved } from './forks.ts';
import { hooks, warnLateThaw } from './hooks.ts';
import { mover } from './movers.ts';
import { notify } from './notify.ts';
import { warnMoverReadAccess } from './ownership.ts';
import { type KindRules, type Review, type RuleId, refuse, refuseIf, warn } from './rule.ts';
import { sources, staging } from './sources.ts';
import { warnOfStreamSource } from './streams.ts';
import { tenancy } from './tenancy.ts';
import { atLeast, keepsSomething, REPOSITORY, repeatedAt, repositoryRef } from './values.ts';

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
    ...kopiaArgs(spec),
    ...(await verification(spec)),
    ...drill(spec),
    ...(await preflight(spec)),
    ...hooks(spec),
    ...mover(spec.mover, 'a backup'),
  ],
  admission: (review) => {
    const { spec } = review.object;
    return [
      ...verificationJitter(spec),
      ...cacheCapacity(spec.mover),
      ...extraArgs(review),
      ...kopiaArgLists(spec).flatMap(([parsed, at]) => idleArguments(parsed, at)),
      ...warnOfStreamSource(spec),
      ...neverCompress(spec),
      ...warnLateThaw(spec),
      ...notify(review.object),
    ];
  },
  later: [
    successExprOfTiers,
    preflightBudget,
    everyTenancy,
    identityCollision,
    sourcePathFork,
    identityFork,
    warnRepositoryRemoved,
    warnMoverReadAccess,
  ],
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

/** A list that is stored already may stay, or no other field of its policy could be changed. */
function extraArgs({ object: { spec }, old }: Review<SnapshotPolicy>): Finding[] {
  if (!spec.extraArgs) return [];
  if (old && JSON.stringify(old.spec.extraArgs) === JSON.stringify(spec.extraArgs)) return [];
  const [parsed, at] = [parseExtraArgs({ ...spec, kopiaArgs: undefined }), Path.spec.key('extraArgs')];
  return [...refusedArguments('extra-args', parsed, at), ...idleArguments(parsed, at)];
}

function kopiaArgs(spec: SnapshotPolicySpec): Finding[] {
  return [
    ...refuseIf(
      spec.kopiaArgs?.policySet?.length && spec.extraArgs?.length,
      'kopia-args',
      Path.spec.key('extraArgs'),
      'is the old name of kopiaArgs.policySet, which is set too. Move its flags there.',
    ),
    ...kopiaArgLists(spec).flatMap(([parsed, at]) => refusedArguments('kopia-args', parsed, at)),
  ];
}

function kopiaArgLists(spec: SnapshotPolicySpec): [Argument[], Path][] {
  if (!spec.kopiaArgs) return [];
  return [
    [parseExtraArgs({ ...spec, extraArgs: undefined }), Path.spec.key('kopiaArgs', 'policySet')],
    [parseCreateArgs(spec), Path.spec.key('kopiaArgs', 'snapshotCreate')],
  ];
}

function refusedArguments(rule: RuleId, parsed: Argument[], at: Path): Finding[] {
  return parsed.flatMap(({ index, refusal }) => (refusal ? refuse(rule, at.index(index), refusal) : []));
}

function idleArguments(parsed: Argument[], at: Path): Finding[] {
  return parsed.flatMap(({ index, warning }) => (warning ? warn('warn-no-effect', at.index(index), warning) : []));
}

function neverCompress({ compression }: SnapshotPolicySpec): Finding[] {
  const message = 'matches no file, because kopia looks only at the extension. Use the form "*.mp4".';
  return (compression?.neverCompress ?? []).flatMap((pattern, index) =>
    extensionOf(pattern)
      ? []
      : warn('warn-no-effect', Path.spec.key('compression').key('neverCompress').index(index), message),
  );
}
