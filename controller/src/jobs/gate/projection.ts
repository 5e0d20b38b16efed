// Copies of a repository's Secrets in a mover's namespace. A copy lives as long as its Job, not as long as its owner.

import { liesAhead } from '@kopiur/shared/future';
import { annotations, labels } from '@kopiur/shared/names';
import { hasFinished } from '../../kube/jobs.ts';
import type { Job, Restore, Secret, Unsaved } from '../../kube/objects.ts';
import { conditionOf } from '../../pass/conditions.ts';
import { mergePatch } from '../../pass/merge-patch.ts';
import { managedObject, type Plan } from '../../pass/plan.ts';
import { once, type Planner } from '../../pass/planner.ts';
import type { Round } from '../../pass/round.ts';
import { type Copy, PROJECTED } from '../pod/access.ts';

/** How long a copy may wait for a Job that was never created, because the pass died between the two. */
const UNCLAIMED_MS = 2 * 60_000;

export function project(plan: Plan, { name, namespace, source, owner, existing }: Copy): void {
  const stamps = {
    [annotations.projectedFrom]: `${source.metadata.namespace}/${source.metadata.name}`,
    // It always changes, so a sweep that planned to delete the old copy loses its precondition.
    [annotations.projectedAt]: new Date(plan.round.now).toISOString(),
  };
  if (existing) {
    const data = mergePatch(existing.data ?? {}, source.data ?? {}) ?? {};
    plan.patch(existing, { metadata: { annotations: stamps }, data });
  } else {
    const metadata = {
      name,
      namespace,
      annotations: stamps,
      labels: { ...PROJECTED, [labels.appComponent]: 'credentials' },
    };
    const copy: Unsaved<Secret> = { ...managedObject('Secret', metadata, owner), type: source.type, data: source.data };
    plan.create(copy);
  }
  plan.count('secrets_projected_total', { namespace });
}

/** Well over `UNCLAIMED_MS`, so that several passes get to look. */
const SWEEP_AFTER_FAILURE_MS = 3600_000;

/** The copies that exist. It looks only while a Job that used one is around, or may just have been deleted. */
export async function projectedCopies({ view, settings, now }: Round): Promise<readonly Secret[]> {
  if (!settings.features.credentialProjection) return [];
  // Other work starts a Job again when one vanishes. A Restore fails.
  const justFailed = (restore: Restore): boolean =>
    restore.status?.phase === 'Failed' &&
    now - Date.parse(conditionOf(restore, 'Stalled')?.lastTransitionTime ?? '') < SWEEP_AFTER_FAILURE_MS;
  const inUse = view.jobs().some(({ metadata }) => metadata.labels?.[labels.credsScope]);
  if (!inUse && !view.all('Restore').some(justFailed)) return [];
  return view.list('Secret', { labelSelector: `${labels.credsScope}=cr` });
}

/** Deletes each copy that no Job can still load. */
export const planProjectedSecrets: Planner = once('projected Secrets', async (plan) => {
  const { view, now } = plan.round;
  for (const copy of await projectedCopies(plan.round)) {
    const projectedAt = Date.parse(copy.metadata.annotations?.[annotations.projectedAt] ?? '');
    if (Number.isNaN(projectedAt)) continue;
    const users = view.jobs().filter((job) => loads(job, copy));
    const isOld = now - projectedAt > UNCLAIMED_MS || liesAhead(projectedAt, now);
    const spent = users.length > 0 ? users.every(hasFinished) : isOld;
    if (!spent || copy.metadata.deletionTimestamp) continue;
    plan.delete(copy);
    plan.count('creds_secrets_reaped_total', { by: 'terminal' });
  }
});

function loads(job: Job, { metadata: { name, namespace } }: Secret): boolean {
  if (job.metadata.namespace !== namespace) return false;
  return (job.spec?.template.spec?.containers ?? []).some(
    ({ env = [], envFrom = [] }) =>
      env.some(({ valueFrom }) => valueFrom?.secretKeyRef?.name === name) ||
      envFrom.some(({ secretRef }) => secretRef?.name === name),
  );
}
