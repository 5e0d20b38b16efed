import path from 'node:path';
import { execa } from 'execa';
import { runBenchmarks } from './bench/run.ts';
import { withCluster } from './cluster/launch.ts';
import { isRoot, prometheusTools } from './tools/system.ts';
import { progress, projectRoot, tools } from './tools/tools.ts';

const bin = (name) => path.join(projectRoot, 'node_modules/.bin', name);
const status = async (file, args) => (await execa(file, args, { stdio: 'inherit', reject: false })).exitCode ?? 1;
const vitest = (project) => (args) => status(bin('vitest'), ['run', '--project', project, ...args]);

async function build() {
  progress('building');
  await execa(process.execPath, ['deploy/build.mjs', '--no-types'], { stdio: ['ignore', 2, 2] });
}

/** Each step resolves to an exit status. */
const steps = {
  lint: () => status('npm', ['run', '--silent', 'lint']),
  types: () => status('npm', ['run', '--silent', 'typecheck']),
  unit: vitest('unit'),
  break: () => status('npm', ['run', '--silent', 'sim', '--', '--break', '--quick']),
  async mover(args) {
    await tools('kopia', 'minio', 'rclone', 'node', 'azurite-blob');
    return vitest('mover')(args);
  },
  async api(args) {
    await tools('etcd', 'kube-apiserver', 'kubectl', 'helm');
    return vitest('api')(args);
  },
  package: vitest('package'),
  async e2e(args) {
    // Nothing can be fetched from inside the cluster.
    if (isRoot) await prometheusTools();
    return withCluster(
      [bin('vitest'), 'run', '--project', 'e2e', '--project', 'e2e-alone', '--reporter=verbose', ...args],
      {
        // A pass sees new work only in its first round, so a short budget keeps scenarios moving.
        values: { 'pass.budgetSeconds': 8 },
      },
    );
  },
};

async function test([only, ...args]) {
  if (only !== undefined && !Object.hasOwn(steps, only)) {
    console.error(`Usage: npm test [-- ${Object.keys(steps).join('|')} [vitest arguments]]`);
    return 2;
  }
  if (!['lint', 'types'].includes(only)) await build();
  if (only) return steps[only](args);

  const outcomes = [];
  for (const [name, step] of Object.entries(steps)) {
    if (name === 'e2e' && !isRoot) {
      outcomes.push({ name, ok: process.env.CI !== 'true', text: 'SKIPPED: the end-to-end tier needs Linux and root' });
      continue;
    }
    progress(name);
    const started = Date.now();
    const ok = (await step([]).catch(explain)) === 0;
    outcomes.push({ name, ok, text: `${ok ? 'passed' : 'FAILED'} in ${Math.round((Date.now() - started) / 1000)} s` });
  }
  console.log(`\n${outcomes.map(({ name, text }) => `${name.padEnd(8)} ${text}`).join('\n')}`);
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
  async demo() {
    await build();
    return withCluster([bin('tsx'), 'test/demo.ts']);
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
