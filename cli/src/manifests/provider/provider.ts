// The provider layer: what only the cluster and the backends can tell.

import type { Finding } from '@kopiur/shared/finding';
import pMap from 'p-map';
import type { Io } from '../../base/io.ts';
import type { Cluster } from '../../cluster/connect.ts';
import type { Subject } from '../check/world.ts';
import { type Problem, problemsIn } from '../input/problem.ts';
import type { ManifestFlags, Review } from '../review.ts';
import { dryRun } from './dry-run.ts';

export interface ProviderRequest {
  cluster: Cluster;
  subjects: readonly Subject[];
  flags: ManifestFlags;
  io: Io;
  purpose: 'validate' | 'apply';
}

const AT_ONCE = 8;

/** The review with this layer's problems added. An object that has failed a cheaper layer is not sent. */
export async function checkWithProvider(
  review: Review,
  { cluster, subjects, flags, io, purpose }: ProviderRequest,
): Promise<Review> {
  const { world } = review;
  const mustRun = purpose === 'apply';
  // Whoever manages the fields now, Flux for one, is no concern of a mere check.
  const force = !mustRun || flags.forceConflicts === true;
  const offline = review.problems.filter(({ layer }) => layer !== 'provider');
  const refused = await forEach(unharmed(subjects, offline), (subject) =>
    dryRun(subject, { cluster, world, force, mustRun }),
  );
  const problems = [...review.problems, ...refused];
  if (!flags.probe) return { ...review, problems };

  const { prepareProbes } = await import('./probe.ts');
  const probe = await prepareProbes(cluster, world, flags.probeTimeout, io);
  return { ...review, problems: [...problems, ...(await forEach(unharmed(subjects, problems), probe))] };
}

function unharmed(subjects: readonly Subject[], problems: readonly Problem[]): Subject[] {
  const failed = new Set(problems.filter(({ severity }) => severity === 'error').map(({ manifest }) => manifest));
  return subjects.filter(({ manifest }) => !failed.has(manifest));
}

async function forEach(
  subjects: readonly Subject[],
  check: (subject: Subject) => Promise<Finding[]>,
): Promise<Problem[]> {
  const problemsOf = async (subject: Subject): Promise<Problem[]> =>
    problemsIn(subject.manifest, 'provider', await check(subject));
  return (await pMap(subjects, problemsOf, { concurrency: AT_ONCE })).flat();
}
