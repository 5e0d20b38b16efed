// Makes every artifact of a release in one folder. It sends nothing anywhere, and needs no credentials.
import { mkdir, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { progress } from '../../test/tools/tools.ts';
import { buildArchives } from './archives.mjs';
import { packageChart, writeManifests } from './chart.mjs';
import { writeProvenance, writeSboms } from './evidence.mjs';
import { basesOf, buildImage } from './image.mjs';
import { releaseOf } from './names.mjs';
import { prepareSource } from './source.mjs';

function withOverrides(pinned, overrides = []) {
  const pairs = overrides.map((each) => each.split('='));
  const wrong = pairs.find(([name, image]) => !image || !Object.hasOwn(pinned, name));
  if (wrong) throw new Error(`--base is "${wrong.join('=')}". Give NAME=IMAGE, for ${Object.keys(pinned).join(', ')}.`);
  return { ...pinned, ...Object.fromEntries(pairs) };
}

async function buildIn(work, named, { out, base, 'node-mirror': mirror = 'https://nodejs.org/dist' }) {
  const [root, files, layout] = [path.join(work, 'source'), path.resolve(out, 'files'), path.resolve(out, 'image')];
  progress('building the programs');
  const release = { ...named, ...(await prepareSource(root, named)) };
  const pinned = await basesOf(root);
  const { digest, parts, bases } = await buildImage(release, {
    root,
    work,
    layout,
    bases: withOverrides(pinned, base),
  });
  release.image = { ...release.image, digest, parts: Object.entries(parts).map(([name, part]) => [name, part.digest]) };

  progress('packing the chart, the manifests, the npm package and the archives');
  await mkdir(files);
  await writeManifests(await packageChart({ ...release, root, folder: files }), { root, files });
  await execa({ cwd: root })`npm pack --ignore-scripts --pack-destination ${files}`;
  const node = { mirror, version: /:(\d+\.\d+\.\d+)/.exec(pinned.NODE_IMAGE)[1] };
  const nodes = await buildArchives(release, { root, work, files, node });

  progress('writing the SBOMs, the provenance and the checksums');
  await writeSboms(release, { root, files, parts });
  const images = bases.map((each) => ({ uri: `docker://${each.reference}`, digest: each.digest }));
  await writeProvenance(release, { files, inputs: [...images, ...nodes] });
  // Last, so that a build that broke off cannot be published.
  await writeFile(path.join(out, 'release.json'), JSON.stringify(release, null, 2));
}

export async function build(flags) {
  const release = releaseOf(flags);
  await mkdir(flags.out, { recursive: true });
  if ((await readdir(flags.out)).length > 0) throw new Error(`${flags.out} is not empty. Remove it, or pass --out.`);
  const work = await mkdtemp(path.join(tmpdir(), 'kopiur-release-'));
  try {
    await buildIn(work, release, flags);
  } finally {
    await rm(work, { recursive: true, force: true }).catch(() => progress(`could not remove ${work}`));
  }
  progress(`${release.tag} is in ${flags.out}`);
}
