// Pushes a built release to its registry, and signs it. It can be run again on the same folder.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { progress, tool } from '../../test/tools/tools.ts';
import { pushChart } from './chart.mjs';
import { CHECKSUMS, checksumsOf, listOf, PROVENANCE, sbomOf } from './evidence.mjs';
import { crane } from './image.mjs';
import { isLocal } from './names.mjs';

async function readRelease(out) {
  const [record, files] = [path.join(out, 'release.json'), path.join(out, 'files')];
  if (!existsSync(record)) throw new Error(`${out} holds no finished build. Run \`npm run release -- build\` first.`);
  const release = JSON.parse(await readFile(record, 'utf8'));
  if (listOf(await checksumsOf(files)) !== (await readFile(path.join(files, CHECKSUMS), 'utf8')))
    throw new Error(`The files in ${files} have changed since they were built. Build the release again.`);
  if (release.isModified && !isLocal(release.registry))
    throw new Error('This release was built with changes that no commit holds. Commit them, and build it again.');
  return release;
}

/** It goes by digest first, because a registry may answer "denied" for the tags of a repository that is not there. */
async function pushImage({ version, image: { repository, digest } }, layout) {
  await crane('push', layout, `${repository}@${digest}`);
  const tags = await crane('ls', repository).catch((error) =>
    error.stderr?.includes('NAME_UNKNOWN') ? '' : Promise.reject(error),
  );
  if (tags.split('\n').includes(version) && (await crane('digest', `${repository}:${version}`)) !== digest)
    throw new Error(`${repository}:${version} is another image, which someone may be running. Release a new version.`);
  await crane('tag', `${repository}@${digest}`, version);
  return `${repository}@${digest}`;
}

export async function publish({ out, key, keyless = false }) {
  if (Boolean(key) === keyless)
    throw new Error("Sign with either --key FILE, or --keyless, which enters the signer in Sigstore's public log.");
  const release = await readRelease(out);
  const file = (name) => path.join(out, 'files', name);
  const signer = key ? [`--key=${key}`, '--use-signing-config=false', '--tlog-upload=false'] : [];
  const cosign = async (args, input) => execa(await tool('cosign'), [...args, '--yes', ...signer], { input });

  progress('pushing the image');
  const image = await pushImage(release, path.join(out, 'image'));
  const { predicate } = JSON.parse(await readFile(file(PROVENANCE), 'utf8'));
  await cosign(['sign', image]);
  await cosign(['attest', '--type=slsaprovenance1', '--predicate=-', image], JSON.stringify(predicate));
  await cosign(['attest', '--type=spdxjson', `--predicate=${file(sbomOf('npm'))}`, image]);
  for (const [architecture, digest] of release.image.parts) {
    const part = `${release.image.repository}@${digest}`;
    await cosign(['attest', '--type=spdxjson', `--predicate=${file(sbomOf(architecture))}`, part]);
  }
  await cosign(['sign-blob', `--bundle=${file(`${CHECKSUMS}.sigstore.json`)}`, file(CHECKSUMS)]);

  // Last, since Flux may upgrade as soon as it sees the chart.
  progress('pushing the chart');
  const { registry, version } = release;
  const chart = await pushChart(file(`kopiur-${version}.tgz`), registry, { plainHttp: isLocal(registry) });
  await cosign(['sign', `${chart.repository}@${chart.digest}`]);
  console.log(`${image}\n${chart.repository}@${chart.digest}`);
}
