// Changes the password, once a connect has found that only the Secret's previous one opens the repository. Every mover
// tries both, so nothing depends on when that happens.
import { backendTargetKey } from '@kopiur/shared/backend';
import { cap } from '@kopiur/shared/hash';
import { previousKey } from '@kopiur/shared/mover/connection';
import { HALF_CHANGED } from '@kopiur/shared/mover/password';
import { ORDER_ENV, type SuccessOf } from '@kopiur/shared/mover/protocol';
import { annotations, labels } from '@kopiur/shared/names';
import { isUnfinished } from '@kopiur/shared/phase';
import { keyOfRepository, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import * as v from 'valibot';
import { type Clearance, clear } from '../../jobs/gate/clear.ts';
import { PASSWORD_CONDITION } from '../../jobs/gate/ready.ts';
import { passwordKey, secretValue } from '../../jobs/gate/secrets.ts';
import { homeNamespace, isAdmitted, mayProject } from '../../jobs/gate/tenancy.ts';
import type { EndedJob } from '../../jobs/run/follow.ts';
import { run } from '../../jobs/run/launch.ts';
import { nameJob } from '../../jobs/run/names.ts';
import { pausesAfter } from '../../jobs/run/retry.ts';
import { addressOf, describe } from '../../kube/api.ts';
import { hasFinished } from '../../kube/jobs.ts';
import type { AnyRepository, Job } from '../../kube/objects.ts';
import { lastConnect, type RepositoryDraft } from '../../model/connect.ts';
import { repositoryKeyOfSnapshot } from '../../model/references.ts';
import { conditionOf, type Outcome, waiting } from '../../pass/conditions.ts';
import { note } from '../../pass/draft.ts';
import { type Round, timestamp } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';

const OWED = note(
  'password',
  v.object({ failed: v.optional(v.object({ job: v.string(), at: v.string(), count: v.number() })) }),
);
const DEADLINE_SECONDS = 600;

/** What a connect has seen is the truth, whatever was under way. */
export function recordPassword(draft: RepositoryDraft, opened: SuccessOf<'bootstrap'>['password']): void {
  if (opened === 'previous') {
    if (draft.recall(OWED)) return;
    draft.remember(OWED, {});
    report(draft, waiting('PasswordChangeWaiting', 'The previous password still opens the repository.'));
  } else if (opened === undefined) {
    draft.remember(OWED, undefined);
    draft.removeCondition(PASSWORD_CONDITION);
  } else if (draft.condition(PASSWORD_CONDITION)?.status !== 'True') {
    recordChanged(draft);
  }
}

/** Returns whether it has the repository to itself. A connect may write the same blobs, and must then wait. */
export async function changePassword(draft: RepositoryDraft): Promise<boolean> {
  const { object: repository, round } = draft;
  const namespace = homeNamespace(round, repository);
  const progress = await run(draft, {
    op: 'password',
    ...nameJob(round.view, `${repository.metadata.name}-password`, namespace),
    namespace,
    owner: repository,
    due: () => clearChange(draft),
    job: (clearance: Clearance) => ({
      clearance,
      order: { op: 'password', repository: clearance.first.connection },
      labels: { [labels.op]: 'password', [labels.repository]: cap(repository.metadata.name) },
      failurePolicy: { activeDeadlineSeconds: DEADLINE_SECONDS },
    }),
    record: (ended) => recordEnd(draft, ended),
  });
  if (progress.stage === 'held') report(draft, progress.hold);
  if (progress.stage === 'busy') report(draft, waiting('PasswordChangeWaiting', progress.why));
  const isHolding = draft.condition(PASSWORD_CONDITION)?.reason === 'PasswordChanging';
  if (isHolding && progress.stage === 'idle') draft.removeCondition(PASSWORD_CONDITION);
  return isHolding && progress.stage !== 'idle';
}

async function clearChange(draft: RepositoryDraft): Promise<Clearance | Outcome | undefined> {
  const { object: repository, round } = draft;
  const owed = draft.recall(OWED);
  const isBroken = isHalfChanged(draft);
  if (!owed && !isBroken) return undefined;
  if (pausesAfter('refusedConnect', round.now, owed?.failed?.at, owed?.failed?.count)) return undefined;
  if (repository.spec.mode === 'ReadOnly')
    return waiting('RepositoryReadOnly', 'A ReadOnly object changes no password, and goes on with the previous one.');
  // While nothing can open the repository, there is nothing to wait for.
  const obstacle = isBroken ? undefined : await obstacleTo(round, repository);
  if (obstacle)
    return waiting('PasswordChangeWaiting', `The previous password still opens the repository. ${obstacle}`);
  const clearance = await clear(draft, { where: 'home', repository, quiet: true });
  if (isOutcome(clearance) || conditionOf(repository, PASSWORD_CONDITION)?.reason === 'PasswordChanging')
    return clearance;
  // Runs that start in this round have not seen the hold, so the next round looks again.
  return waiting('PasswordChanging', 'New runs wait until the password is changed.');
}

/** Also after a rebuild, when nothing is noted. */
function isHalfChanged(draft: RepositoryDraft): boolean {
  const { setback, at = '' } = lastConnect(draft);
  return Boolean(setback?.message.includes(HALF_CHANGED)) && at > (draft.status.passwordChangedAt ?? '');
}

async function obstacleTo(round: Round, repository: AnyRepository): Promise<string | undefined> {
  if (repository.status?.phase !== 'Ready') return 'It is changed once the repository is Ready.';
  const behind = await secretsBehind(round, repository);
  if (behind.length > 0)
    return `These Secrets would no longer open it, so give them both passwords too: ${behind.join(', ')}.`;
  // kopia reads the format blob again every 15 minutes, and fails if its password no longer fits.
  const key = keyOfRepository(repository);
  const busy =
    round.view.jobs().find((job) => !hasFinished(job) && opens(job, repository)) ??
    round.view
      .live()
      .find((each) => isUnfinished(each) && each.status?.pass?.run && repositoryKeyOfSnapshot(each) === key);
  return busy && `It is changed once nothing runs there, such as ${describe(addressOf(busy))}.`;
}

function opens({ spec }: Job, { status }: AnyRepository): boolean {
  const env = spec?.template.spec?.containers.flatMap((container) => container.env ?? []);
  return env?.some(({ name, value }) => name === ORDER_ENV && value?.includes(`"${status?.uniqueId}"`)) ?? false;
}

/** Tenants' own copies, and the Secrets of other objects on the same storage, that hold only the previous password. */
async function secretsBehind(round: Round, repository: AnyRepository): Promise<string[]> {
  const read = async (
    object: AnyRepository,
    namespace: string,
    key = passwordKey(object),
  ): Promise<string | undefined> =>
    secretValue(await round.view.get('Secret', object.spec.encryption.passwordSecretRef.name, namespace), key)?.trim();
  const previous = await read(repository, homeNamespace(round, repository), previousKey(passwordKey(repository)));
  if (!previous) return [];
  const storeOf = ({ spec, status }: AnyRepository): string => `${status?.uniqueId} ${backendTargetKey(spec.backend)}`;
  const behind = new Set<string>();
  for (const object of round.view.repositories().filter((each) => storeOf(each) === storeOf(repository))) {
    for (const namespace of await namespacesWithSecret(round, object)) {
      if ((await read(object, namespace)) === previous)
        behind.add(`${namespace}/${object.spec.encryption.passwordSecretRef.name}`);
    }
  }
  return [...behind].sort();
}

async function namespacesWithSecret(round: Round, repository: AnyRepository): Promise<Set<string>> {
  const namespaces = new Set([homeNamespace(round, repository)]);
  for (const policy of round.view.all('SnapshotPolicy')) {
    const { metadata, spec } = policy;
    const usesIt = policyRepositories(policy).some((ref) => repositoryKey(ref) === keyOfRepository(repository));
    const isProjected = spec.credentialProjection?.enabled && mayProject(round, repository);
    if (usesIt && !isProjected && (await isAdmitted(round, repository, metadata.namespace)))
      namespaces.add(metadata.namespace);
  }
  return namespaces;
}

function recordEnd(draft: RepositoryDraft, { job, failure, endedAt }: EndedJob<'password'>): void {
  const { failed } = draft.recall(OWED) ?? {};
  if (failure && failed?.job === job.metadata.uid) return;
  // After a failure, only a connect can tell which password holds.
  if (failure || lastConnect(draft).setback)
    draft.annotate(draft.object, annotations.reverifyRequestedAt, timestamp(draft.round.now));
  if (failure) {
    draft.remember(OWED, { failed: { job: job.metadata.uid, at: endedAt, count: (failed?.count ?? 0) + 1 } });
    const message = `Keep both passwords in the Secret. The change is tried again: ${failure.message}`;
    report(draft, waiting('PasswordChangeFailed', message, { event: 'Warning' }));
  } else recordChanged(draft);
}

function recordChanged(draft: RepositoryDraft): void {
  draft.remember(OWED, undefined);
  draft.status.passwordChangedAt = timestamp(draft.round.now);
  const message = `The present password opens the repository. Remove ${previousKey(passwordKey(draft.object))} from the Secret once each mirror has been synced, and every other repository that uses the Secret says this too.`;
  draft.setCondition(PASSWORD_CONDITION, true, 'PasswordChanged', message, 'Normal');
}

function report(draft: RepositoryDraft, { reason, message, event }: Outcome): void {
  draft.setCondition(PASSWORD_CONDITION, false, reason, message, event);
}
