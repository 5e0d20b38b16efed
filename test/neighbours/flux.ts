// Flux's source, kustomize and helm controllers, on a cluster from which the operator and its CRDs have been removed.
import { mkdtemp } from 'node:fs/promises';
import path from 'node:path';
import { API_VERSION } from '@kopiur/shared/resources';
import { parseAllDocuments } from 'yaml';
import { packageChart, pushChart } from '../../deploy/release/chart.mjs';
import { crdsIn, installCrds } from '../cluster/api-server.ts';
import { helm } from '../cluster/chart.ts';
import { IMAGE } from '../cluster/images.ts';
import { condition, isTrue } from '../cluster/kube.ts';
import { clusterPath, SYSTEM_NAMESPACE } from '../cluster/layout.ts';
import { blocksOf } from '../conformance/pages.ts';
import { accepts, freePort, Hopeless, LOOPBACK } from '../tools/daemon.ts';
import { startRegistry } from '../tools/registry.ts';
import { projectRoot } from '../tools/tools.ts';
import { prepare } from './flux.tools.ts';
import { serveGit } from './git-server.ts';
import { runOnNode } from './programs.ts';

const HOME = 'flux-system';
const KINDS = {
  GitRepository: ['source.toolkit.fluxcd.io/v1', 'gitrepositories', HOME],
  Kustomization: ['kustomize.toolkit.fluxcd.io/v1', 'kustomizations', HOME],
  HelmRelease: ['helm.toolkit.fluxcd.io/v2', 'helmreleases', SYSTEM_NAMESPACE],
};

/** The objects in the first YAML block of a page that holds `text`. */
export function fromManual(page, text) {
  const block = blocksOf(page).find((each) => each.language === 'yaml' && each.text.includes(text));
  if (!block) throw new Error(`${page} has no YAML with ${text}.`);
  return parseAllDocuments(block.text).map((document) => document.toJS());
}

export const kopiur = (kind, name, spec) => ({ apiVersion: API_VERSION, kind, metadata: { name }, spec });

/** Applies the folder of its name, and waits for all in it to be healthy. */
export function kustomization(name, spec) {
  const sourceRef = { kind: 'GitRepository', name: 'cluster' };
  const timing = { interval: '1h', retryInterval: '5s', timeout: '6m' };
  return {
    apiVersion: KINDS.Kustomization[0],
    kind: 'Kustomization',
    metadata: { name, namespace: HOME },
    spec: { sourceRef, path: name, prune: true, wait: true, ...timing, ...spec },
  };
}

/** Resolves to the values of the pass that the cluster was booted with. */
async function removeOperator(s) {
  const { pass } = JSON.parse((await helm('get', 'values', 'kopiur', '--output=json')).stdout);
  await helm('uninstall', 'kopiur', '--no-hooks');
  await s.kubectl(['delete', '--wait=false', '-n', SYSTEM_NAMESPACE, 'jobs,leases,secrets', '--all']);
  const folder = path.join(projectRoot, 'crds');
  await s.kubectl(['delete', '-f', folder]);
  // The scenario's end lists our kinds.
  s.cleanup(async () => installCrds(s, await crdsIn(folder)));
  return pass;
}

async function startControllers(s) {
  const { crds, programs } = await prepare();
  await Promise.all([installCrds(s, crds), s.apply({ kind: 'Namespace', metadata: { name: HOME } })]);
  const port = await freePort();
  const address = `${LOOPBACK}:${port}`;
  const storage = await mkdtemp(clusterPath('artifacts-'));
  const own = {
    'source-controller': { 'storage-path': storage, 'storage-addr': address, 'storage-adv-addr': address },
  };
  const common = { 'metrics-addr': '0', 'health-addr': '0', 'requeue-dependency': '2s', 'max-retry-delay': '5s' };
  const daemons = {};
  for (const [name, program] of Object.entries(programs)) {
    daemons[name] = await runOnNode(s, program, { ...common, ...own[name] }, { env: { RUNTIME_NAMESPACE: HOME } });
  }
  await daemons['source-controller'].ready(() => accepts(port));
  return daemons;
}

