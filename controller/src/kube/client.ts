import type { KubeObject } from '@kopiur/shared/reader';
import { resourcePath } from '@kopiur/shared/resources';
import * as v from 'valibot';
import { type Address, type Api, ApiError, addressOf, type Change, hasStatus } from './api.ts';
import type { Access, Request, Transport } from './transport.ts';
import { servedVersions } from './versions.ts';

/** The API server's own limit for one request. */
const LIST_TIMEOUT_MS = 60_000;
/**
 * Small enough to arrive in that time from a busy server, and large enough that most lists are one page. Before
 * Kubernetes 1.34, every page after the first is decoded from etcd, at three times the cost.
 */
const PAGE_SIZE = 5000;
const MERGE_PATCH = 'application/merge-patch+json';
const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';

/** The `Api` of a real API server. */
export function createApi(transport: Transport<Access>): Api {
  // The API server guarantees the envelope (kind, metadata, items). What lies inside is parsed by its reader.
  const call = (request: Request): Promise<KubeObject> => transport.json(request) as Promise<KubeObject>;
  const versionOf = servedVersions(transport);
  const pathOf = async ({ kind, namespace, name }: Address): Promise<string> =>
    resourcePath(kind, namespace, name, await versionOf(kind));

  return {
    async get(address, { metadataOnly } = {}) {
      try {
        return await call({ path: await pathOf(address), accept: metadataOnly ? METADATA_ONLY : undefined });
      } catch (error) {
        if (hasStatus(error, 404)) return undefined;
        throw error;
      }
    },

    async *pages(kind, { namespace, labelSelector, fieldSelector } = {}) {
      const apiVersion = await versionOf(kind);
      const request = {
        path: resourcePath(kind, namespace, undefined, apiVersion),
        query: { labelSelector, fieldSelector, limit: PAGE_SIZE },
      };
      for await (const items of transport.items({ ...request, timeoutMs: LIST_TIMEOUT_MS })) {
        // Lists of built-in kinds leave kind and apiVersion out of their items.
        yield (items as KubeObject[]).map((item) => Object.assign(item, { kind, apiVersion }));
      }
    },

    async latestVersion(kind, namespace) {
      const list = await call({ path: resourcePath(kind, namespace), query: { limit: 1 } });
      return list.metadata.resourceVersion ?? '';
    },

    async changesSince(kind, resourceVersion, namespace) {
      const query = { watch: 1, timeoutSeconds: 1, resourceVersion };
      const lines = await transport.text({ path: resourcePath(kind, namespace), query, accept: METADATA_ONLY });
      return lines.split('\n').slice(0, -1).map(toChange);
    },

    async create(object) {
      const { kind, namespace } = addressOf(object);
      const apiVersion = await versionOf(kind);
      const path = resourcePath(kind, namespace, undefined, apiVersion);
      return call({ method: 'POST', path, body: { ...object, apiVersion } });
    },

    async patch(address, patch, subresource) {
      const path = subresource ? `${await pathOf(address)}/${subresource}` : await pathOf(address);
      return call({ method: 'PATCH', path, body: patch, contentType: MERGE_PATCH });
    },

    rehearse: async (address, body) =>
      call({ method: 'PATCH', path: await pathOf(address), query: { dryRun: 'All' }, body, contentType: MERGE_PATCH }),

    async delete(address, preconditions, gracePeriodSeconds) {
      const body = { propagationPolicy: 'Background', preconditions, gracePeriodSeconds };
      const answer = await call({ method: 'DELETE', path: await pathOf(address), body });
      return answer.kind === address.kind && answer.metadata.finalizers?.length ? answer : undefined;
    },

    logs: (namespace, pod, query) => transport.text({ path: `${resourcePath('Pod', namespace, pod)}/log`, query }),
  };
}

const WatchEvent = v.variant('type', [
  v.object({ type: v.literal('ERROR'), object: v.object({ code: v.number(), message: v.string() }) }),
  v.object({
    type: v.picklist(['ADDED', 'MODIFIED', 'DELETED']),
    object: v.object({ metadata: v.object({ name: v.string(), namespace: v.string(), resourceVersion: v.string() }) }),
  }),
]);

/** A watch has been answered with 200 by the time that it fails. */
function toChange(line: string): Change {
  const event = v.parse(WatchEvent, JSON.parse(line));
  if (event.type === 'ERROR') throw new ApiError(event.object.code, event.object.message);
  return { ...event.object.metadata, isGone: event.type === 'DELETED' };
}
