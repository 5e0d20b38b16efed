import type { KubeObject } from '@kopiur/shared/reader';
import { resourcePath, resources } from '@kopiur/shared/resources';
import { type Address, type Api, addressOf, hasStatus } from './api.ts';
import type { Request, Transport } from './transport.ts';

const PAGE_SIZE = 1000;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';

interface Page {
  items: KubeObject[] | null;
  metadata: { continue?: string };
}

/** The `Api` of a real API server. */
export function createApi(transport: Transport): Api {
  // The API server guarantees the envelope (kind, metadata, items). What lies inside is parsed by its reader.
  const call = <T = KubeObject>(request: Request): Promise<T> => transport.json(request) as Promise<T>;
  const pathOf = ({ kind, namespace, name }: Address): string => resourcePath(kind, namespace, name);

  return {
    async get(address, { metadataOnly } = {}) {
      try {
        return await call({ path: pathOf(address), accept: metadataOnly ? METADATA_ONLY : undefined });
      } catch (error) {
        if (hasStatus(error, 404)) return undefined;
        throw error;
      }
    },

    async *pages(kind, { namespace, labelSelector, fieldSelector } = {}) {
      const { apiVersion } = resources[kind];
      const fetchPage = (from?: string): Promise<Page> => {
        const query = { labelSelector, fieldSelector, limit: PAGE_SIZE, continue: from };
        const page = call<Page>({ path: resourcePath(kind, namespace), query });
        // A reader that stops early leaves this page unawaited.
        page.catch(() => undefined);
        return page;
      };
      for (let next: Promise<Page> | undefined = fetchPage(); next; ) {
        const { items, metadata }: Page = await next;
        // The API server encodes the next page while this one is parsed.
        next = metadata.continue ? fetchPage(metadata.continue) : undefined;
        // Lists of built-in kinds leave kind and apiVersion out of their items.
        yield (items ?? []).map((item) => Object.assign(item, { kind, apiVersion }));
      }
    },

    create(object) {
      const { kind, namespace } = addressOf(object);
      return call({ method: 'POST', path: resourcePath(kind, namespace), body: object });
    },

    patch(address, patch, subresource) {
      const path = subresource ? `${pathOf(address)}/${subresource}` : pathOf(address);
      return call({ method: 'PATCH', path, body: patch, contentType: 'application/merge-patch+json' });
    },

    async delete(address, preconditions) {
      const body = { propagationPolicy: 'Background', preconditions };
      const answer = await call({ method: 'DELETE', path: pathOf(address), body });
      return answer.kind === address.kind && answer.metadata.finalizers?.length ? answer : undefined;
    },

    logs: (namespace, pod, query = {}) => transport.text({ path: `${resourcePath('Pod', namespace, pod)}/log`, query }),
  };
}
