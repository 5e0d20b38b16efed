import { existsSync } from 'node:fs';
import { mkdtemp, open, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { runBenchmarks } from './bench/run.ts';
import { prepareCluster, withCluster } from './cluster/launch.ts';
import { withDoor } from './console/door.ts';
import { databaseTree } from './tools/databases.ts';
import { isRoot, prometheusTools, systemPackages } from './tools/system.ts';
import { progress, projectRoot, tools } from './tools/tools.ts';

const bin = (name) => path.join(projectRoot, 'node_modules/.bin', name);
const status = async (file, args, env) =>
  (await execa(file, args, { stdio: 'inherit', reject: false, env })).exitCode ?? 1;
const vitest = (project, env) => (args) => status(bin('vitest'), ['run', '--project', project, ...args], env);

/** The builds of kopia in tools.ts. Setting the variable puts one of them into every tier. */
const kopiaBuild = (name) => ({ KOPIUR_TEST_KOPIA: process.env.KOPIUR_TEST_KOPIA ?? name });
const [QUICK, RELEASE] = [kopiaBuild('quick-kopia'), kopiaBuild('kopia')];
/** Scenarios start passes themselves, and some wait for a whole one, so passes are kept short. */
const values = { 'pass.budgetSeconds': 8, 'pass.staySeconds': 0, 'pass.warmSeconds': 0 };

const browser = () => systemPackages('chromium');

async function build() {
  progress('building');
  await execa(process.execPath, ['deploy/build.mjs', '--no-types'], { stdio: ['ignore', 2, 2] });
}

/** Without arguments it runs the scenarios that `tags` selects. With them, it runs whichever they name. */
function scenarios(project, tags, env) {
  return async (args, { stdio } = {}) => {
    // Nothing can be fetched from inside the cluster.
    if (isRoot) await prometheusTools().then(browser);
    if (isRoot && (tags === 'extended' || args.length > 0)) await databaseTree();
    const selection =
      args.length > 0
        ? ['--project=e2e', '--project=alone', ...args]
        : [`--project=${project}`, `--tagsFilter=${tags}`];
    return withCluster([bin('vitest'), 'run', '--reporter=verbose', '--hideSkippedTests', ...selection], {
      values,
      env,
      stdio,
    });
  };
}

/** Each file gets a cluster of its own, since most replace the install. `X.tools.ts` fetches what `X.test.ts` needs. */
async function neighbours(args) {
  const all = (await readdir('test/neighbours'))
    .filter((name) => name.endsWith('.test.ts'))
    .map((name) => `test/neighbours/${name}`);
  const firstFlag = args.findIndex((arg) => arg.startsWith('-'));
  const [names, options] = firstFlag < 0 ? [args, []] : [args.slice(0, firstFlag), args.slice(firstFlag)];
  const unknown = names.find((name) => !all.some((file) => file.includes(name)));
  if (unknown) throw new Error(`No file matches ${unknown}. There are: ${all.join(', ')}.`);

  const failed = [];
  for (const file of all.filter((each) => names.length === 0 || names.some((name) => each.includes(name)))) {
    const needs = path.join(projectRoot, file.replace('.test.ts', '.tools.ts'));
    const command = [bin('vitest'), 'run', '--reporter=verbose', '--project=extended-neighbours', file, ...options];
    const run = async () => {
      if (existsSync(needs)) await (await import(needs)).prepare();
      return withCluster(command, { values, env: QUICK });
    };
    if ((await run().catch(explain)) !== 0) failed.push(file);
  }
  if (failed.length > 0) console.error(`Failed: ${failed.join(', ')}`);
  return failed.length > 0 ? 1 : 0;
}

/** Each tier resolves to an exit status. */
const tiers = {
  lint: () => status('npm', ['run', '--silent', 'lint']),
  types: () => status('npm', ['run', '--silent', 'typecheck']),
  unit: vitest('unit'),
  break: () => status('npm', ['run', '--silent', 'sim', '--', '--break', '--quick']),
  async mover(args) {
    await tools(QUICK.KOPIUR_TEST_KOPIA, 'minio', 'rclone', 'node', 'azurite-blob');
    return vitest('mover', QUICK)(args);
  },
  async api(args) {
    await tools('etcd', 'kube-apiserver', 'kubectl', 'helm');
    return vitest('api')(args);
  },
  package: vitest('package'),
  alone: scenarios('alone', '!extended', RELEASE),
  e2e: scenarios('e2e', '!extended', QUICK),
  'extended-sim': vitest('extended-sim'),
  'extended-package': vitest('extended-package', QUICK),
  'extended-e2e': scenarios('e2e', 'extended', QUICK),
  'extended-alone': scenarios('alone', 'extended', RELEASE),
  'extended-neighbours': neighbours,
};

const secondsSince = (started) => Math.round((Date.now() - started) / 1000);

async function runTier(name, options) {
  if (/e2e|alone|neighbours|extended-package/.test(name) && !isRoot) {
    return { name, ok: process.env.CI !== 'true', text: 'SKIPPED: the cluster needs Linux and root' };
  }
  progress(name);
  const started = Date.now();
  const ok = (await tiers[name]([], options).catch(explain)) === 0;
  return { name, ok, text: `${ok ? 'passed' : 'FAILED'} in ${secondsSince(started)} s` };
}

async function inTurn(...names) {
  const outcomes = [];
  for (const name of names) outcomes.push(await runTier(name));
  return outcomes;
}

/** Runs a tier that mostly waits beside others that keep the cores busy. Its output follows theirs. */
async function beside(name, others) {
  const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-test-'));
  const log = await open(path.join(folder, name), 'a');
  try {
    const [outcome, outcomes] = await Promise.all([
      runTier(name, { stdio: ['ignore', log.fd, log.fd] }),
      inTurn(...others),
    ]);
    progress(`the output of ${name}`);
    console.log(await readFile(path.join(folder, name), 'utf8'));
    return [...outcomes, { ...outcome, text: `${outcome.text}, beside ${others[0]} to ${others.at(-1)}` }];
  } finally {
    await log.close();
    await rm(folder, { recursive: true });
  }
}

const suites = {
  async default() {
    const checks = await inTurn('lint', 'types');
    // Two tiers must not run apt-get at once. If this fails, so does the tier, which says why.
    if (isRoot) await Promise.allSettled([prepareCluster().then(prometheusTools).then(browser)]);
    return [
      ...checks,
      ...(await beside('alone', ['unit', 'break', 'mover', 'api', 'package'])),
      ...(await inTurn('e2e')),
    ];
  },
  extended: () => inTurn('extended-sim', 'extended-package', 'extended-e2e', 'extended-alone', 'extended-neighbours'),
};

async function test([only = 'default', ...args]) {
  const isSuite = Object.hasOwn(suites, only) && args.length === 0;
  if (!isSuite && !Object.hasOwn(tiers, only)) {
    console.error(
      `Usage: npm test [-- extended]\n       npm test -- ${Object.keys(tiers).join('|')} [vitest arguments]`,
    );
    return 2;
  }
  const started = Date.now();
  if (!['lint', 'types'].includes(only)) await build();
  if (!isSuite) return tiers[only](args);

  const outcomes = await suites[only]();
  const rows = [...outcomes, { name: 'in all', text: `${secondsSince(started)} s` }];
  console.log(`\n${rows.map(({ name, text }) => `${name.padEnd(19)} ${text}`).join('\n')}`);
  return outcomes.every(({ ok }) => ok) ? 0 : 1;
}

const commands = {
  test,
  async cluster(command) {
    if (command.length === 0) {
      console.error('Usage: npm run -s cluster -- COMMAND [ARGUMENT...]');
      return 2;
    }
    await build();
    return withCluster(command, { cwd: process.env.INIT_CWD });
  },
  async dev() {
    await build();
    return withCluster([process.execPath, '--import', 'tsx', 'test/cluster/dev.ts'], { values });
  },
  async demo([flag]) {
    if (flag !== undefined && flag !== '--console') {
      console.error('Usage: npm run demo [-- --console]');
      return 2;
    }
    await build();
    if (!flag) return withCluster([bin('tsx'), 'test/demo.ts']);
    return withDoor((...door) => withCluster([bin('tsx'), 'test/console/demo.ts', ...door], { env: QUICK }));
  },
  async bench(names) {
    await build();
    return runBenchmarks(names);
  },
};

function explain(error) {
  console.error(error.message);
  return 1;
}

export function main([name, ...args]) {
  return commands[name](args).catch(explain);
}
