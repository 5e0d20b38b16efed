// Bringing the web UI's objects in step, and removing them.
import { annotations } from '@kopiur/shared/names';
import * as v from 'valibot';
import type { RepositoryDraft } from '../../../model/connect.ts';
import type { Seen } from '../../../pass/actions.ts';
import type { Outcome } from '../../../pass/conditions.ts';
import { note } from '../../../pass/draft.ts';
import { mergePatch } from '../../../pass/merge-patch.ts';
import type { Deployment, Service } from './objects.ts';
import { belongsTo, nameTaken, selectorOf } from './site.ts';

/** The keys that came from `service.annotations`. Others on the Service are a load balancer's, and stay. */
const ANNOTATED = note('serviceAnnotations', v.array(v.string()));

export async function applyDeployment(
  draft: RepositoryDraft,
  wanted: Deployment,
): Promise<{ available: boolean } | Outcome> {
  const { name, namespace } = wanted.metadata;
  const existing = await draft.round.view.get('Deployment', name, namespace);
  if (existing && !belongsTo(existing, draft.object)) return nameTaken(existing);
  if (existing && hashOf(existing) === hashOf(wanted)) {
    const { observedGeneration, updatedReplicas, availableReplicas } = existing.status ?? {};
    return {
      available: observedGeneration === existing.metadata.generation && Boolean(updatedReplicas && availableReplicas),
    };
  }
  if (!existing) draft.create(wanted);
  else
    draft.patch(existing, {
      spec: { template: mergePatch(existing.spec?.template ?? {}, wanted.spec?.template ?? {}) },
    });
  const loaded = wanted.spec?.template.spec?.containers[0]?.env?.map(({ valueFrom }) => valueFrom?.secretKeyRef?.name);
  for (const secret of await objectsOf(draft, 'Secret', namespace)) {
    if (!loaded?.includes(secret.metadata.name)) draft.delete(secret);
  }
  return { available: false };
}

function hashOf({ spec }: Deployment): string | undefined {
  return spec?.template.metadata?.annotations?.[annotations.serverSpecHash];
}

/** It is patched and never replaced, so that it keeps its addresses. */
export async function applyService(draft: RepositoryDraft, wanted: Service): Promise<Outcome | undefined> {
  const { name, namespace, annotations: ours = {} } = wanted.metadata;
  const existing = await draft.round.view.get('Service', name, namespace);
  if (existing && !belongsTo(existing, draft.object)) return nameTaken(existing);
  if (existing) {
    const keys = [...(draft.recall(ANNOTATED) ?? []), ...Object.keys(ours)];
    const present = Object.entries(existing.metadata.annotations ?? {}).filter(([key]) => keys.includes(key));
    const drift = mergePatch(managedPart(existing, Object.fromEntries(present)), managedPart(wanted, ours));
    if (drift) draft.patch(existing, drift);
  } else draft.create(wanted);
  draft.remember(ANNOTATED, Object.keys(ours).length > 0 ? Object.keys(ours) : undefined);
  return undefined;
}

function managedPart({ spec }: Service, noted: Record<string, string>): object {
  const ports = spec?.ports?.map(({ name, port, targetPort }) => ({ name, port, targetPort }));
  return { metadata: { annotations: noted }, spec: { type: spec?.type, selector: spec?.selector, ports } };
}

export async function removeObjects(draft: RepositoryDraft, namespace: string): Promise<void> {
  for (const kind of ['Deployment', 'Service', 'Secret'] as const) {
    for (const object of await objectsOf(draft, kind, namespace)) draft.delete(object);
  }
  draft.remember(ANNOTATED, undefined);
}

async function objectsOf(
  { round, object: repository }: RepositoryDraft,
  kind: 'Deployment' | 'Service' | 'Secret',
  namespace: string,
): Promise<Seen[]> {
  const labelSelector = Object.entries(selectorOf(repository))
    .map((pair) => pair.join('='))
    .join(',');
  return (await round.view.list(kind, { namespace, labelSelector })).filter((each) => belongsTo(each, repository));
}
