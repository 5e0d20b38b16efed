import { quote } from '@kopiur/shared/finding';
import { parseQuantity } from '@kopiur/shared/quantity';
import { type Remark, remarkOn } from '../build.ts';
import type { View } from '../view.ts';

export const STORAGE = ['spec', 'resources', 'requests', 'storage'];

/** A claim is not our kind, but its size is the value that apps set most. */
export function checkClaimSizes(view: View): Remark[] {
  return view.claims.flatMap((claim) => {
    const { value, isUnknown } = claim.at(...STORAGE);
    if (value === undefined || isUnknown || parseQuantity(String(value)) !== undefined) return [];
    const message = `${quote(String(value))} is not a quantity, so the cluster refuses the claim. Write a size such as 5Gi.`;
    return [remarkOn(claim.at(...STORAGE), 'error', 'claim-size', message)];
  });
}

/** Whether a finding may rest on a claim that git does not show: one of a chart, a StatefulSet or another operator. */
export function restsOnUnseenClaim({ code, message, about }: Remark, { cluster }: View): boolean {
  const isMissing = code === 'object-missing' && !message.includes('Did you mean');
  if (!about || !(isMissing || code === 'restore-unclaimed')) return false;
  const own = cluster.deliveries.find(({ resources }) => resources.includes(about));
  const makers = own?.resources.filter(({ kind }) => /^(HelmRelease|StatefulSet|Cluster)$/.test(kind)) ?? [];
  return (
    Boolean(own?.build.gaps.length) ||
    makers.some(({ document }) => isMissing || document.text.includes('dataSourceRef'))
  );
}
