// The cluster and the user that kubectl would choose. client-node is left with TLS, proxies and auth providers.
import type { OutgoingHttpHeaders } from 'node:http';
// The package's index would also load its informers, exec and WebSocket code.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import * as v from 'valibot';
import { type Credential, fetchCredential } from './credentials.ts';
import { type ClusterEntry, readKubeconfigs, User, type UserEntry } from './kubeconfig-files.ts';

export class Config extends KubeConfig {
  #fetch: () => Promise<Credential> = async () => ({});
  #impersonation: OutgoingHttpHeaders = {};
  #latest: Promise<Credential> | undefined;
  #settled: Credential | undefined;

  /** The same object for as long as it is valid. Requests that run side by side share one run of a plugin. */
  credential(): Promise<Credential> {
    if ((this.#settled?.expiresAt ?? Number.POSITIVE_INFINITY) <= Date.now()) this.discard(this.#settled);
    this.#latest ??= this.#fetch().then(
      (credential) => {
        this.#settled = credential;
        return credential;
      },
      (error: unknown) => {
        this.#latest = undefined;
        throw error;
      },
    );
    return this.#latest;
  }

  /** Has the next request fetch a new credential, unless this one was replaced already. */
  discard(credential: Credential | undefined): void {
    if (this.#settled === credential) [this.#latest, this.#settled] = [undefined, undefined];
  }

  override async applyToHTTPSOptions(options: Options, credential?: Credential): Promise<void> {
    const { token, cert, key } = credential ?? (await this.credential());
    const headers = { ...this.#impersonation, ...(token && { Authorization: `Bearer ${token}` }) };
    await super.applyToHTTPSOptions(Object.assign(options, { headers }, cert && { cert, key }));
  }

  /** Every later request, an exec included, is made as this user. */
  actAs(user: string, groups: string[], extra: Record<string, string[]>): void {
    this.#impersonation = impersonation(v.parse(User, { as: user, 'as-groups': groups, 'as-user-extra': extra }));
  }

  use(name: string, cluster: ClusterEntry, given: UserEntry, namespace: string | undefined): void {
    const server = withScheme(cluster, given);
    // kubectl sends no credentials without TLS, and client-node takes plain HTTP only under skipTLSVerify.
    const isPlain = server.startsWith('http:');
    const user = isPlain ? v.parse(User, {}) : given;
    this.#impersonation = impersonation(given);
    this.#fetch = () => fetchCredential(user, cluster);
    this.loadFromOptions({
      currentContext: name,
      contexts: [{ name, cluster: name, user: name, namespace }],
      clusters: [
        {
          name,
          server,
          caFile: cluster['certificate-authority'],
          caData: cluster['certificate-authority-data'],
          skipTLSVerify: isPlain || cluster['insecure-skip-tls-verify'],
          tlsServerName: cluster['tls-server-name'],
          proxyUrl: cluster['proxy-url'],
        },
      ],
      users: [
        {
          name,
          certFile: user['client-certificate'],
          certData: user['client-certificate-data'],
          keyFile: user['client-key'],
          keyData: user['client-key-data'],
          username: user.username,
          password: user.password,
          authProvider: user.token ? undefined : user['auth-provider'],
        },
      ],
    });
  }
}

type Options = Parameters<KubeConfig['applyToHTTPSOptions']>[0];

/** Reads the named kubeconfig, else those in `KUBECONFIG`, else the home folder's, else the pod's ServiceAccount. */
export function loadConfig(options: { kubeconfig?: string | undefined; context?: string | undefined } = {}): Config {
  const config = new Config();
  const { contexts, clusters, users, 'current-context': current } = readKubeconfigs(options.kubeconfig);
  const chosen = options.context || current;
  if (!chosen) {
    if (options.kubeconfig || !process.env.KUBERNETES_SERVICE_HOST) {
      throw new Error('No kubeconfig names a current context. Set KUBECONFIG, or choose a context.');
    }
    config.loadFromCluster();
    return config;
  }
  const context = contexts.find(({ name }) => name === chosen)?.context;
  if (!context) throw new Error(`The kubeconfig has no context "${chosen}".`);
  const cluster = clusters.find(({ name }) => name === context.cluster)?.cluster;
  if (!cluster?.server) throw new Error(`The context "${chosen}" names no cluster that has a server. Correct it.`);
  const user = users.find(({ name }) => name === context.user)?.user ?? v.parse(User, {});
  config.use(chosen, cluster, user, context.namespace);
  return config;
}

/** A bare `host:port` means TLS if anything is set that only TLS needs. */
function withScheme(cluster: ClusterEntry, user: UserEntry): string {
  const server = (cluster.server ?? '').replace(/\/$/, '');
  if (server.includes('://')) return server;
  const ca = cluster['certificate-authority'] ?? cluster['certificate-authority-data'];
  const cert = user['client-certificate'] ?? user['client-certificate-data'];
  return `${ca || cert || cluster['insecure-skip-tls-verify'] ? 'https' : 'http'}://${server}`;
}

function impersonation({
  as,
  'as-uid': uid,
  'as-groups': groups,
  'as-user-extra': extra,
}: UserEntry): OutgoingHttpHeaders {
  const extras = Object.entries(extra).map(([key, values]) => [`Impersonate-Extra-${encodeURIComponent(key)}`, values]);
  return {
    ...(as && { 'Impersonate-User': as }),
    ...(uid && { 'Impersonate-Uid': uid }),
    ...(groups.length > 0 && { 'Impersonate-Group': groups }),
    ...Object.fromEntries(extras),
  };
}
