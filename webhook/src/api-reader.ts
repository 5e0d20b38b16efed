import { listItems } from '@kopiur/shared/json-scan';
import type { KubeObject } from '@kopiur/shared/reader';
import { isRecord } from '@kopiur/shared/record';
import { type ResourceKind, resourcePath, resources } from '@kopiur/shared/resources';
import type { OpenReader } from './deadline.ts';

export interface ApiRequest {
  url: string;
  headers: Record<string, string>;
  signal: AbortSignal;
  /** Whether the answer may be long. */
  isList: boolean;
}

export interface ApiResponse {
  status: number;
  body: AsyncIterable<Uint8Array>;
}

export interface ApiReaderOptions {
  /** The API server, as in `https://api.example.com:6443`. */
  url: string;
  /** A bearer token, or a function that returns the current one. */
  token?: string | (() => string | Promise<string>) | undefined;
  /** For an install that manages one namespace: lists that would span the cluster cover only this one. */
  namespace?: string | undefined;
  /** Makes a GET request. The default is `fetch`. */
  send?: (request: ApiRequest) => Promise<ApiResponse>;
}

/**
 * Looks objects up on an API server. A list is one request however long it is, and is read item by item.
 *
 * @example
 * createApp({ reader: apiReader({ url: 'https://api.example.com:6443', token }) });
 */
export function apiReader({ url, token, namespace: only, send = sendByFetch }: ApiReaderOptions): OpenReader {
  const server = url.replace(/\/$/, '');

  async function request(path: string, signal: AbortSignal, isList: boolean): Promise<ApiResponse> {
    const bearer = typeof token === 'function' ? await token() : token;
    const headers = { accept: 'application/json', ...(bearer && { authorization: `Bearer ${bearer}` }) };
    return send({ url: server + path, headers, signal, isList });
  }

  return (signal) => ({
    async get(kind, name, namespace) {
      const path = resourcePath(kind, namespace, name);
      const { status, body } = await request(path, signal, false);
      const text = await readText(body);
      if (status === 404) return undefined;
      if (status !== 200) throw refused(path, status);
      return slim(kind, JSON.parse(text));
    },
    async list(kind, namespace = only) {
      const path = resourcePath(kind, namespace);
      const { status, body } = await request(path, signal, true);
      if (status !== 200) {
        // An unread body would hold on to the connection.
        await readText(body);
        throw refused(path, status);
      }
      const objects: KubeObject[] = [];
      for await (const items of listItems(body)) for (const item of items) objects.push(slim(kind, item));
      return objects;
    },
  });
}

async function sendByFetch({ url, headers, signal }: ApiRequest): Promise<ApiResponse> {
  const { status, body } = await fetch(url, { headers, signal, redirect: 'manual' });
  return { status, body: body ?? new Blob().stream() };
}

async function readText(body: ApiResponse['body']): Promise<string> {
  const decoder = new TextDecoder();
  let text = '';
  for await (const chunk of body) text += decoder.decode(chunk, { stream: true });
  return text;
}

function refused(path: string, status: number): Error {
  return new Error(`the API server answered GET ${path} with HTTP ${status}`);
}

/** Drops what no rule reads, which is most of an object. Items of built-in lists come without their kind. */
function slim(kind: ResourceKind, object: unknown): KubeObject {
  if (!isRecord(object) || !isRecord(object.metadata)) throw new Error(`the answer is not a ${kind}`);
  const { managedFields: _, ...metadata } = object.metadata;
  if (isRecord(metadata.annotations)) delete metadata.annotations['kubectl.kubernetes.io/last-applied-configuration'];
  if (isRecord(object.status)) delete object.status.conditions;
  // The API server has checked the metadata, and nothing else is promised of a KubeObject.
  return { ...object, apiVersion: resources[kind].apiVersion, kind, metadata } as unknown as KubeObject;
}
