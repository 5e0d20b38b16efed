// RepositoryReplication: a copy of every blob, on other storage.

import { backendName, credentialSecret } from '@kopiur/shared/backend';
import { credentialKeys } from '@kopiur/shared/mover/connection';
import { GROUP } from '@kopiur/shared/resources';
import { clear, type Use } from '../../jobs/gate/clear.ts';
import { missingCredential } from '../../jobs/gate/credentials.ts';
import { readyRepository } from '../../jobs/gate/ready.ts';
import { requireAdmitted } from '../../jobs/gate/tenancy.ts';
import type { Launch } from '../../jobs/run/launch.ts';
import type { AnyRepository, RepositoryReplication } from '../../kube/objects.ts';
import type { Outcome } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';
import { forEach, type Planner } from '../../pass/planner.ts';
import { isOutcome, requireValidSpec } from '../../pass/steps.ts';
import { guardOf, reportRefusal } from './protection.ts';
import { DESTINATION_PREFIX, holdSuspended, replicate, requirePair } from './run.ts';

type MirrorDraft = Draft<RepositoryReplication>;

export const planMirrors: Planner = forEach('RepositoryReplication', async (draft) => {
  const { object, round, namespace, status } = draft;
  const gate = await passGates(draft);
  const { tiers } = await replicate(draft, {
    op: 'sync',
    infix: 'repl',
    component: 'replication',
    ownerLabel: `${GROUP}/replication`,
    source: round.view.repository(object.spec.sourceRef, namespace),
    hold: isOutcome(gate) ? gate : undefined,
    prepare: async () => (isOutcome(gate) ? gate : prepare(draft, gate)),
    record({ blobs, bytes, refusal }, { endedAt }) {
      const protection = reportRefusal(draft, refusal);
      if (protection) return protection;
      Object.assign(status, { lastReplicated: endedAt, lastReplicatedBlobs: blobs, lastReplicatedBytes: bytes });
      return undefined;
    },
  });
  status.destinationBackend = backendName(object.spec.destination);
  status.nextScheduledAt = object.spec.suspend ? undefined : tiers.run?.nextAt;
});

/** The source, if a run may start. */
async function passGates(draft: MirrorDraft): Promise<AnyRepository | Outcome> {
  const { object, round, namespace } = draft;
  const source =
    (await requireValidSpec(draft)) ??
    holdSuspended(draft) ??
    readyRepository(draft, object.spec.sourceRef, 'WaitingForRepository');
  if (isOutcome(source)) return source;
  const refusal = await requireAdmitted(round, source, namespace);
  return refusal ?? requirePair(source.spec.backend, object.spec.destination, 'destination') ?? source;
}

async function prepare(draft: MirrorDraft, repository: AnyRepository): Promise<Launch | Outcome> {
  const { mover, sync: options } = draft.object.spec;
  const second = destinationOf(draft, repository);
  if (isOutcome(second)) return second;
  const clearance = await clear(draft, {
    where: 'own',
    repository,
    readOnly: true,
    mover: { recipes: [mover] },
    second,
    slot: 'wait',
  });
  if (isOutcome(clearance)) return clearance;
  const [source, destination] = [clearance.first.connection, clearance.second.connection];
  return { clearance, order: { op: 'sync', source, destination, options, guard: guardOf(draft, repository) } };
}

/** A backend that names no Secret would fall back on the source's, whose keys must never go to other storage. */
function destinationOf({ object, namespace }: MirrorDraft, source: AnyRepository): Use | Outcome {
  const backend = object.spec.destination;
  const passwordOnly = credentialSecret(backend) === undefined;
  const { required, anyOf } = credentialKeys(backend);
  if (passwordOnly && required.length + anyOf.length > 0) {
    const message = `spec.destination names no Secret, and the source's keys are never sent there. Set its auth.secretRef to a Secret in namespace ${namespace}.`;
    return missingCredential('MissingCredentialsSecret', message);
  }
  // As if the repository were in this namespace, so that the destination's CA bundle is looked for here.
  const repository = { ...source, metadata: { ...source.metadata, namespace } };
  return { repository, backend, envPrefix: DESTINATION_PREFIX, passwordOnly };
}
