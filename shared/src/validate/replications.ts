// The rules of RepositoryReplication and SnapshotReplication.
import type { Backend, IdentityMatcher, RepositoryReplication, SnapshotReplication } from '../api/index.ts';
import { type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { authPair, backend, distinctStorage, mountCollision, secretNamespace } from './backends.ts';
import { cacheCapacity } from './cache.ts';
import { migrateTuning, mover, syncTuning } from './movers.ts';
import { replicationOverlap, SELECTION } from './overlap.ts';
import { type KindRules, type Review, refuse, refuseIf } from './rule.ts';
import { sameJson } from './same-json.ts';
import { cronAndZone, jitterMax, jitterSyntax, runAnnotations, SCHEDULE } from './schedules.ts';
import { tenancy } from './tenancy.ts';
import { keepsSomething, repositoryRef } from './values.ts';

const SOURCE_REF = Path.spec.key('sourceRef');
const DESTINATION = Path.spec.key('destination');
const DESTINATION_REF = Path.spec.key('destinationRef');

export const repositoryReplicationRules: KindRules<RepositoryReplication> = {
  shared: ({ spec }) => [
    ...repositoryRef(spec.sourceRef, SOURCE_REF),
    ...cronAndZone(spec.schedule, SCHEDULE),
    ...backend(spec.destination, DESTINATION),
    ...mover(spec.mover, 'a replication'),
    ...syncTuning(spec.sync, Path.spec.key('sync')),
  ],
  admission: ({ object: { spec, metadata } }) => [
    ...secretNamespace('replication-secret-namespace', spec.destination, metadata.namespace ?? '', DESTINATION),
    ...jitterSyntax(spec.schedule, SCHEDULE),
    ...jitterMax(spec.schedule, SCHEDULE),
    ...cacheCapacity(spec.mover),
  ],
  later: [
    ({ object }) => runAnnotations(object),
    (review) => tenancy(review, review.object.spec.sourceRef, SOURCE_REF),
    async ({ object: { spec, metadata }, lookups }) => {
      const source = await lookups?.findRepository(spec.sourceRef, metadata.namespace);
      return source ? replicationPair(source.spec.backend, spec.destination, DESTINATION) : [];
    },
  ],
};

export const snapshotReplicationRules: KindRules<SnapshotReplication> = {
  shared: ({ spec }) => [
    ...repositoryRef(spec.sourceRef, SOURCE_REF),
    ...repositoryRef(spec.destinationRef, DESTINATION_REF),
    ...refuseIf(
      sameJson(spec.sourceRef, spec.destinationRef),
      'replication-self-ref',
      DESTINATION_REF,
      'is the same as sourceRef, so nothing would be copied. Name another repository.',
    ),
    ...cronAndZone(spec.schedule, SCHEDULE),
    ...jitterSyntax(spec.schedule, SCHEDULE),
    ...mover(spec.mover, 'a replication'),
    ...(['include', 'exclude'] as const).flatMap((list) =>
      (spec.selection?.identities?.[list] ?? []).flatMap((matcher, index) =>
        identityMatcher(matcher, SELECTION.key('identities', list).index(index)),
      ),
    ),
    ...migrateTuning(spec.migrate, Path.spec.key('migrate')),
    ...(spec.pruning && 'retention' in spec.pruning
      ? keepsSomething('replication-retention', spec.pruning.retention, Path.spec.key('pruning', 'retention'))
      : []),
  ],
  admission: ({ object: { spec } }) => [...jitterMax(spec.schedule, SCHEDULE), ...cacheCapacity(spec.mover)],
  later: [({ object }) => runAnnotations(object), bothTenancies, bothRepositories, replicationOverlap],
};

/** Whether one pod can copy from one backend to the other. The controller asks again before it creates the Job. */
export function replicationPair(source: Backend, destination: Backend, at: Path): Finding[] {
  const same = distinctStorage('replication-distinct-storage', source, destination, at);
  return same.length > 0 ? same : [...mountCollision(source, destination, at), ...authPair(source, destination, at)];
}

async function bothTenancies(review: Review<SnapshotReplication>): Promise<Finding[]> {
  const { sourceRef, destinationRef } = review.object.spec;
  const checks = [tenancy(review, sourceRef, SOURCE_REF), tenancy(review, destinationRef, DESTINATION_REF)];
  return (await Promise.all(checks)).flat();
}

async function bothRepositories({
  object: { spec, metadata },
  lookups,
}: Review<SnapshotReplication>): Promise<Finding[]> {
  const [source, destination] = await Promise.all(
    [spec.sourceRef, spec.destinationRef].map((ref) => lookups?.findRepository(ref, metadata.namespace)),
  );
  return source && destination ? replicationPair(source.spec.backend, destination.spec.backend, DESTINATION_REF) : [];
}

function identityMatcher(matcher: IdentityMatcher, at: Path): Finding[] {
  const patterns = Object.entries(matcher);
  if (patterns.length === 0) {
    return refuse('identity-matcher', at, 'is empty, so it matches nothing. Set username, hostname or sourcePath.');
  }
  const fix = 'The only wildcards are * and ?; for alternatives, list several matchers.';
  return patterns.flatMap(([part, pattern]) =>
    pattern === '' || /[[\]{}\p{Cc}]/u.test(pattern)
      ? refuse(
          'identity-matcher',
          at.key(part),
          `${quote(pattern)} is empty, or has a bracket or control character. ${fix}`,
        )
      : [],
  );
}