/** Flux follows the folder `cluster` of a git repository, which holds the other Kustomizations. */
export async function startFlux(s) {
  const [pass, daemons, git, registry] = await Promise.all([
    removeOperator(s),
    startControllers(s),
    serveGit(s),
    startRegistry(),
  ]);
  s.cleanup(registry.stop);

  function request(kind, name, options) {
    const [apiVersion, plural, namespace] = KINDS[kind];
    return s.request({ path: `/apis/${apiVersion}/namespaces/${namespace}/${plural}/${name}`, ...options });
  }
  const apply = (object) =>
    request(object.kind, object.metadata.name, {
      method: 'PATCH',
      query: { fieldManager: 'tests' },
      contentType: 'application/apply-patch+yaml',
      body: object,
    });
  const ask = (kind, name, at) =>
    request(kind, name, {
      method: 'PATCH',
      contentType: 'application/merge-patch+json',
      body: { metadata: { annotations: { 'reconcile.fluxcd.io/requestedAt': at } } },
    });

  /** Passes run meanwhile, if there is an operator. */
  function untilReady(kind, name, isUpToDate) {
    const check = async () => {
      for (const daemon of Object.values(daemons)) daemon.assertRunning();
      const object = await request(kind, name);
      const isCurrent = object.status.observedGeneration === object.metadata.generation && isUpToDate(object.status);
      if (isCurrent && isTrue(object, 'Ready')) return object;
      const said = JSON.stringify(object.status.conditions);
      throw condition(object, 'Ready')?.reason === 'HealthCheckFailed' ? new Hopeless(said) : new Error(said);
    };
    return s.until(`${kind} ${name} to be ready`, check, { seconds: 240 }).catch(async (error) => {
      for (const daemon of Object.values(daemons)) console.error((await daemon.log()).slice(-4000));
      throw error;
    });
  }

  const source = { url: git.url, ref: { branch: 'main' }, interval: '1h' };
  await apply({
    apiVersion: KINDS.GitRepository[0],
    kind: 'GitRepository',
    metadata: { name: 'cluster' },
    spec: source,
  });
  await apply(kustomization('cluster', { wait: false }));

  return {
    registry,
    get: request,
    log: (name) => daemons[name].log(),

    /** Commits the files, and waits until these Kustomizations have applied that commit and found it healthy. */
    async commit(message, files, awaited) {
      const id = await git.commit(message, files);
      await ask('GitRepository', 'cluster', id);
      for (const name of ['cluster', ...awaited])
        await untilReady('Kustomization', name, (status) => status.lastAppliedRevision?.endsWith(id));
      console.log(`${Math.round(process.uptime())} s: ${message}`);
    },

    /** What `flux reconcile` does. */
    async reconcile(kind, name) {
      const at = new Date().toISOString();
      await ask(kind, name, at);
      return untilReady(kind, name, (status) => status.lastHandledReconcileAt === at);
    },

    /** Flux's health check can see a HelmRelease that has yet to notice its new chart. */
    untilReleased: (version) =>
      untilReady('HelmRelease', 'kopiur', ({ history }) => history?.[0].chartVersion.startsWith(version)),

    /** Releases the chart of the checkout at `root`, with the cluster's image. */
    async publish(version, root) {
      const file = await packageChart({ version, image: IMAGE, folder: clusterPath(), root });
      await pushChart(file, registry.address, { plainHttp: true });
    },

    /** The README's objects, pointed at the local registry. */
    operator(version, { values, ...spec } = {}) {
      const [namespace, chart, release] = fromManual('README.md', 'kind: OCIRepository');
      const url = `oci://${registry.address}/charts/kopiur`;
      Object.assign(chart.spec, { url, insecure: true, ref: { tag: version } });
      Object.assign(release.spec, { values: { pass, ...values }, ...spec });
      return { namespace, chart, release };
    },
  };
}
