// A pod's own ServiceAccount. It is two files and an address, for which a pass need not load client-node each minute.
import { readFileSync } from 'node:fs';
import type { Credential } from './credentials.ts';
import { kubeconfigPaths } from './kubeconfig-paths.ts';
import type { Access } from './transport.ts';

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** `undefined` outside a pod, and wherever a kubeconfig has a say. */
export function podAccess(
  flags: { kubeconfig?: string | undefined; context?: string | undefined },
  folder = SERVICE_ACCOUNT,
): Access | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = process.env;
  if (!host || flags.context || kubeconfigPaths(flags.kubeconfig).length > 0) return undefined;
  let current: Credential | undefined;
  async function credential(): Promise<Credential> {
    current ??= { token: readFileSync(`${folder}/token`, 'utf8').trim() };
    return current;
  }
  return {
    // `isIPv6` would compile a pattern that takes several milliseconds.
    getCurrentCluster: () => ({ server: `https://${host.includes(':') ? `[${host}]` : host}:${port}` }),
    credential,
    // The kubelet rotates the token, so one that was refused is read again.
    discard(refused) {
      if (refused === current) current = undefined;
    },
    async applyToHTTPSOptions(options, given) {
      const { token } = given ?? (await credential());
      Object.assign(options, { ca: readFileSync(`${folder}/ca.crt`), headers: { Authorization: `Bearer ${token}` } });
    },
  };
}
