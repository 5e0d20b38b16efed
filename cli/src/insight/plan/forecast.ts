// What the next pass would do.

import { type Api, holdNotices, type Notice, type Settings } from '@kopiur/controller/kube';
import { describeAction, dryRun, loadPlanners, systemClock, View } from '@kopiur/controller/plan';
import type { Hold } from '@kopiur/shared/api';
import { messageOf } from '@kopiur/shared/log';
import type { KubeObject } from '@kopiur/shared/reader';
import { nameOf } from '../../cluster/read.ts';
import { overlay } from './overlay.ts';
import { deletedUids, type Fate, fatesOf, holdsAfter } from './retention.ts';

export interface Forecast {
  actions: string[];
  retention: { policy: string; snapshots: Fate[] }[];
  holds: (Hold & { policy: string })[];
  notices: Notice[];
  errors: string[];
}

/** As if `manifests` were applied. `namespace` narrows the answer, but never hides a namespace that they touch. */
export async function forecast(
  stored: Api,
  settings: Settings,
  manifests: readonly KubeObject[],
  namespace: string | undefined,
): Promise<Forecast> {
  const now = systemClock.now();
  const api = await overlay(stored, manifests, now);
  const results = await dryRun({ api, clock: systemClock, settings, planners: await loadPlanners() });
  const round = { view: new View(api, settings), now, settings };
  await round.view.read(['everywhere']);

  const namespaces = new Set([undefined, namespace, ...manifests.map(({ metadata }) => metadata.namespace)]);
  const shown = (object?: Pick<KubeObject, 'metadata'>): boolean =>
    !namespace || namespaces.has(object?.metadata.namespace);
  const actions = results.flatMap((result) => ('planned' in result ? result.planned.actions : []));
  const deleted = deletedUids(actions);
  const policies = round.view.all('SnapshotPolicy').filter(shown);
  const fates = policies.map(async (policy) => ({
    policy: nameOf(policy),
    snapshots: await fatesOf(round, policy, deleted),
  }));
  const held = policies.map((policy) => ({ policy, holds: holdsAfter(actions, policy) }));
  return {
    actions: actions.filter(({ target }) => shown(target)).map(describeAction),
    retention: await Promise.all(fates),
    holds: held.flatMap(({ policy, holds }) => holds.map((hold) => ({ policy: nameOf(policy), ...hold }))),
    notices: held.flatMap(({ policy, holds }) => holdNotices(policy, holds, now)),
    errors: results.flatMap((result) =>
      'error' in result && shown(result.task.subject) ? `${result.task.name}: ${messageOf(result.error)}` : [],
    ),
  };
}
