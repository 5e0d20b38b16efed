// Which claims of a GitOps repository have a policy that runs.

import { groupBy } from '@kopiur/shared/group';
import { isInScope } from '../manifests/gitops/clusters.ts';
import { protectionsIn } from '../manifests/gitops/protection.ts';
import type { View } from '../manifests/gitops/view.ts';

/** Worst first. */
export const GIT_STATES = ['unprotected', 'unscheduled', 'suspended', 'scheduled'] as const;

export interface GitCoverage {
  cluster: string;
  namespace: string | undefined;
  claim: string;
  state: (typeof GIT_STATES)[number];
  policy: string | undefined;
  file: string;
}

/** Of the claims within `scope`, and of the namespace `only` if there is one. */
export async function coverageInGit(
  views: readonly View[],
  scope: string,
  only: string | undefined,
): Promise<GitCoverage[]> {
  const rows: GitCoverage[] = [];
  for (const view of views) {
    const protections = groupBy(await protectionsIn(view), ({ namespace, volume }) => `${namespace}/${volume}`);
    for (const claim of view.claims) {
      const { namespace, name, document } = claim;
      if (!isInScope(claim, scope) || (only && only !== namespace)) continue;
      const own = protections.get(`${namespace ?? 'default'}/${name}`) ?? [];
      const best = own.find(({ state }) => state === 'scheduled') ?? own[0];
      const [state, policy] = [best?.state ?? ('unprotected' as const), best?.policy.resource.name];
      rows.push({ cluster: view.cluster.name, namespace, claim: name, state, policy, file: document.source.name });
    }
  }
  return rows.sort((a, b) => GIT_STATES.indexOf(a.state) - GIT_STATES.indexOf(b.state));
}
