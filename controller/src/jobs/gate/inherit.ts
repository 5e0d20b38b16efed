import { type MoverSpec, variantOf } from '@kopiur/shared/api';
import { isEmptySelector, matchesSelector } from '@kopiur/shared/selector';
import type { Pod } from '../../kube/objects.ts';
import type { View } from '../../pass/view.ts';
import type { SecurityLayer } from '../pod/security.ts';
import { mountsClaim, workloads } from './workloads.ts';

export type Inheritance = { layer: SecurityLayer; from: string } | { missing: string };

export interface Heir {
  namespace: string;
  /** The claim that is backed up, for `pvcConsumer`. */
  sourceClaim?: string | undefined;
  /** What the backup recorded, for `snapshot`. */
  recorded?: Inheritance | undefined;
}

/** The security contexts that `inheritSecurityContextFrom` points at, or why there are none. */
export async function inherit(
  view: View,
  wanted: NonNullable<MoverSpec['inheritSecurityContextFrom']>,
  { namespace, sourceClaim, recorded }: Heir,
): Promise<Inheritance> {
  const from = variantOf(wanted);
  switch (from.type) {
    case 'snapshot':
      return recorded ?? { missing: 'no backup has recorded an identity' };
    case 'pvcConsumer': {
      if (!sourceClaim) return { missing: 'the source is not a claim, so no pod consumes it' };
      const pod = (await workloads(view, namespace)).find((each) => mountsClaim(each, sourceClaim));
      return pod ? fromPod(pod, from.value.container) : { missing: `no pod mounts claim ${sourceClaim}` };
    }
    case 'workloadSelector': {
      const { podSelector, container } = from.value;
      if (isEmptySelector(podSelector)) {
        return { missing: 'the podSelector is empty' };
      }
      const pod = (await workloads(view, namespace)).find(({ metadata }) =>
        matchesSelector(podSelector, metadata.labels),
      );
      return pod ? fromPod(pod, container) : { missing: 'no pod matches the podSelector' };
    }
  }
}

function fromPod({ metadata, spec }: Pod, wanted: string | undefined): Inheritance {
  const container = spec?.containers.find(({ name }) => !wanted || name === wanted);
  if (!container) return { missing: `pod ${metadata.name} has no container ${wanted}` };
  const [securityContext, podSecurityContext] = [container.securityContext, spec?.securityContext];
  if (Object.keys({ ...securityContext, ...podSecurityContext }).length === 0) {
    return { missing: `pod ${metadata.name} sets no security context` };
  }
  return { layer: { source: 'inherited', securityContext, podSecurityContext }, from: `pod ${metadata.name}` };
}
