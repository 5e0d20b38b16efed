// Who a mover runs as and with what: the layers of settings, inheritance, and the privileged gate.

import type { Reason } from '@kopiur/shared/api/reason';
import { annotations } from '@kopiur/shared/names';
import { type Outcome, stalled, waiting } from '../../pass/conditions.ts';
import { Draft } from '../../pass/draft.ts';
import type { Plan } from '../../pass/plan.ts';
import { isOutcome } from '../../pass/steps.ts';
import { type Mover, type MoverLayers, mergeMover } from '../pod/mover.ts';
import { idOf, overlay, privilegesOf, type Security, type SecurityLayer } from '../pod/security.ts';
import { type Heir, type Inheritance, inherit } from './inherit.ts';

export interface MoverRequest extends MoverLayers, Heir {
  /** Takes the place of an inherited identity where no recipe asks for one. */
  assumed?: SecurityLayer | undefined;
}

/**
 * The mover for a run in the requester's namespace, or what holds it. On a `Draft` it also keeps the conditions
 * `SecurityContextInherited`, `SecurityContextResolved` and `MoverPermitted`.
 */
export async function prepareMover(plan: Plan, request: MoverRequest): Promise<Mover | Outcome> {
  const draft = plan instanceof Draft ? plan : undefined;
  const recipes = request.recipes ?? [];
  const wanted = overlay(recipes).inheritSecurityContextFrom;
  const inheritance = wanted && (await inherit(plan.round.view, wanted, request));
  const explicitUid = recipes.some((recipe) => recipe && idOf(recipe, 'runAsUser') !== undefined);
  if (inheritance && 'missing' in inheritance && !explicitUid) {
    const message = `The mover cannot inherit an identity: ${inheritance.missing}. Start the workload, or set mover.securityContext.runAsUser as a fallback.`;
    return waiting('InheritSourceMissing', message, { blocks: 'SecurityContextResolved', event: 'Warning' });
  }
  draft?.clear('SecurityContextResolved', 'InheritSourceResolved', "The mover's identity is known.");
  const mover = mergeMover(request, inheritance && 'layer' in inheritance ? inheritance.layer : request.assumed);
  // A restore reports on a recorded identity itself, as only it knows the Snapshot.
  if (draft && inheritance && !('snapshot' in wanted)) reportInheritance(draft, inheritance, mover.security);

  const permitted = await permit(plan, mover, request.namespace);
  if (isOutcome(permitted)) return permitted;
  if (mover.privilegedMode && mover.security.container.runAsUser !== 0) {
    const message =
      'privilegedMode adds capabilities only to a root mover. Set mover.securityContext.runAsUser: 0, or remove it.';
    draft?.setCondition('PrivilegedModeEffective', false, 'PrivilegedModeInert', message, 'Warning');
  }
  return mover;
}

export async function permit(plan: Plan, mover: Mover, namespace: string): Promise<Mover | Outcome> {
  const refusal = await requirePermitted(plan, mover, namespace);
  if (!refusal && plan instanceof Draft) plan.clear('MoverPermitted', 'Permitted', 'The mover may run.');
  return refusal ?? mover;
}

function reportInheritance(draft: Draft, inheritance: Inheritance, { container, uidSource }: Security): void {
  const report = (applied: boolean, reason: Reason, message: string): void =>
    draft.setCondition('SecurityContextInherited', applied, reason, message, applied ? undefined : 'Warning');
  const uid = container.runAsUser;
  if ('missing' in inheritance) {
    report(
      false,
      'InheritFallback',
      `Nothing was inherited (${inheritance.missing}), so the mover runs as its own uid ${uid}.`,
    );
  } else if (idOf(inheritance.layer, 'runAsUser') === undefined) {
    report(
      false,
      'InheritPinnedNoUid',
      `The spec of ${inheritance.from} sets no uid to inherit. Set runAsUser there or on the mover.`,
    );
  } else if (uidSource !== 'inherited' && uid !== idOf(inheritance.layer, 'runAsUser')) {
    report(
      false,
      'InheritOverridden',
      `The mover's own runAsUser ${uid} replaces that of ${inheritance.from}. Remove it to inherit.`,
    );
  } else {
    report(true, 'InheritApplied', `The mover runs as uid ${uid}, like ${inheritance.from}.`);
  }
}

/** It checks the merged contexts, since an inherited or recorded identity can be root too. */
export async function requirePermitted({ round }: Plan, mover: Mover, namespace: string): Promise<Outcome | undefined> {
  const privileges = [...(mover.privilegedMode ? ['privilegedMode: true'] : []), ...privilegesOf(mover.security)];
  // A namespaced install cannot read Namespaces, and its owner has only the one.
  if (privileges.length === 0 || round.settings.scope === 'namespaced') return undefined;
  const found = await round.view.get('Namespace', namespace);
  if (found?.metadata.annotations?.[annotations.privilegedMovers] === 'true') return undefined;
  return stalled(
    'PrivilegedMoverNotPermitted',
    `The mover is privileged (${privileges.join(', ')}), and namespace ${namespace} has not opted in. ` +
      `Run: kubectl annotate namespace ${namespace} ${annotations.privilegedMovers}=true`,
    { blocks: 'MoverPermitted' },
  );
}
