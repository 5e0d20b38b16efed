// A check that cannot fail proves nothing. This removes one safeguard at a time from a copy of the operator.
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { availableParallelism, tmpdir } from 'node:os';
import path from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { projectRoot } from '../tools/tools.ts';
import { breakages } from './breakages.ts';

/** The sources with those edits, by their path. */
async function editedSources({ name, edits }) {
  const sources = new Map();
  for (const [file, safeguard, without] of edits) {
    const source = path.join(projectRoot, file);
    const text = sources.get(source) ?? (await readFile(source, 'utf8'));
    const count = text.split(safeguard).length - 1;
    if (count !== 1) throw new Error(`${file} holds ${safeguard} ${count} times. Update "${name}" in breakages.ts.`);
    sources.set(
      source,
      text.replace(safeguard, () => without),
    );
  }
  return sources;
}

function bundle(outfile, sources) {
  const replace = (bundler) =>
    bundler.onLoad({ filter: /\.ts$/ }, ({ path: source }) =>
      sources.has(source) ? { contents: sources.get(source), loader: 'ts' } : undefined,
    );
  return build({
    entryPoints: [path.join(projectRoot, 'test/sim/run.ts')],
    outfile,
    bundle: true,
    format: 'esm',
    platform: 'node',
    logLevel: 'error',
    external: ['./break.ts', './upgrade.ts'],
    banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
    plugins: [{ name: 'break', setup: replace }],
  });
}

/** Only a check that fails counts, and not a bundle that cannot start or code that throws. */
async function findingOf(outfile, { scenario, search }) {
  const args = ['--only', scenario, '--bail', ...(search ? [] : ['--seed', '0'])];
  const { stderr } = await execa(process.execPath, [outfile, ...args], { reject: false });
  return { finding: /^AssertionError: (".*" with \{.*)$/m.exec(stderr)?.[1], said: stderr.split('\n')[0] };
}

/** Whether the simulation caught them all. `quick` leaves out those that need a search through crash points and seeds. */
export async function breakEachSafeguard({ only, quick }) {
  // Every text is looked for, also those of the breakages that will not run.
  const all = await Promise.all(breakages.map(async (each) => ({ ...each, sources: await editedSources(each) })));
  const queue = all.filter(({ name, search }) => name.includes(only) && !(quick && search));
  const [total, folder] = [queue.length, await mkdtemp(path.join(tmpdir(), 'kopiur-sim-'))];
  let caught = 0;
  // In `npm test`, the unit tier has shown this already.
  async function requireSoundStart() {
    const outfile = path.join(folder, 'intact.mjs');
    await bundle(outfile, new Map());
    await execa(process.execPath, [outfile, '--seed', '0', '--bail']);
  }
  async function work(_, worker) {
    const outfile = path.join(folder, `run-${worker}.mjs`);
    for (let breakage = queue.shift(); breakage; breakage = queue.shift()) {
      await bundle(outfile, breakage.sources);
      const { finding, said } = await findingOf(outfile, breakage);
      console.log(finding ? `caught: ${breakage.name}\n  ${finding}` : `MISSED: ${breakage.name} ${said}`);
      if (finding) caught += 1;
    }
  }
  try {
    if (!quick) await requireSoundStart();
    await Promise.all(Array.from({ length: availableParallelism() }, work));
  } finally {
    await rm(folder, { recursive: true });
  }
  console.log(`${caught} of ${total} breakages were caught`);
  return caught === total;
}
