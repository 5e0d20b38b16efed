// The built console as a process, in both of its hosts.
import { once } from 'node:events';
import { createServer, request as httpRequest } from 'node:http';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { execa } from 'execa';
import { LOOPBACK } from '../tools/daemon.ts';
import { projectRoot } from '../tools/tools.ts';

export const PROXY_TOKEN = 'known-to-the-proxy';

/** Chart values under `ui`. */
export const BEHIND_A_PROXY = {
  enabled: true,
  auth: { userHeader: 'X-User', groupsHeader: 'X-Groups', proxySecret: { existingSecret: 'proxy' } },
};

/** The headers that a proxy would add. */
export function signedIn(user, groups = '') {
  return { 'x-kopiur-proxy-token': PROXY_TOKEN, 'x-user': user, 'x-groups': groups };
}

/** A proxy at which one user is signed in. */
export async function startProxy(target, headers) {
  const server = createServer((request, response) => {
    const options = { method: request.method, path: request.url, headers: { ...request.headers, ...headers } };
    const onward = httpRequest(target, options, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode, answer.headers), () => {}),
    );
    request.pipe(onward.on('error', () => response.destroy()));
  });
  await once(server.listen(0, LOOPBACK), 'listening');
  return { url: `http://${LOOPBACK}:${server.address().port}/`, stop: () => server.close().closeAllConnections() };
}

async function start(args, env, from, pattern) {
  const child = execa(process.execPath, args, { env, extendEnv: false, reject: false, cwd: projectRoot });
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  for await (const line of createInterface({ input: child[from] })) {
    const match = pattern.exec(line);
    if (!match) continue;
    setImmediate(() => child[from].resume());
    return { match, log: () => log, stop: () => child.kill('SIGKILL') && child };
  }
  throw new Error(`The console did not start: ${(await child).stderr}`);
}

/** `url` ends in a slash. */
export async function startLocal(kubeconfig, ...flags) {
  const args = [path.join('dist', 'cli.js'), 'console', '--kubeconfig', kubeconfig, ...flags];
  const { match, ...rest } = await start(args, {}, 'stdout', /^http:[^?]+/);
  return { url: match[0], ...rest };
}

/** With the command and the settings of the container that the chart rendered, on free ports. */
export async function startHosted({ command, env }, kubeconfig) {
  const given = JSON.parse(env[0].value);
  const settings = { ...given, address: LOOPBACK, port: 0, opsPort: given.opsPort && 0 };
  const variables = { KUBECONFIG: kubeconfig, [env[0].name]: JSON.stringify(settings), [env[1].name]: PROXY_TOKEN };
  const listening = /listening port=(\d+)(?: opsPort=(\d+))?/;
  const { match, ...rest } = await start([command[1].replace('/app/', '')], variables, 'stderr', listening);
  return { url: `http://${LOOPBACK}:${match[1]}/`, ops: `http://${LOOPBACK}:${match[2]}/`, ...rest };
}

/** Not `fetch`, which can neither repeat a header nor set `Host`. It rejects if the answer breaks off. */
export async function ask(url, { method = 'GET', headers = {}, body } = {}) {
  const own = method === 'GET' ? {} : { 'x-kopiur-request': '1', 'content-type': 'application/json' };
  const all = Object.entries({ ...own, ...headers }).filter(([, value]) => value !== undefined);
  const response = await new Promise((resolve, reject) => {
    httpRequest(url, { method, headers: Object.fromEntries(all), agent: false }, resolve)
      .on('error', reject)
      .end(body && JSON.stringify(body));
  });
  const text = String(await buffer(response));
  const json = /json/.test(response.headers['content-type'] ?? '') ? JSON.parse(text) : undefined;
  return { status: response.statusCode, headers: response.headers, text, json, problem: json?.type?.split(':').at(-1) };
}
