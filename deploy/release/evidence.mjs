// What says of a release what it holds and where it came from: SBOMs, provenance and checksums.
import { readdir, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import { tool } from '../../test/tools/tools.ts';
import { sha256 } from './archives.mjs';

export const PROVENANCE = 'provenance.intoto.json';
export const CHECKSUMS = 'checksums.txt';
export const sbomOf = (part) => `sbom-${part}.spdx.json`;

/** The npm packages are bundled, so no scan of the image finds them. They are read from the lock file. */
export async function writeSboms({ version }, { root, files, parts }) {
  const images = Object.entries(parts).map(([architecture, { layout }]) => [architecture, `oci-dir:${layout}`]);
  for (const [part, source] of [['npm', `file:${path.join(root, 'package-lock.json')}`], ...images]) {
    const naming = ['--source-name=kopiur-ts', `--source-version=${version}`];
    const args = ['scan', source, ...naming, `--output=spdx-json=${path.join(files, sbomOf(part))}`];
    await execa(await tool('syft'), args, { env: { SYFT_CHECK_FOR_APP_UPDATE: 'false' } });
  }
}

export async function checksumsOf(files) {
  const sums = [];
  for (const name of (await readdir(files)).filter((each) => !each.startsWith(CHECKSUMS)).sort())
    sums.push({ name, sum: sha256(await readFile(path.join(files, name))) });
  return sums;
}

export const listOf = (sums) => sums.map(({ name, sum }) => `${sum}  ${name}\n`).join('');

const described = (digest) => Object.fromEntries([digest.split(':')]);

function builderOf({ GITHUB_SERVER_URL: server, GITHUB_WORKFLOW_REF: workflow, ...env }) {
  if (!workflow) return { builder: { id: 'urn:kopiur-ts:local' } };
  const invocationId = `${server}/${env.GITHUB_REPOSITORY}/actions/runs/${env.GITHUB_RUN_ID}/attempts/${env.GITHUB_RUN_ATTEMPT}`;
  return { builder: { id: `${server}/${workflow}` }, metadata: { invocationId } };
}

/** A SLSA statement about the image and every file, and then the checksums. `inputs` are each `{ uri, digest }`. */
export async function writeProvenance({ tag, registry, home, commit, isModified, image }, { files, inputs }) {
  const statement = {
    _type: 'https://in-toto.io/Statement/v1',
    subject: [
      { name: image.repository, digest: described(image.digest) },
      ...(await checksumsOf(files)).map(({ name, sum }) => ({ name, digest: { sha256: sum } })),
    ],
    predicateType: 'https://slsa.dev/provenance/v1',
    predicate: {
      buildDefinition: {
        buildType: `${home}/blob/${tag}/docs/releasing.md`,
        externalParameters: { tag, registry, home, isModified },
        resolvedDependencies: [
          { uri: `git+${home}`, digest: { gitCommit: commit } },
          ...inputs.map(({ uri, digest }) => ({ uri, digest: described(digest) })),
        ],
      },
      runDetails: builderOf(process.env),
    },
  };
  await writeFile(path.join(files, PROVENANCE), `${JSON.stringify(statement, null, 2)}\n`);
  await writeFile(path.join(files, CHECKSUMS), listOf(await checksumsOf(files)));
}
