// Lends a ClusterRepository's Secrets to a browse session that a tenant has started, until its pod runs.

import { annotations, labels } from '@kopiur/shared/names';
import { projectsFrom } from '@kopiur/shared/tenancy';
import { findCredentials } from '../../jobs/gate/credentials.ts';
import { project } from '../../jobs/gate/projection.ts';
import { mayProject, requireAdmitted } from '../../jobs/gate/tenancy.ts';
import { type Copy, ENV_PREFIX } from '../../jobs/pod/access.ts';
import { hasFinished } from '../../kube/jobs.ts';
import type { Job } from '../../kube/objects.ts';
import { once, type Planner } from '../../pass/planner.ts';
import type { Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';

export const planSessions: Planner = once('browse sessions', async (plan) => {
  const { round } = plan;
  if (!round.view.all('ClusterRepository').some((repository) => mayProject(round, repository))) return;
  for (const job of await round.view.list('Job', { labelSelector: `${labels.sessionCreds}=projected` })) {
    if (job.metadata.deletionTimestamp || job.metadata.annotations?.[annotations.sessionCredsRefused]) continue;
    // A container reads its variables once, as it starts.
    const isStarting = !job.status?.ready && !hasFinished(job);
    const copies = await copiesFor(round, job);
    if (typeof copies === 'string') {
      if (isStarting) plan.annotate(job, annotations.sessionCredsRefused, copies);
      continue;
    }
    for (const copy of copies) {
      if (isStarting && !copy.existing) project(plan, copy);
      if (!isStarting && copy.existing) plan.delete(copy.existing);
    }
    if (isStarting) plan.lingerFor(job.metadata.creationTimestamp);
  }
});

/**
 * Or why it gets none. Anyone who may create a Job can ask, so only a namespace whose backups get the same copies is
 * served: there such a person can read them already.
 */
async function copiesFor(round: Round, job: Job): Promise<Copy[] | string> {
  const { name, namespace } = job.metadata;
  const wanted = job.metadata.annotations?.[annotations.sessionRepository] ?? '';
  const repository = round.view.readable('ClusterRepository', wanted);
  const isServed = round.view
    .all('SnapshotPolicy')
    .some((policy) => policy.metadata.namespace === namespace && projectsFrom(policy, wanted));
  if (!repository || !isServed)
    return `No SnapshotPolicy in namespace ${namespace} has credentialProjection.enabled for that ClusterRepository.`;
  const request = { repository, namespace, projection: { owner: job, prefix: name }, envPrefix: ENV_PREFIX };
  const found =
    (await requireAdmitted(round, repository, namespace)) ??
    (await findCredentials(round, request, repository.spec.backend));
  return isOutcome(found) ? found.message : found.copies;
}
