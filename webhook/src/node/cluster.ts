import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import http from 'node:http';
import https from 'node:https';
import { type ApiRequest, type ApiResponse, apiReader } from '../api-reader.ts';
import type { OpenReader } from '../deadline.ts';
import { onlyNamespace } from '../environment.ts';
import type { Settings } from './settings.ts';
import { sharingLists } from './shared-lists.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

interface Access {
  url: string;
  caFile: string | undefined;
  tokenFile: string | undefined;
}

/** The API server that the settings name, else the pod's own, else none. A kubeconfig is never read. */
export function clusterReader(settings: Settings): OpenReader | undefined {
  const access = findAccess(settings);
  if (!access) return undefined;
  const { url, caFile, tokenFile } = access;
  // The kubelet rotates the token, so it is read for each request.
  const token = tokenFile && (async (): Promise<string> => (await readFile(tokenFile, 'utf8')).trim());
  const reader = apiReader({
    url,
    token: settings.KOPIUR_API_TOKEN ?? token,
    namespace: onlyNamespace(settings),
    send: sender(url, caFile === undefined ? undefined : readFileSync(caFile)),
  });
  return sharingLists(reader);
}

function findAccess(settings: Settings): Access | undefined {
  const { KOPIUR_API_URL: url, KOPIUR_API_CA_FILE: caFile, KOPIUR_API_TOKEN_FILE: tokenFile } = settings;
  if (url) return { url, caFile, tokenFile };
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = settings;
  if (!host || !existsSync(`${SERVICE_ACCOUNT}/token`)) return undefined;
  return {
    url: `https://${host.includes(':') ? `[${host}]` : host}:${port}`,
    caFile: caFile ?? `${SERVICE_ACCOUNT}/ca.crt`,
    tokenFile: tokenFile ?? `${SERVICE_ACCOUNT}/token`,
  };
}

/** Node's `fetch` cannot be given a CA, and its first use takes a good part of a small container's memory. */
function sender(server: string, ca: Buffer | undefined): (request: ApiRequest) => Promise<ApiResponse> {
  const protocol = server.startsWith('https:') ? https : http;
  // An idle connection is dropped before a load balancer can forget it, after which a lookup on it would hang.
  const pool = { keepAlive: true, timeout: 30_000, ca };
  // Few lists are read at once, which bounds memory. They queue apart, so that they never hold up a tenancy check.
  const lists = new protocol.Agent({ ...pool, maxSockets: 2 });
  const objects = new protocol.Agent({ ...pool, maxSockets: 32 });
  return ({ url, headers, signal, isList }) =>
    new Promise((resolve, reject) => {
      protocol
        .get(url, { headers, signal, agent: isList ? lists : objects }, (body) =>
          resolve({ status: body.statusCode ?? 0, body }),
        )
        .on('error', reject);
    });
}
