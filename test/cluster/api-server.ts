// A real kube-apiserver over a real etcd. It needs no root, and runs no controllers and no pods.
import { generateKeyPairSync, randomUUID } from 'node:crypto';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import { parse } from 'yaml';
import { startDaemon, waitFor } from '../tools/daemon.ts';
import { projectRoot, tools } from '../tools/tools.ts';
import { connect, isTrue } from './kube.ts';
import { SERVICE_RANGE } from './layout.ts';

/** `{ a: 1 }` becomes `['--a=1']`. */
export function flags(values) {
  return Object.entries(values).map(([name, value]) => `--${name}=${value}`);
}

export async function installCrds(kube, definitions) {
  await Promise.all(definitions.map((definition) => kube.apply(definition)));
  for (const { metadata } of definitions) {
    const established = async () => isTrue(await kube.get('CustomResourceDefinition', metadata.name), 'Established');
    await waitFor(`the CRD ${metadata.name}`, established);
  }
}

export async function crdsIn(folder) {
  const files = (await readdir(folder)).filter((name) => name.endsWith('.yaml'));
  const all = await Promise.all(files.map(async (name) => parse(await readFile(path.join(folder, name), 'utf8'))));
  return all.filter(({ kind }) => kind === 'CustomResourceDefinition');
}

async function startEtcd(program, folder) {
  const [client, peer] = [`http://127.0.0.1:${await getPort()}`, `http://127.0.0.1:${await getPort()}`];
  const options = flags({
    'data-dir': path.join(folder, 'etcd'),
    'listen-client-urls': client,
    'advertise-client-urls': client,
    'listen-peer-urls': peer,
    'unsafe-no-fsync': true,
    'quota-backend-bytes': 4 * 2 ** 30,
    'log-level': 'error',
  });
  return { url: client, ...startDaemon(program, options, { folder }) };
}

/**
 * @example
 * const api = await startApiServer();
 * afterAll(api.stop);
 * await api.kube.in('default').apply(repository);
 */
export async function startApiServer({ crds = true, host = '127.0.0.1', folder, extraFlags } = {}) {
  const programs = await tools('etcd', 'kube-apiserver', 'kubectl');
  const home = folder ?? (await mkdtemp(path.join(tmpdir(), 'kopiur-api-')));
  const file = (name) => path.join(home, name);
  const [port, token] = [await getPort(), randomUUID()];
  const [url, caFile, signingKey] = [`https://${host}:${port}`, file('apiserver.crt'), file('accounts.key')];
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  await writeFile(signingKey, privateKey.export({ type: 'sec1', format: 'pem' }));
  await writeFile(file('tokens.csv'), `${token},admin,admin,system:masters\n`);

  async function writeKubeconfig(name, user) {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'test', cluster: { server: url, 'certificate-authority': caFile } }],
      users: [{ name: 'test', user }],
      contexts: [{ name: 'test', context: { cluster: 'test', user: 'test' } }],
      'current-context': 'test',
    };
    await writeFile(file(name), JSON.stringify(config), { mode: 0o600 });
    return file(name);
  }
  const kubeconfig = await writeKubeconfig('kubeconfig', { token });

  const etcd = await startEtcd(programs.etcd, home);
  const options = flags({
    'etcd-servers': etcd.url,
    'bind-address': host,
    'advertise-address': host,
    'secure-port': port,
    'cert-dir': home,
    'token-auth-file': file('tokens.csv'),
    'authorization-mode': 'RBAC',
    'allow-privileged': true,
    'service-cluster-ip-range': SERVICE_RANGE,
    'service-account-issuer': 'https://kubernetes.default.svc',
    'service-account-key-file': signingKey,
    'service-account-signing-key-file': signingKey,
    // A loopback address may not be the endpoint of a Service.
    'endpoint-reconciler-type': host === '127.0.0.1' ? 'none' : 'lease',
    ...extraFlags,
  });
  const server = startDaemon(programs['kube-apiserver'], options, { folder: home });
  let kube = null;
  async function stop() {
    kube?.transport.close();
    await Promise.all([server.stop(), etcd.stop()]);
    await rm(home, { recursive: true, force: true });
  }
  try {
    await server.ready(async () => {
      etcd.assertRunning();
      if (!(await readFile(caFile, 'utf8'))) return false;
      kube ??= await connect(kubeconfig);
      return (await kube.transport.text({ path: '/readyz' })) && kube.get('Namespace', 'default');
    });
    server.keepAlive();
    if (crds) await installCrds(kube, await crdsIn(path.join(projectRoot, 'crds')));
  } catch (error) {
    await stop();
    throw error;
  }

  return {
    url,
    etcdUrl: etcd.url,
    token,
    caFile,
    signingKey,
    kubeconfig,
    kube,
    stop,
    /** Resolves to execa's result, and rejects on a failure unless `reject: false` is given. */
    kubectl: (args, options) =>
      execa(programs.kubectl, ['--kubeconfig', kubeconfig, '--cache-dir', file('kubectl'), ...args], options),
    /** A kubeconfig file with the rights of a ServiceAccount that exists. */
    async kubeconfigOf(namespace, account) {
      const tokenPath = `/api/v1/namespaces/${namespace}/serviceaccounts/${account}/token`;
      const { status } = await kube.request({ method: 'POST', path: tokenPath, body: { spec: {} } });
      return writeKubeconfig(`kubeconfig-${namespace}-${account}`, { token: status.token });
    },
  };
}
