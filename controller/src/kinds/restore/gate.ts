// Which repository a Restore reads, and whether it can be used. Whatever is missing here holds the Restore: it never
// fails it, and never yields an empty volume.
import { type RepositoryRef, variantOf } from '@kopiur/shared/api';
import { isMultiRepository, normalizeRef, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { hasNeverConnected } from '../../flows/requests/questions.ts';
import { requireReady } from '../../jobs/gate/ready.ts';
import { isAdmitted, requireAdmitted } from '../../jobs/gate/tenancy.ts';
import type { AnyRepository, Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { repositoryRefOfSnapshot } from '../../model/references.ts';
import { conditionOf, type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { timestamp } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import type { Fill, RestoreDraft } from './fill.ts';

export interface Origin {
  /** Absent only while the Snapshot of a `snapshotRef` is missing. */
  repository: AnyRepository | undefined;
  policy?: SnapshotPolicy | undefined;
  snapshot?: Snapshot | undefined;
}

type Referents = Omit<Origin, 'repository'> & { ref: RepositoryRef | undefined };

export async function passGate({ draft, record }: Fill): Promise<Origin | Outcome> {
  const chosen = record.resolved?.repository;
  // A recorded choice no longer depends on the Snapshot or the policy.
  const referents = chosen ? { ref: chosen } : await referentsOf(draft);
  if (isOutcome(referents)) return referents;
  const { ref, ...found } = referents;
  const repository = ref && draft.round.view.repository(ref, draft.namespace);
  if (ref && !repository) return missingReferent(repositoryKey(ref, draft.namespace));
  draft.clear('ReferentAvailable', 'RestoreReferentFound', 'Every object that the Restore names exists.');
  if (!repository) return { repository, ...found };

  trackSuspension(draft, repository);
  const hold = requireReady(repository);
  // During a recovery people look at the Restore, so it repeats what is wrong with the repository.
  if (hold) return { ...hold, message: hold.message + causeOf(repository) };
  return (await requireAdmitted(draft.round, repository, draft.namespace)) ?? { repository, ...found };
}

/** What `passGate` will give, if it waits only for the repository's first connect. */
export async function originAhead({ draft }: Fill, hold: Outcome): Promise<Origin | undefined> {
  const referents = hold.reason === 'RepositoryNotReady' ? await referentsOf(draft) : undefined;
  if (!referents || isOutcome(referents)) return undefined;
  const repository = referents.ref && draft.round.view.repository(referents.ref, draft.namespace);
  if (!repository || !hasNeverConnected(repository)) return undefined;
  return (await isAdmitted(draft.round, repository, draft.namespace)) ? { ...referents, repository } : undefined;
}

function causeOf(repository: AnyRepository): string {
  const ready = conditionOf(repository, 'Ready');
  return ready?.status === 'False' ? ` ${ready.reason}: ${ready.message}` : '';
}

function missingReferent(name: string): Outcome {
  return waiting('RestoreReferentMissing', `${name} does not exist. The Restore goes on once it is applied.`, {
    blocks: 'ReferentAvailable',
    event: 'Warning',
  });
}

async function referentsOf({ round, object: { spec }, namespace }: RestoreDraft): Promise<Referents | Outcome> {
  const explicit = spec.repository && normalizeRef(spec.repository, namespace);
  const source = variantOf(spec.source);
  switch (source.type) {
    case 'identity':
      return { ref: explicit };
    case 'snapshotRef': {
      const snapshot = await round.view.snapshot(source.value.name, source.value.namespace || namespace);
      if (explicit || !snapshot?.status?.snapshot) return { ref: explicit, snapshot };
      const ref = repositoryRefOfSnapshot(snapshot);
      return ref
        ? { ref, snapshot }
        : stalled('InvalidSpec', `Snapshot ${source.value.name} does not record its repository. Set spec.repository.`);
    }
    case 'fromPolicy': {
      const [name, where] = [source.value.name, source.value.namespace || namespace];
      const policy = round.view.find('SnapshotPolicy', name, where);
      if (!policy) return missingReferent(`SnapshotPolicy/${where}/${name}`);
      const members = policyRepositories(policy);
      const ref = explicit
        ? members.find((member) => repositoryKey(member) === repositoryKey(explicit))
        : isMultiRepository(policy)
          ? undefined
          : members[0];
      const listed = members.map((member) => repositoryKey(member)).join(', ');
      return ref
        ? { ref, policy }
        : stalled('InvalidSpec', `Set spec.repository to one of the repositories of policy ${name}: ${listed}.`);
    }
  }
}

/** The time that a repository is suspended does not count against `waitTimeout`. */
function trackSuspension({ round, status }: RestoreDraft, repository: AnyRepository): void {
  const records = [status, ...Object.values(status.claims ?? {})].filter(({ waitStartedAt }) => waitStartedAt);
  if (repository.spec.suspend) {
    if (records.length > 0) status.waitPausedAt ??= timestamp(round.now);
    return;
  }
  if (!status.waitPausedAt) return;
  const pause = Math.max(0, round.now - Date.parse(status.waitPausedAt));
  for (const record of records) record.waitStartedAt = timestamp(Date.parse(record.waitStartedAt ?? '') + pause);
  status.waitPausedAt = undefined;
}
