// An upgrade may come between any two writes. The pass of an earlier release runs until it is killed, and today's must
// take over its objects, its notes and its Jobs. Today's mover carries out the old orders.
import { mkdir, symlink } from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { execa } from 'execa';
import { ApiError } from '../../controller/src/kube/api.ts';
import { cached, projectRoot } from '../tools/tools.ts';
import { Simulation, simulate } from './simulation.ts';

const FIRST_RELEASE = '0aa1e53';

/** The first release pruned adopted backups at once, so these scenarios may end with fewer. The oracle still judges. */
const ENDS_OTHERWISE = ['a cluster rebuilt from git', 'maintenance, verification and both replications'];

const ENTRY = `
export { ApiError } from './controller/src/kube/api.ts';
export { calendar } from './controller/src/pass/calendar.ts';
export { runPass } from './controller/src/pass/pass.ts';
export { planners } from './controller/src/planners.ts';
export { parseSettings } from './controller/src/settings.ts';`;

/** That release's pass, from this repository's own history. */
export async function loadRelease(revision = FIRST_RELEASE) {
  const { stdout: commit } = await execa({ cwd: projectRoot })`git rev-parse --short=7 ${revision}`;
  const folder = await cached(`pass-${commit}`, async (tree) => {
    await mkdir(path.join(tree, 'node_modules/@kopiur'), { recursive: true });
    await symlink('../../shared', path.join(tree, 'node_modules/@kopiur/shared'));
    await execa({ cwd: projectRoot })`git archive ${commit} controller shared`.pipe`tar -x -C ${tree}`;
    await build({
      stdin: { contents: ENTRY, resolveDir: tree },
      outfile: path.join(tree, 'pass.mjs'),
      bundle: true,
      format: 'esm',
      platform: 'node',
      logLevel: 'error',
      nodePaths: [path.join(projectRoot, 'node_modules')],
      banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
    });
  });
  const release = await import(pathToFileURL(path.join(folder, 'pass.mjs')).href);
  // The API in memory throws today's errors.
  Object.defineProperty(release.ApiError, Symbol.hasInstance, {
    value: (error) => error instanceof ApiError,
    configurable: true,
  });
  await release.calendar();
  return { ...release, commit, toJSON: () => commit };
}

/** Upgrades just before and just after each write of that release, or at `most` such points, evenly spread. Returns their number. */
export async function upgradeAtEachWrite(name, scenario, release, most = Number.POSITIVE_INFINITY) {
  const alone = new Simulation({ release });
  await scenario(alone);
  await alone.settle();
  const points = Array.from({ length: alone.writes }, (_, index) => [
    { before: index + 1 },
    { after: index + 1 },
  ]).flat();
  const story =
    release.commit.startsWith(FIRST_RELEASE) && ENDS_OTHERWISE.includes(name)
      ? async (sim) => void (await scenario(sim))
      : scenario;
  const count = Math.min(most, points.length);
  for (let index = 0; index < count; index += 1) {
    const crash = points[Math.floor(((index + 0.5) * points.length) / count)];
    await simulate(name, story, { crash, release });
  }
  return count;
}
