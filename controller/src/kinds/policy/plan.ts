// A SnapshotPolicy starts no backup. Its planner reports what the next one would be, and looks after its history.

import { fanOut } from '@kopiur/shared/fan-out';
import { liesAhead } from '@kopiur/shared/future';
import { resolveIdentity, sourcePathOf } from '@kopiur/shared/identity';
import { isLabelValue } from '@kopiur/shared/labels';
import { finalizers } from '@kopiur/shared/names';
import { hasSucceeded, isLost } from '@kopiur/shared/phase';
import { formatBytes } from '@kopiur/shared/quantity';
import { isMultiRepository, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { backupMisfits } from '@kopiur/shared/validate/stored';
import { homeNamespace, requireAdmitted } from '../../jobs/gate/tenancy.ts';
import type { SnapshotPolicy } from '../../kube/objects.ts';
import { requireOwnIdentities } from '../../model/collision.ts';
import { claimsFor, repositoriesOf } from '../../model/destinations.ts';
import { snapshotsOf } from '../../model/history/policy.ts';
import { endTimeOf, successTimeOf } from '../../model/history/records.ts';
import { summarize } from '../../model/history/summary.ts';
import { type Outcome, ready, stalled, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { forEach, type Planner } from '../../pass/planner.ts';
import { timestamp } from '../../pass/round.ts';
import { requireValidSpec, runSteps, type Step, unlessSettled } from '../../pass/steps.ts';
import { adoptDiscovered } from './adoption/plan.ts';
import { resetCache } from './cache-reset.ts';
import { cascade } from './cascade.ts';
import { reviewHistories } from './holds.ts';
import { reportExtraArgs } from './kopia-args.ts';
import { enforceRetention } from './retention.ts';
import { verifyBackups } from './verification/plan.ts';

type PolicyDraft = Draft<SnapshotPolicy>;

const steps: Step<PolicyDraft>[] = [
  unlessSettled(recordLastSuccess),
  unlessSettled(recordLastResult),
  reportExtraArgs,
  resetCache,
  requireValidSpec,
  resolveIdentities,
  unlessSettled(reviewHistories),
  stopIfSuspended,
  unlessSettled(recordRepositories),
  unlessSettled(enforceRetention),
  requireTenancy,
  requireOwnIdentities,
  requireFittingName,
  adoptDiscovered,
  requireRunnable,
  awaitRepositories,
];

export const planPolicies: Planner = forEach('SnapshotPolicy', async (draft) => {
  if (draft.object.metadata.deletionTimestamp) return cascade(draft);
  draft.addFinalizer(draft.object, finalizers.policyCleanup);
  draft.conclude((await runSteps(steps, draft)) ?? ready('Reconciled', 'The policy is ready for backups.'));
  await verifyBackups(draft);
});

/** Deleting the Snapshot that set it does not move it back. Losing that backup does, and so does a wrong clock. */
function recordLastSuccess({ round, object, status }: PolicyDraft): undefined {
  const recorded = Date.parse(status.lastSuccessfulSnapshot ?? '') || 0;
  const runs = snapshotsOf(round, object).filter(hasSucceeded);
  const latest = runs.reduce((newest, snapshot) => Math.max(newest, successTimeOf(snapshot, round.now) ?? 0), 0);
  const isVoid = liesAhead(recorded, round.now) || runs.some((each) => isLost(each) && endTimeOf(each) >= recorded);
  if (isVoid || latest >= recorded + 1000) status.lastSuccessfulSnapshot = latest > 0 ? timestamp(latest) : undefined;
}

function recordLastResult({ round, object, status }: PolicyDraft): undefined {
  const { result, sizeBytes } = summarize(snapshotsOf(round, object), round.now);
  status.lastResult = result;
  status.lastSize = sizeBytes === undefined ? undefined : formatBytes(sizeBytes);
}

/** The webhook compares edits with what is recorded here, so it is not overwritten while a repository is missing. */
async function resolveIdentities({
  round,
  object: policy,
  status,
  namespace,
}: PolicyDraft): Promise<Outcome | undefined> {
  const refs = policyRepositories(policy);
  const names = refs.map(({ name }) => name);
  status.repositorySummary = names.slice(0, 3).join(',') + (names.length > 3 ? `,+${names.length - 3}` : '');
  const repositories = [];
  for (const ref of refs) {
    const repository = round.view.repository(ref, namespace);
    if (!repository) {
      const earlier = status.resolved?.repositories?.find(
        (entry) => repositoryKey(entry.repository, namespace) === repositoryKey(ref),
      );
      repositories.push({
        repository: ref,
        identity: isMultiRepository(policy) ? earlier?.identity : status.resolved?.identity,
      });
      continue;
    }
    const resolved = await resolveIdentity(policy, repository.spec.identityDefaults);
    if ('problem' in resolved)
      return stalled('InvalidSpec', `The identity in ${repositoryKey(ref)} cannot be resolved: ${resolved.problem}`);
    repositories.push({ repository: ref, identity: resolved.identity });
  }
  const sources = (policy.spec.sources ?? [])
    .filter(({ pvcSelector }) => !pvcSelector)
    .map((source) => ({ pvc: source.pvc && `${namespace}/${source.pvc.name}`, sourcePath: sourcePathOf(source) }));
  status.resolved = isMultiRepository(policy)
    ? { repositories, sources }
    : { identity: repositories[0]?.identity, sources };
  return undefined;
}

function stopIfSuspended({ object }: PolicyDraft): Outcome | undefined {
  return object.spec.suspend
    ? waiting('Suspended', 'The policy is suspended. Unset spec.suspend to resume.')
    : undefined;
}

/** Once a policy has several repositories, each older Snapshot must say which one it is in. */
function recordRepositories(draft: PolicyDraft): undefined {
  if (!isMultiRepository(draft.object)) return;
  for (const snapshot of snapshotsOf(draft.round, draft.object)) {
    const repository = snapshot.status?.resolved?.repository;
    if (repository && !snapshot.spec.repository && !snapshot.metadata.deletionTimestamp)
      draft.patch(snapshot, { spec: { repository } });
  }
}

async function requireTenancy({ round, object, namespace }: PolicyDraft): Promise<Outcome | undefined> {
  for (const repository of repositoriesOf(round, object)) {
    const refusal = await requireAdmitted(round, repository, namespace);
    if (refusal) return refusal;
    if (
      repository.kind === 'ClusterRepository' &&
      object.spec.credentialProjection?.enabled &&
      !repository.spec.credentialProjection?.allowed
    ) {
      const message = `credentialProjection is enabled, but ClusterRepository ${repository.metadata.name} does not allow it. Set spec.credentialProjection.allowed there.`;
      if (homeNamespace(round, repository) !== namespace) return stalled('MissingCredentialsSecret', message);
    }
  }
  return undefined;
}

/** Adopted Snapshots would carry the name as a label too. */
async function requireFittingName(draft: PolicyDraft): Promise<Outcome | undefined> {
  return isLabelValue(draft.object.metadata.name) ? undefined : requireRunnable(draft);
}

/** It comes after retention and adoption, which need no backup to be possible. */
async function requireRunnable({ round, object: policy }: PolicyDraft): Promise<Outcome | undefined> {
  const [misfit] = backupMisfits(policy);
  if (misfit) return stalled('InvalidSpec', `${misfit.field}: ${misfit.message}`);
  const { copyMethod, sources = [] } = policy.spec;
  if (
    round.settings.scope === 'namespaced' &&
    copyMethod !== 'Direct' &&
    sources.every(({ nfs, stream }) => !nfs && !stream)
  )
    return stalled(
      'StagingNeedsClusterScope',
      `A namespaced install cannot do copyMethod: ${copyMethod}. Set it to Direct.`,
    );
  const slot = fanOut(policy, await claimsFor(round, policy), policy.metadata.name);
  return 'refused' in slot ? stalled(slot.refused, slot.message) : undefined;
}

function awaitRepositories(draft: PolicyDraft): Outcome | undefined {
  const lagging = policyRepositories(draft.object).flatMap((ref) => {
    const repository = draft.round.view.repository(ref, draft.namespace);
    if (!repository) return [`${repositoryKey(ref)} does not exist`];
    return repository.status?.phase === 'Ready' ? [] : [`${repositoryKey(ref)} is not Ready`];
  });
  if (lagging.length > 0)
    return waiting('RepositoryNotReady', `${lagging.join(', and ')}.`, { blocks: 'RepositoriesReady' });
  draft.clear('RepositoriesReady', 'RepositoriesReady', 'Every repository is Ready.');
  return undefined;
}
