// The cluster as it would be with some manifests applied. It cannot be written to.

import { type Api, addressOf, describe, listAll, timestamp } from '@kopiur/controller/kube';
import { isKopiurKind } from '@kopiur/shared/api';
import { parseStored } from '@kopiur/shared/api/parse';
import type { KubeObject } from '@kopiur/shared/reader';
import { remember } from '@kopiur/shared/remember';
import { isResourceKind, resources } from '@kopiur/shared/resources';
import { sameJson } from '@kopiur/shared/validate/same-json';
import { recordOf } from '../../base/values.ts';
import { nameOf } from '../../cluster/read.ts';

/** Each list is read once, so that whoever asks again sees the same cluster. */
export async function overlay(api: Api, manifests: readonly KubeObject[], now: number): Promise<Api> {
  const applied = new Map<string, KubeObject>();
  for (const manifest of manifests) {
    if (!isResourceKind(manifest.kind) || resources[manifest.kind].apiVersion !== manifest.apiVersion) continue;
    applied.set(nameOf(manifest), asApplied(manifest, await api.get(addressOf(manifest)), now));
  }
  const lists = new Map<string, Promise<KubeObject[]>>();
  const refuse = (): never => {
    throw new Error('A plan never writes.');
  };
  return {
    ...api,
    get: async (address, options) => applied.get(describe(address)) ?? api.get(address, options),
    async *pages(kind, options = {}) {
      const { namespace, labelSelector, fieldSelector } = options;
      const key = JSON.stringify([kind, namespace, labelSelector, fieldSelector]);
      const stored = await remember(lists, key, () => listAll(api, kind, options));
      const objects = new Map(stored.map((object) => [nameOf(object), object]));
      for (const [name, object] of applied) {
        // Selectors pick the operator's own Jobs and pods, which no manifest adds to.
        const inScope = object.kind === kind && (!namespace || object.metadata.namespace === namespace);
        if (objects.has(name) || (inScope && !labelSelector && !fieldSelector)) objects.set(name, object);
      }
      yield [...objects.values()];
    },
    create: refuse,
    patch: refuse,
    delete: refuse,
  };
}

/**
 * A Kopiur spec is replaced whole, as under GitOps. A server-side dry run would keep a count of the retention that
 * another manager owns, and so hide what removing it erases.
 */
export function asApplied(manifest: KubeObject, stored: KubeObject | undefined, now: number): KubeObject {
  const { name, namespace, labels, annotations } = manifest.metadata;
  const base = stored?.metadata ?? { name, namespace, uid: crypto.randomUUID(), creationTimestamp: timestamp(now) };
  const changed = !stored || !sameJson(specOf(manifest), specOf(stored));
  const metadata = {
    ...base,
    labels: { ...base.labels, ...labels },
    annotations: { ...base.annotations, ...annotations },
    generation: (base.generation ?? 0) + Number(changed),
  };
  // Kubernetes fills in parts of its own kinds, such as a claim's volume.
  const spec = isKopiurKind(manifest.kind) ? manifest.spec : { ...recordOf(stored?.spec), ...recordOf(manifest.spec) };
  return { ...stored, ...manifest, ...secretData(manifest), metadata, spec, status: stored?.status };
}

/** With its defaults, which a stored spec has and a manifest lacks. */
function specOf(object: KubeObject): unknown {
  const parsed = isKopiurKind(object.kind) ? parseStored(object.kind, object) : undefined;
  return parsed && 'object' in parsed ? parsed.object.spec : object.spec;
}

function secretData({ kind, data, stringData }: KubeObject & { data?: unknown; stringData?: unknown }): object {
  if (kind !== 'Secret') return {};
  const encoded = Object.entries(recordOf(stringData)).map(([key, text]) => [
    key,
    Buffer.from(String(text)).toString('base64'),
  ]);
  return { data: { ...recordOf(data), ...Object.fromEntries(encoded) } };
}
