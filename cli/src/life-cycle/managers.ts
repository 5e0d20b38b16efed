import type { KubeObject } from '@kopiur/shared/reader';

/** By a label or an annotation that each leaves. */
const MARKS = {
  'kustomize.toolkit.fluxcd.io/name': 'Flux',
  'argocd.argoproj.io/tracking-id': 'Argo CD',
  'argocd.argoproj.io/instance': 'Argo CD',
  'meta.helm.sh/release-name': 'Helm',
  'reconcile.external-secrets.io/data-hash': 'External Secrets',
  'reflector.v1.k8s.emberstack.com/reflects': 'Reflector',
};

/** What would undo an edit of this object, as far as that shows. */
export function managerOf({ metadata }: KubeObject): string | undefined {
  const [owner] = metadata.ownerReferences ?? [];
  if (owner) return `${owner.kind} ${owner.name}`;
  const marks = { ...metadata.labels, ...metadata.annotations };
  return Object.entries(MARKS).find(([key]) => key in marks)?.[1];
}
