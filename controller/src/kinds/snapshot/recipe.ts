// What a Snapshot backs up, into which repository and under which identity: resolved afresh from the live objects.
import type { RepositoryRef, Source } from '@kopiur/shared/api';
import { resolveIdentity, sourcePathOf, variantOfSource } from '@kopiur/shared/identity';
import type { FullIdentity } from '@kopiur/shared/mover/stored';
import { isMultiRepository, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { type Ending, failed } from '../../flows/undo/ending.ts';
import { requireAdmitted } from '../../jobs/gate/tenancy.ts';
import type { AnyRepository, Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { requireOwnIdentity } from '../../model/collision.ts';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { isOutcome, requireValidSpec, specProblem } from '../../pass/steps.ts';
import { asRunBy } from './safety.ts';

/** A source, with the one thing that its mover mounts. A stream has none. */
type Chosen = { source: Source } & ({ claimName: string } | { claimName: undefined; nfs?: NonNullable<Source['nfs']> });

export type Recipe = Chosen & { policy: SnapshotPolicy; repository: AnyRepository; identity: FullIdentity };

const MAX_LABEL_LENGTH = 63;

/** The policy that the Snapshot may run: one of its own namespace, whose name fits into the `config` label. */
export function ownPolicyName({ metadata, spec: { policyRef } }: Snapshot): string | undefined {
  if (!policyRef?.name || policyRef.name.length > MAX_LABEL_LENGTH) return undefined;
  return (policyRef.namespace || metadata.namespace) === metadata.namespace ? policyRef.name : undefined;
}

/** The webhook may have been off, so this checks all that it would have. */
export async function resolveRecipe(draft: Draft<Snapshot>): Promise<Recipe | Outcome> {
  const { object, round, namespace } = draft;
  const policy = (await requireValidSpec(draft)) ?? (await findPolicy(draft));
  if (isOutcome(policy)) return policy;
  const chosen = chooseSource(object, policy);
  if (isOutcome(chosen)) return chosen;
  const ref = chooseRepository(object, policy);
  if (isOutcome(ref)) return ref;
  if (ref.kind === 'ClusterRepository' && round.settings.scope === 'namespaced') {
    return stalled(
      'InvalidSpec',
      'A namespaced install has no ClusterRepository. Use a Repository, or installScope: cluster.',
    );
  }
  const repository = round.view.repository(ref, namespace);
  if (!repository) return missing(repositoryKey(ref));
  const refusal = await requireAdmitted(round, repository, namespace);
  if (refusal) return refusal;

  const { source, claimName } = chosen;
  const sourcePath = sourcePathOf(source, claimName === undefined ? undefined : { namespace, name: claimName }) ?? '';
  const resolved = await resolveIdentity(policy, repository.spec.identityDefaults, sourcePath);
  if ('problem' in resolved) return stalled('InvalidSpec', resolved.problem);
  const recipe = {
    ...chosen,
    policy: asRunBy(object, policy),
    repository,
    identity: { ...resolved.identity, sourcePath },
  };
  return (await requireOwnIdentity(round, recipe)) ?? recipe;
}

async function findPolicy({ object, round, namespace }: Draft<Snapshot>): Promise<SnapshotPolicy | Outcome> {
  const name = ownPolicyName(object);
  if (!name) {
    const rule = `a SnapshotPolicy in the Snapshot's own namespace, of at most ${MAX_LABEL_LENGTH} characters`;
    return failed('InvalidSpec', `spec.policyRef must name ${rule}. Create the Snapshot beside its policy.`);
  }
  const policy = round.view.find('SnapshotPolicy', name, namespace);
  if (!policy || policy.metadata.deletionTimestamp) return missing(`SnapshotPolicy/${namespace}/${name}`);
  const problem = await specProblem(policy);
  return problem === undefined ? policy : stalled('InvalidSpec', `SnapshotPolicy ${name} is not valid. ${problem}`);
}

function missing(what: string): Outcome {
  return waiting(
    'MissingDependency',
    `${what} does not exist or is being deleted. Create it, or correct the reference.`,
    {
      event: 'Warning',
    },
  );
}

/** It never guesses a volume. */
function chooseSource(
  { metadata, spec: { source: wanted } }: Snapshot,
  { metadata: { name }, spec: { sources = [] } }: SnapshotPolicy,
): Chosen | Ending {
  const refuse = (why: string): Ending =>
    failed('InvalidSpec', `${why} A SnapshotSchedule or "kopiur snapshot now" makes the right Snapshots for a policy.`);
  if (!wanted && sources.some(({ pvcSelector }) => pvcSelector)) {
    return refuse(`SnapshotPolicy ${name} has a pvcSelector, so spec.source must say which claim to back up.`);
  }
  const index = wanted?.sourceIndex ?? 0;
  const source = sources[index];
  if (!source) return refuse(`spec.source.sourceIndex is ${index}, but SnapshotPolicy ${name} has no such source.`);
  const variant = variantOfSource(source);
  switch (variant.type) {
    case 'stream':
      return { source, claimName: undefined };
    case 'none':
      return failed('InvalidSpec', `Source ${index} of SnapshotPolicy ${name} is of no kind that is supported.`);
    case 'nfs':
      // The schema wants a claim in every spec.source, so that of an NFS source is a placeholder.
      return { source, claimName: undefined, nfs: variant.value };
    case 'pvc':
    case 'pvcSelector': {
      const target = wanted?.target.pvc ?? { name: source.pvc?.name ?? '', namespace: metadata.namespace };
      if (target.namespace !== metadata.namespace)
        return refuse("spec.source must name a claim in the Snapshot's own namespace.");
      if (source.pvc && source.pvc.name !== target.name) {
        return refuse(
          `spec.source names claim ${target.name}, but source ${index} of SnapshotPolicy ${name} is ${source.pvc.name}.`,
        );
      }
      return { source, claimName: target.name };
    }
  }
}

function chooseRepository({ metadata, spec }: Snapshot, policy: SnapshotPolicy): RepositoryRef | Ending {
  const refs = policyRepositories(policy);
  const key = spec.repository && repositoryKey(spec.repository, metadata.namespace);
  const ref = key || isMultiRepository(policy) ? refs.find((each) => repositoryKey(each) === key) : refs[0];
  const choices = refs.map((each) => repositoryKey(each)).join(', ');
  return (
    ref ??
    failed(
      'InvalidSpec',
      `spec.repository must name a repository of SnapshotPolicy ${policy.metadata.name}: ${choices}.`,
    )
  );
}

/** Whether the mover reads a copy of the claim. */
export function isStaged({ policy, claimName }: Recipe): boolean {
  return claimName !== undefined && policy.spec.copyMethod !== 'Direct';
}
