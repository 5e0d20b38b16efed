// A release as its scripts make it, and then as the manual installs it: from a registry, in a folder with no checkout.
import { once } from 'node:events';
import { mkdir, readFile, symlink, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { parse } from 'yaml';
import { basesOf, crane } from '../../deploy/release/image.mjs';
import { helm, untilWebhookAnswers } from '../cluster/chart.ts';
import { IMAGE } from '../cluster/images.ts';
import { clusterPath } from '../cluster/layout.ts';
import { SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';
import { blocksOf } from '../conformance/pages.ts';
import { startRegistry } from '../tools/registry.ts';
import { onPath, projectRoot, tool } from '../tools/tools.ts';
import { OTHER, OWN, pushBases, serveFiles, writeNodeMirror } from './release-inputs.ts';

/** The last chart that left its CRDs to the user. */
const EARLIER = '603d906';
const VERSION = '1.2.3';
/** As people write them for the Rust operator's chart, with no image. */
const VALUES = {
  podSecurityContext: { runAsNonRoot: true, runAsUser: 568, runAsGroup: 568, fsGroup: 568 },
  resources: { requests: { cpu: '50m' }, limits: { memory: '1Gi' } },
  features: { credentialProjection: { enabled: true } },
  extraVolumes: [{ name: 'backups', emptyDir: {} }],
};

const at = (...names) => clusterPath('release', ...names);
const textOf = (name) => readFile(at('out/files', name), 'utf8');
const cosign = async (...args) => execa(await tool('cosign'), args, { cwd: at(), env: { COSIGN_PASSWORD: '' } });
const release = (...args) =>
  execa('npm', ['run', '--silent', 'release', '--', ...args, `--out=${at('out')}`], {
    cwd: projectRoot,
    env: { COSIGN_PASSWORD: '' },
  });
const publish = () => release('publish', `--key=${at('cosign.key')}`);

const [server, site] = await Promise.all([
  startRegistry(),
  serveFiles((url) => (url.startsWith('/node/') ? at(url) : at('out/files', path.basename(url)))),
]);
afterAll(() => Promise.all([server.stop(), site.stop()]));
const [registry, home] = [`${server.address}/someone`, `${site.url}/Someone/kopiur-ts`];
const image = `${registry}/kopiur-ts:${VERSION}`;
let bases;

beforeAll(async () => {
  // So that the passes of the cluster's own install leave the cores to the build.
  await helm('uninstall', 'kopiur', '--no-hooks');
  await mkdir(at('user/bin'), { recursive: true });
  [bases] = await Promise.all([
    pushBases(at('bases'), server.address),
    writeNodeMirror(at('node'), /:([\d.]+)/.exec((await basesOf(projectRoot)).NODE_IMAGE)[1]),
    cosign('generate-key-pair'),
  ]);
  await release(
    ...['build', `--tag=v${VERSION}`, `--registry=${server.address}/Someone`, `--home=${home}`],
    ...[`--node-mirror=${site.url}/node`, ...Object.entries(bases).map((pair) => `--base=${pair.join('=')}`)],
  );
  await publish();
}, 1_200_000);

it('has an image for each architecture, on bases that the provenance records', async () => {
  const { manifests } = JSON.parse(await crane('manifest', image));
  expect(manifests.map(({ platform }) => platform.architecture)).toEqual(['amd64', 'arm64']);
  for (const each of [OWN, OTHER]) await crane('export', `--platform=linux/${each}`, image, at(`${each}.tar`));
  const { stdout } = await execa`tar -xOf ${at(`${OTHER}.tar`)} usr/local/bin`;
  expect(stdout.match(/^# \w+/gm)).toEqual(Array(3).fill(`# ${OTHER}`));
  expect((await execa`tar -tf ${at(`${OWN}.tar`)} app`).stdout).toContain('app/dist/chunks/mover.cjs.cache');

  const { subject, predicate } = JSON.parse(await textOf('provenance.intoto.json'));
  expect(`sha256:${subject[0].digest.sha256}`).toBe(await crane('digest', image));
  for (const base of Object.values(bases)) {
    const digest = { sha256: (await crane('digest', base)).replace('sha256:', '') };
    expect(predicate.buildDefinition.resolvedDependencies).toContainEqual({ uri: `docker://${base}`, digest });
  }
});

it('is signed, and lists what it holds', async () => {
  await execa({ cwd: at('out/files') })`sha256sum --check --strict checksums.txt`;
  await writeFile(at('root.json'), '{"mediaType": "application/vnd.dev.sigstore.trustedroot+json;version=0.1"}');
  const verify = (...args) => cosign(...args, '--key=cosign.pub', '--trusted-root=root.json', '--insecure-ignore-tlog');
  await verify('verify-blob', '--bundle=out/files/checksums.txt.sigstore.json', 'out/files/checksums.txt');
  for (const each of [image, `${registry}/charts/kopiur:${VERSION}`]) await verify('verify', each);
  for (const type of ['slsaprovenance1', 'spdxjson']) await verify('verify-attestation', `--type=${type}`, image);
  await expect(verify('verify', bases.NODE_IMAGE)).rejects.toThrow();

  const namesIn = async (part) => JSON.parse(await textOf(`sbom-${part}.spdx.json`)).packages.map(({ name }) => name);
  expect(await namesIn(OWN)).toContain('github.com/kopia/kopia');
  expect(await namesIn('npm')).toEqual(expect.arrayContaining(['hono', 'commander', '@kubernetes/client-node']));
  expect(await namesIn('npm')).not.toContain('vitest');

  const listed = (await textOf('checksums.txt')).split('\n');
  const { version, platforms } = parse(await textOf('krew.yaml')).spec;
  expect([version, platforms.length]).toEqual([`v${VERSION}`, 4]);
  for (const { uri, sha256 } of platforms)
    expect(listed).toContain(`${sha256}  ${uri.replace(`${home}/releases/download/${version}/`, '')}`);
});

it('never gives a version to a second image', async () => {
  const digest = await crane('digest', image);
  await crane('copy', bases.RCLONE_IMAGE, image);
  await expect(publish()).rejects.toThrow('Release a new version');
  await crane('tag', `${registry}/kopiur-ts@${digest}`, VERSION);
});

it('has an npm package whose manual and chart name this release', async () => {
  await execa({ cwd: at() })`tar -xzf out/files/kopiur-ts-${VERSION}.tgz`;
  const read = (file) => readFile(at('package', file), 'utf8');
  expect(JSON.parse(await read('package.json'))).toMatchObject({ version: VERSION, homepage: home });
  expect(await read('README.md')).toContain(`oci://${registry}/charts/kopiur`);
  for (const file of ['chart/Chart.yaml', 'install.yaml', 'knative/install.yaml'])
    expect(await read(`deploy/${file}`)).toContain(`${image}@sha256:`);
});

it('is installed by krew', async () => {
  const PATH = `${at('krew/bin')}:${process.env.PATH}`;
  const run = execa({ stdin: 'ignore', env: { KREW_ROOT: at('krew'), KREW_NO_UPGRADE_CHECK: '1', PATH } });
  const manifest = `--manifest-url=${home}/releases/latest/download/krew.yaml`;
  await run`${await tool('krew')} install --no-update-index ${manifest}`;
  expect((await run`${await tool('kubectl')} kopiur version --client`).stdout).toBe(`client:   ${VERSION}`);
});

/** A shell with Helm, kubectl and a few plain tools. It has no Node. */
async function openShell() {
  const programs = ['curl', 'tar', 'gzip', 'mkdir', 'ln', 'readlink'].map(onPath);
  for (const file of [...programs, await tool('helm'), await tool('kubectl')])
    await symlink(file, at('user/bin', path.basename(file)));
  const PATH = `${at('user/bin')}:${at('user/.local/bin')}`;
  const env = { PATH, HOME: at('user'), KUBECONFIG: clusterPath('kubeconfig') };
  const start = (script) =>
    execa(onPath('bash'), ['-eo', 'pipefail', '-c', script], { cwd: env.HOME, env, extendEnv: false, stdin: 'ignore' });
  const sh = async (script) => (await start(script)).stdout;
  /** The first block under that heading. */
  const follow = (heading, edit = (text) => text) =>
    sh(
      edit(blocksOf('docs/install.md').find((block) => block.heading === heading).text)
        .replaceAll('https://github.com/OWNER/kopiur-ts', home)
        .replaceAll('oci://ghcr.io/OWNER', `--plain-http oci://${registry}`)
        .replaceAll('linux-amd64', `linux-${OWN}`),
    );
  return { start, sh, follow };
}

/** The cluster as the earlier chart leaves it, with CRDs that no release owns. */
async function installEarlierChart(s) {
  await s.kubectl(['delete', '-f', path.join(projectRoot, 'crds')]);
  await execa({ cwd: projectRoot })`git archive ${EARLIER} deploy/chart`.pipe`tar -x -C ${at()}`;
  await helm('install', 'kopiur', at('deploy/chart'), `--set=image.tag=${IMAGE.tag},webhook.enabled=false`);
}

async function expectConsole({ start }) {
  const running = start('exec kopiur console');
  try {
    const address = String(await Promise.race([once(running.stdout, 'data'), running])).trim();
    expect(await (await fetch(address)).text()).toContain('assets/page.js');
    expect((await (await fetch(new URL('assets/page.css', address))).text()).length).toBeGreaterThan(1000);
  } finally {
    running.kill();
    await running.catch(() => {});
  }
}

scenario('the release upgrades the earlier chart, backs up, is installed anew, and restores', async (s) => {
  const user = await openShell();
  const kopiur = (line) => user.sh(`kopiur -n ${s.namespace} ${line}`);
  const crd = async () => JSON.parse(await user.sh('kubectl get crd snapshots.kopiur.home-operations.com -o json'));
  const pinned = `${image}@${await crane('digest', image)}`;
  await Promise.all([user.follow('The command'), installEarlierChart(s), s.claim('data', { 'a.txt': 'one' })]);
  await s.wait('the CRDs', () => s.policy());
  const before = await crd();
  expect(before.metadata.annotations).not.toHaveProperty(['helm.sh/resource-policy']);

  await writeFile(at('user/values.yaml'), JSON.stringify(VALUES));
  await user.follow('Upgrade', (text) => text.replace('--reset-then-reuse-values', '--reset-values -f values.yaml'));
  const { metadata, spec } = parse(await readFile(path.join(projectRoot, 'crds/snapshots.yaml'), 'utf8'));
  expect(await crd()).toMatchObject({ metadata: { ...metadata, uid: before.metadata.uid }, spec });
  expect((await s.in(SYSTEM_NAMESPACE).list('Event')).map(({ note }) => note)).toContainEqual(
    expect.stringContaining(`Successfully pulled image "${pinned}"`),
  );
  await untilWebhookAnswers(s);
  expect(await user.sh('kubectl kopiur version')).toBe(
    `client:   ${VERSION}\noperator: ${VERSION} in ${SYSTEM_NAMESPACE}, as ${pinned}`,
  );

  await s.repository();
  await kopiur('snapshot now --policy app --name first --wait --timeout 4m');
  expect(await kopiur('cat first a.txt')).toBe('one');
  expect((await s.list('Pod')).map((pod) => pod.spec.containers[0].image)).toContain(pinned);
  await expectConsole(user);

  await user.sh(`helm uninstall kopiur -n ${SYSTEM_NAMESPACE} --wait`);
  await user.follow('With Helm');
  await untilWebhookAnswers(s);
  await kopiur('restore --from-snapshot first --create-pvc copy --size 1Gi --wait --timeout 4m');
  expect(await s.files('copy')).toEqual({ 'a.txt': 'one' });

  await user.sh(`helm uninstall kopiur -n ${SYSTEM_NAMESPACE} --wait`);
  await user.follow('Without Helm');
  await untilWebhookAnswers(s);
  expect(await kopiur('version')).toContain(pinned);
  expect((await s.get('Snapshot', 'first')).status.phase).toBe('Succeeded');
});
