// An app that was copied from its neighbour, and still has the neighbour's name.

import { quote } from '@kopiur/shared/finding';
import { groupBy } from '@kopiur/shared/group';
import { type Remark, remarkOn } from '../build.ts';
import type { Resource } from '../resource.ts';
import { isNamedAfterApp, type View } from '../view.ts';

const NAME = ['metadata', 'name'];

export function checkNames(view: View): Remark[] {
  return [...view.namesakes.flatMap((group) => checkNamesakes(group, view)), ...checkPasted(view)];
}

function checkNamesakes([first, ...others]: Resource[], { severity }: View): Remark[] {
  return others.map((resource) => {
    const { variable } = resource.at(...NAME);
    const owner = first?.app ? `${first.app.kind} ${first.app.name}` : first?.trail[0];
    const fix = variable ? `Give ${variable.name} a value of its own.` : 'Rename or remove one.';
    const message = `${resource.kind} ${quote(resource.name)} is also applied by ${owner}, so each would overwrite the other. ${fix}`;
    return { ...remarkOn(resource.at(...NAME), severity, 'duplicate-object', message), spot: variable?.spot };
  });
}

/** In another namespace nothing clashes, but the app's own claim goes without a backup. */
function checkPasted(view: View): Remark[] {
  const policies = view.all('SnapshotPolicy').map(({ resource }) => resource);
  const byName = groupBy(policies, ({ name }) => name);
  return policies.flatMap((policy) => {
    const { variable } = policy.at(...NAME);
    if (!variable || isNamedAfterApp(policy)) return [];
    const original = byName.get(policy.name)?.find(({ app }) => app?.name === variable.value);
    if (!original) return [];
    const message = `${variable.name} is ${quote(variable.value ?? '')}, the name of an app in namespace ${original.namespace}, but this is ${policy.app?.name}. If it was pasted, correct it.`;
    return [{ ...remarkOn(policy.at(...NAME), 'warning', 'variable-pasted', message), spot: variable.spot }];
  });
}
