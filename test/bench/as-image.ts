// Starts programs as a pod does: from compiled code, and with the chart's flags.
import { cp, mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { projectRoot } from '../tools/tools.ts';

// `maxRSS` would not do for the peak: Linux starts it at the size of the parent.
const REPORT = `process.on('exit', () => {
  const [fs, cpu] = [require('fs'), process.cpuUsage()];
  const peakKib = /VmHWM:\\s*(\\d+)/.exec(fs.readFileSync('/proc/self/status', 'utf8'))[1];
  fs.writeSync(2, '\\nusage ' + JSON.stringify({ ...cpu, peakKib }) + '\\n');
});`;
// The mount is seen by this shell alone. Node is its child, so that the shell's CPU time is not counted.
const IN_POD = 'mount --bind "$0" /var/run && { "$@"; exit $?; }';

/**
 * BENCH_NODE names another Node than the one that runs the benchmark. That of the test image will not do: it is built
 * without a startup snapshot, which triples `node -e 0` and flatters every ratio.
 *
 * @example
 * const image = await asImage(); // and in the end: await image.remove()
 * const pass = await image.usageOf('controller', { api, env: { KOPIUR_SETTINGS } }); // { ms, cpuMs, mib, log }
 * const bare = await image.bare();
 */
export async function asImage() {
  const node = process.env.BENCH_NODE ?? process.execPath;
  const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-image-'));
  const at = (name) => path.join(folder, name);
  await cp(path.join(projectRoot, 'dist'), at('dist'), { recursive: true });
  await writeFile(at('report.cjs'), REPORT);
  // An empty environment throughout: NODE_EXTRA_CA_CERTS alone can triple the baseline.
  await execa(node, [at('dist/compile.js')], { env: {}, extendEnv: false });
  const manifests = await readFile(path.join(projectRoot, 'deploy/install.yaml'), 'utf8');

  function argsOf(program) {
    const [, flags = ''] = new RegExp(`\\[node, (.*), /app/dist/${program}\\.js\\]`).exec(manifests) ?? [];
    return [...flags.split(', ').filter(Boolean), at(`dist/${program}.js`)];
  }

  /** The command's prefix and the variables that give it the server's token as its ServiceAccount's. */
  async function podOf({ url, token, caFile }) {
    const { hostname, port } = new URL(url);
    const account = at(`run-${port}/secrets/kubernetes.io/serviceaccount`);
    await mkdir(account, { recursive: true });
    await Promise.all([writeFile(`${account}/token`, token), cp(caFile, `${account}/ca.crt`)]);
    return {
      prefix: ['unshare', '--map-root-user', '--mount', 'sh', '-c', IN_POD, at(`run-${port}`)],
      env: { PATH: process.env.PATH, HOME: folder, KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port },
    };
  }

  async function measure(args, { env = {}, api, reject = true } = {}) {
    const pod = api && (await podOf(api));
    const [command, ...rest] = [...(pod?.prefix ?? []), node, '--require', at('report.cjs'), ...args];
    const { stderr, durationMs } = await execa(command, rest, {
      env: { ...pod?.env, ...env },
      extendEnv: false,
      reject,
      maxBuffer: 2 ** 28,
    });
    const { user, system, peakKib } = JSON.parse(/^usage (.*)$/m.exec(stderr)[1]);
    return { ms: durationMs, cpuMs: (user + system) / 1000, mib: peakKib / 1024, log: stderr };
  }

  return {
    node,
    argsOf,
    /** Time, CPU time and peak memory, without those of its children. With `api`, it runs as a pod of that server. */
    usageOf: (program, { args = [], ...options } = {}) => measure([...argsOf(program), ...args], options),
    bare: () => measure(['-e', '0']),
    file: (name, text) => writeFile(at(name), text).then(() => at(name)),
    remove: () => rm(folder, { recursive: true }),
  };
}
