// Starts one module whose default export is a Fetch handler, under each runtime.
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { build } from 'esbuild';
import { freePort, LOOPBACK } from '../tools/daemon.ts';
import { projectRoot, tool } from '../tools/tools.ts';
import { startServer } from './host.ts';

const entry = path.join(projectRoot, 'test/webhook/runtime-entry.mjs');

const commands = {
  node: async (port) => [
    process.execPath,
    '--input-type=module',
    '--eval',
    `import { serve } from '@hono/node-server';
     import handler from ${JSON.stringify(entry)};
     serve({ ...handler, port: ${port}, hostname: '${LOOPBACK}' });`,
  ],
  bun: async (port) => [
    await tool('bun'),
    '--no-install',
    '--eval',
    `import handler from ${JSON.stringify(entry)};
     Bun.serve({ ...handler, port: ${port}, hostname: '${LOOPBACK}' });`,
  ],
  deno: async (port) => [
    await tool('deno'),
    ...['serve', '--no-lock', '--allow-env', `--allow-net=${LOOPBACK}`, `--host=${LOOPBACK}`, `--port=${port}`, entry],
  ],
  workerd: async (port, env, folder) => {
    const outfile = path.join(folder, 'worker.js');
    const bundling = { bundle: true, format: 'esm', platform: 'neutral', mainFields: ['module', 'main'] };
    await build({ ...bundling, entryPoints: [entry], outfile });
    await writeFile(path.join(folder, 'config.capnp'), workerdConfig(port, env));
    return [(await import('workerd')).default, 'serve', path.join(folder, 'config.capnp')];
  },
};

/** No Node compatibility, and no network beyond loopback. */
function workerdConfig(port, env) {
  const bindings = Object.entries(env).map(([name, text]) => `(name = "${name}", text = "${text}")`);
  return `using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "main", worker = (
      modules = [(name = "worker.js", esModule = embed "worker.js")],
      compatibilityDate = "2025-01-01",
      bindings = [${bindings.join(', ')}])),
    (name = "internet", network = (allow = ["local"])),
  ],
  sockets = [(name = "http", address = "${LOOPBACK}:${port}", http = (), service = "main")],
);`;
}

export const runtimes = Object.keys(commands);

export async function startRuntime(runtime, env, folder) {
  const port = await freePort();
  const [program, ...args] = await commands[runtime](port, env, folder);
  return startServer(port, program, args, { ...env, HOME: folder, DENO_NO_UPDATE_CHECK: '1', DO_NOT_TRACK: '1' });
}
