// The chart of a release, which names that release's image, and the plain manifests that are made from it.
import { cp, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { parseDocument, stringify } from 'yaml';
import { projectRoot, tool } from '../../test/tools/tools.ts';

const NAMESPACE = 'kopiur-system';

async function editYaml(file, edit) {
  const document = parseDocument(await readFile(file, 'utf8'));
  edit(document);
  await writeFile(file, document.toString({ lineWidth: 0, flowCollectionPadding: false }));
}

/**
 * Writes `kopiur-<version>.tgz` into `folder`, and returns its path. `image` is `{ repository, tag?, digest? }`, and
 * `home` the project's address.
 */
export async function packageChart({ version, image, home, folder, root = projectRoot }) {
  const { repository, tag = version, digest } = image;
  const copy = await mkdtemp(path.join(tmpdir(), 'kopiur-chart-'));
  try {
    await cp(path.join(root, 'deploy/chart'), copy, { recursive: true });
    await editYaml(path.join(copy, 'values.yaml'), (values) => values.setIn(['image', 'repository'], repository));
    await editYaml(path.join(copy, 'Chart.yaml'), (chart) => {
      // Not image.digest, which would win over a user's own tag, and be asked of a registry that holds their own build.
      if (digest) chart.set('annotations', { image: `${repository}:${tag}@${digest}` });
      if (home) chart.set('home', home);
      if (home) chart.set('sources', [home]);
    });
    await execa`${await tool('helm')} package ${copy} --version ${version} --app-version ${tag} --destination ${folder}`;
  } finally {
    await rm(copy, { recursive: true });
  }
  return path.join(folder, `kopiur-${version}.tgz`);
}

/** Pushes it to `<registry>/charts/kopiur`, and returns that `repository` and the `digest`. */
export async function pushChart(file, registry, { plainHttp = false } = {}) {
  const args = ['push', file, `oci://${registry}/charts`, `--plain-http=${plainHttp}`];
  const { all } = await execa(await tool('helm'), args, { all: true });
  return { repository: `${registry}/charts/kopiur`, digest: /^Digest: (sha256:\w+)$/m.exec(all)[1] };
}

/** Writes the plain manifests into `files`. The chart and the manifests under `root` then name the release's image too. */
export async function writeManifests(chart, { root, files }) {
  const helm = async (...args) => `${(await execa(await tool('helm'), args)).stdout.trimEnd()}\n`;
  const render = async (...values) =>
    (await helm('template', 'kopiur', chart, `--namespace=${NAMESPACE}`, ...values)).replace(
      /^(# Source: .*| *app\.kubernetes\.io\/managed-by: Helm)\n/gm,
      '',
    );
  const [crds, operator] = [await helm('show', 'crds', chart), await render()];
  const namespace = stringify({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: NAMESPACE } });
  await writeFile(path.join(files, 'crds.yaml'), crds);
  await writeFile(path.join(files, 'operator.yaml'), operator);
  await writeFile(path.join(files, 'install.yaml'), `${namespace}${crds}${operator}`);

  const deploy = (name) => path.join(root, 'deploy', name);
  await writeFile(deploy('install.yaml'), operator);
  await writeFile(deploy('knative/install.yaml'), await render('--values', deploy('knative/values.yaml')));
  await execa`tar -xz --strip-components=1 -f ${chart} -C ${deploy('chart')}`;
}
