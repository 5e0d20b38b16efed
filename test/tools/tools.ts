// The programs that tests need, at pinned versions. Each is installed on first use into a cache outside git.
import { createHash } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { lock } from 'proper-lockfile';

export const projectRoot = fileURLToPath(new URL('../..', import.meta.url));
export const cacheRoot = path.resolve(
  process.env.KOPIUR_TEST_CACHE ?? path.join(process.env.XDG_CACHE_HOME ?? path.join(homedir(), '.cache'), 'kopiur-ts'),
);

const condaPackages = {
  'kube-apiserver': 'kubernetes-server=1.34.3',
  'kube-controller-manager': 'kubernetes-server=1.34.3',
  'kube-scheduler': 'kubernetes-server=1.34.3',
  kubelet: 'kubernetes-node=1.34.3',
  'kube-proxy': 'kubernetes-node=1.34.3',
  kubectl: 'kubernetes-client=1.34.3',
  helm: 'kubernetes-helm=4.2.0',
  kustomize: 'kustomize=5.8.1',
  minio: 'minio-server=2025.01.20.14.49.07',
  rclone: 'rclone=1.73.3',
  traefik: 'traefik=3.7.1',
  coredns: 'coredns=1.8.4',
  node: 'nodejs=24.16.0',
  bun: 'bun=1.3.11',
  deno: 'deno=2.8.0',
  go: 'go-nocgo=1.26.3',
  crane: 'crane=0.21.6',
  syft: 'syft=1.44.0',
  cosign: 'cosign=3.0.4',
  actionlint: 'actionlint=1.7.12',
  shellcheck: 'shellcheck=0.11.0',
};

/** Each folder under go/ pins its programs in a go.mod. */
const goPrograms = {
  kopia: ['kopia', 'github.com/kopia/kopia'],
  // Five sixths of a start of kopia go into stretching the password. With this tag, a new repository skips that.
  'quick-kopia': ['kopia', 'github.com/kopia/kopia', { tags: 'testing', file: 'kopia' }],
  etcd: ['etcd', 'go.etcd.io/etcd/server/v3'],
  'knative-activator': ['knative', 'knative.dev/serving/cmd/activator'],
  'knative-autoscaler': ['knative', 'knative.dev/serving/cmd/autoscaler'],
  'knative-controller': ['knative', 'knative.dev/serving/cmd/controller'],
  'knative-queue': ['knative', 'knative.dev/serving/cmd/queue'],
  'knative-webhook': ['knative', 'knative.dev/serving/cmd/webhook'],
  kubeconform: ['kubeconform', 'github.com/yannh/kubeconform/cmd/kubeconform'],
  krew: ['krew', 'sigs.k8s.io/krew/cmd/krew'],
  'flux-build': ['flux', './flux-build'],
  'source-controller': ['flux-controllers', 'github.com/fluxcd/source-controller'],
  'kustomize-controller': ['flux-controllers', 'github.com/fluxcd/kustomize-controller'],
  'helm-controller': ['flux-controllers', 'github.com/fluxcd/helm-controller'],
  'csi-folders': ['csi', './csi-folders'],
  'csi-provisioner': ['csi', 'github.com/kubernetes-csi/external-provisioner/v5/cmd/csi-provisioner'],
  'csi-snapshotter': ['csi', 'github.com/kubernetes-csi/external-snapshotter/v8/cmd/csi-snapshotter'],
  'snapshot-controller': ['csi', 'github.com/kubernetes-csi/external-snapshotter/v8/cmd/snapshot-controller'],
  'csi-sanity': ['csi-sanity', 'github.com/kubernetes-csi/csi-test/v5/cmd/csi-sanity'],
  'local-path': ['local-path', 'github.com/rancher/local-path-provisioner'],
  'cert-manager': ['cert-manager', './controllers'],
};

/** Kept out of package.json, where every install would fetch their hundreds of dependencies. */
const npmPrograms = { 'azurite-blob': 'azurite@3.37.0' };

export class MissingPrerequisite extends Error {}

export function progress(message) {
  console.error(`· ${message}`);
}

/** The path of a pinned program, which is installed first if need be. */
export async function tool(wanted) {
  const name = wanted === 'kopia' ? (process.env.KOPIUR_TEST_KOPIA ?? wanted) : wanted;
  if (name in npmPrograms) return path.join(await installNpmPackage(npmPrograms[name]), 'node_modules/.bin', name);
  if (name in goPrograms) return buildGoProgram(name);
  return path.join(await installCondaPackage(condaPackages[name]), 'bin', name);
}

