// Starting the app again is a rollback's debt.

import { finalizers } from '@kopiur/shared/names';
import * as v from 'valibot';
import type { Debt } from '../../../flows/undo/debt.ts';
import { mountsClaim, workloads } from '../../../jobs/gate/workloads.ts';
import type { Pod, Restore } from '../../../kube/objects.ts';
import { type App, appsIn, appsOn, deletesClaimsWhenScaled, replicasOf } from '../../../model/claims/apps.ts';
import { rollbacksIn } from '../../../model/claims/rollbacks.ts';
import type { RestoreDraft } from '../fill.ts';
import { type State, stateNote, stateOf, update } from './state.ts';

type Stopped = State['apps'][number];

export const START_APPS: Debt<Restore, State> = {
  note: stateNote,
  finalizer: finalizers.startApps,
  givenUp: 'The rollback was given up, so that the app need not wait.',
  pay: startApps,
};

/** Those that are pending or shutting down too. */
export async function podsOnClaim(draft: RestoreDraft, claim: string): Promise<Pod[]> {
  return (await workloads(draft.round.view, draft.namespace)).filter((pod) => mountsClaim(pod, claim));
}

/**
 * Scales to zero whatever uses the claim, again if someone has scaled it up. The fence would hold without that, but a
 * ReplicaSet whose pods are refused backs off, and would then be slow to start them.
 */
export async function keepStopped(draft: RestoreDraft): Promise<void> {
  const { claim, apps: known } = stateOf(draft);
  const all = await appsIn(draft.round.view, draft.namespace);
  const users = appsOn(claim.name, all, await podsOnClaim(draft, claim.name));
  const elsewhere = stoppedByOthers(draft);
  const added = users
    .filter((app) => !entryOf(known, app))
    .map((app) => entryOf(elsewhere, app) ?? { kind: app.kind, name: app.metadata.name, replicas: replicasOf(app) })
    .filter(({ replicas }) => replicas > 0);
  if (added.length > 0) update(draft, { apps: [...known, ...added] });
  for (const app of users) if (replicasOf(app) > 0 && !deletesClaimsWhenScaled(app)) draft.scale(app, 0);
}

/** One that someone else has scaled up keeps their number. One that another rollback needs stopped is left to that. */
async function startApps(draft: RestoreDraft): Promise<undefined> {
  const { apps } = stateOf(draft);
  const stillNeeded = stoppedByOthers(draft, ({ status }) => status?.rollback?.fencedClaim !== undefined);
  for (const app of apps.length > 0 ? await appsIn(draft.round.view, draft.namespace) : []) {
    const entry = entryOf(apps, app);
    if (entry && replicasOf(app) === 0 && !entryOf(stillNeeded, app)) draft.scale(app, entry.replicas);
  }
  draft.remember(stateNote, undefined);
}

/** An app with two claims may be stopped by two rollbacks, and only the first has seen its replicas. */
function stoppedByOthers(draft: RestoreDraft, counts: (other: Restore) => boolean = () => true): Stopped[] {
  return rollbacksIn(draft.round, draft.namespace)
    .filter((other) => other.metadata.uid !== draft.object.metadata.uid && counts(other))
    .flatMap(({ status }) => {
      const parsed = v.safeParse(stateNote.schema, status?.pass?.[stateNote.key]);
      return parsed.success ? parsed.output.apps : [];
    });
}

function entryOf(entries: readonly Stopped[], { kind, metadata }: App): Stopped | undefined {
  return entries.find((entry) => entry.kind === kind && entry.name === metadata.name);
}