/** One after another, since the installers use every core. */
export async function tools(...names) {
  const paths = {};
  for (const name of names) paths[name] = await tool(name);
  return paths;
}

/** A folder of the cache that `fill` makes once, even if several runs ask at the same time. */
export async function cached(name, fill) {
  const folder = path.join(cacheRoot, name);
  const marker = path.join(folder, '.complete');
  if (existsSync(marker)) return folder;
  await mkdir(cacheRoot, { recursive: true });
  const unlock = await lock(folder, { realpath: false, stale: 60_000, retries: { forever: true, maxTimeout: 1000 } });
  try {
    if (!existsSync(marker)) {
      await rm(folder, { recursive: true, force: true });
      await fill(folder);
      await writeFile(marker, '');
    }
  } finally {
    await unlock();
  }
  return folder;
}

/** A short digest of the names and contents of files and folders. */
export function digest(...paths) {
  const hash = createHash('sha256');
  const add = (file) => {
    hash.update(path.basename(file));
    if (!statSync(file).isDirectory()) hash.update(readFileSync(file));
    else for (const child of readdirSync(file).sort()) add(path.join(file, child));
  };
  paths.forEach(add);
  return hash.digest('hex').slice(0, 12);
}

export function onPath(program) {
  return [...(process.env.PATH ?? '').split(path.delimiter), '/usr/sbin', '/sbin']
    .map((folder) => path.join(folder, program))
    .find(existsSync);
}

function installCondaPackage(spec) {
  return cached(spec.replace('=', '-'), async (folder) => {
    if (!onPath('micromamba')) {
      throw new MissingPrerequisite(
        'micromamba is needed to fetch the pinned test tools. Install it (https://mamba.readthedocs.io) and put it on PATH.',
      );
    }
    progress(`installing ${spec}`);
    await execa('micromamba', ['create', '--yes', '--quiet', '--prefix', folder, '--channel', 'conda-forge', spec]);
  });
}

function installNpmPackage(spec) {
  return cached(spec.replace('@', '-'), async (folder) => {
    progress(`installing ${spec}`);
    await execa('npm', ['install', '--prefix', folder, '--ignore-scripts', '--no-audit', '--no-fund', spec]);
  });
}

async function buildGoProgram(name) {
  const [module, program, { tags = '', file = name } = {}] = goPrograms[name];
  const cwd = path.join(projectRoot, 'test/tools/go', module);
  const inputs = [path.join(cwd, 'go.mod'), ...(program.startsWith('.') ? [path.join(cwd, program)] : [])];
  const built = await cached(`${name}-${digest(...inputs)}`, async (folder) => {
    const go = await suitableGo();
    progress(`building ${name} (up to a few minutes, once)`);
    const flags = [
      '-trimpath',
      '-buildvcs=false',
      '-ldflags=-s -w',
      `-tags=${tags}`,
      '-o',
      path.join(folder, 'bin', file),
    ];
    await execa(go, ['build', ...flags, program], { cwd, env: { CGO_ENABLED: '0', GOROOT: undefined } });
  });
  return path.join(built, 'bin', file);
}

/** A copy of one folder of a Go module, at the version that `go/<module>/go.mod` pins. */
export function goModuleFolder(module, dependency, subfolder) {
  const cwd = path.join(projectRoot, 'test/tools/go', module);
  const name = [module, path.basename(dependency), path.basename(subfolder), digest(path.join(cwd, 'go.mod'))];
  return cached(name.join('-'), async (folder) => {
    const options = { cwd, env: { GOROOT: undefined } };
    const { stdout } = await execa(await suitableGo(), ['mod', 'download', '-json', dependency], options);
    await copyWritable(path.join(JSON.parse(stdout).Dir, subfolder), folder);
  });
}

/** Go's own copy is read-only, and a plain copy would be too. */
async function copyWritable(from, to) {
  if (!statSync(from).isDirectory()) return writeFile(to, readFileSync(from));
  await mkdir(to);
  for (const name of readdirSync(from)) await copyWritable(path.join(from, name), path.join(to, name));
}

async function suitableGo() {
  const { stdout = '' } = await execa('go', ['env', 'GOVERSION'], { reject: false });
  return Number(/^go1\.(\d+)/.exec(stdout)?.[1]) >= 26 ? 'go' : tool('go');
}
