// The webhook's cold start, throughput and identity check. Each is measured in turns with its baseline.
import { once } from 'node:events';
import path from 'node:path';
import { execa } from 'execa';
import { review, twinOf } from '../../webhook/src/testing/reviews.ts';
import { freePort, LOOPBACK } from '../tools/daemon.ts';
import { projectRoot } from '../tools/tools.ts';
import { startServer, startWebhook } from '../webhook/host.ts';
import { proxyTo } from '../webhook/install.ts';
import { load, send, storePolicies, typicalPolicy } from '../webhook/load.ts';
import { asImage } from './as-image.ts';
import { medians, timed } from './timing.ts';

export const needs = 'api';

const body = JSON.stringify(review(typicalPolicy('app')));
const isAllowed = (answer) => answer.includes('"allowed":true');

/** What any server on the Web's API pays: Node loads all of `fetch` at the first use of `Response`. */
const LEAST_SERVER = `require('node:http')
  .createServer(async (_, answer) => answer.end(await Response.json({ allowed: true }).text()))
  .listen(process.env.PORT, process.env.KOPIUR_LISTEN_ADDRESS, () => console.error('listening'));`;

/** As in a pod. Both get an empty environment: NODE_EXTRA_CA_CERTS alone can triple the baseline. */
async function coldStart() {
  const image = await asImage();
  const toFirstAnswer = (args) => async () => {
    const port = await freePort();
    const env = { PORT: String(port), KOPIUR_LISTEN_ADDRESS: LOOPBACK };
    const started = performance.now();
    const child = execa(image.node, args, { env, extendEnv: false, reject: false });
    try {
      // Its first line says that it listens. Polling the port would take CPU time from it.
      await Promise.race([once(child.stderr, 'data'), child]);
      const { answer } = await send(`http://${LOOPBACK}:${port}/validate`, body);
      if (!isAllowed(answer)) throw new Error(`Unexpected answer: ${answer}`);
      return performance.now() - started;
    } finally {
      child.kill();
      await child;
    }
  };
  const bare = () => timed(() => execa(image.node, ['-e', '0'], { extendEnv: false, env: {} }));
  const servers = [image.argsOf('webhook'), [await image.file('least.cjs', LEAST_SERVER)]].map(toFirstAnswer);
  const [node, ours, least] = await medians(15, bare, ...servers).finally(image.remove);
  const common = { unit: 'ms', baseline: { name: 'node -e 0', value: node } };
  return [
    { name: 'webhook: cold start to first answer', value: ours, ...common, ratioAtMost: 2 },
    { name: 'webhook: the same for a server that only makes a Response', value: least, ...common },
  ];
}

async function throughput() {
  const port = await freePort();
  const script = path.join(projectRoot, 'test/webhook/echo.mjs');
  const echo = await startServer(port, process.execPath, [script], { PORT: String(port) });
  const webhook = await startWebhook();
  const count = 10_000;
  const rate = (server, check) => async () =>
    count / (await load(`${server.url}/validate`, [body], { count, connections: 16, check }));
  try {
    const [value, baseline] = await medians(
      5,
      rate(webhook, isAllowed),
      rate(echo, (answer) => answer === body),
    );
    const name = 'webhook: reviews of a policy, without lookups';
    return [{ name, unit: '/s', value, baseline: { name: 'Hono JSON echo', value: baseline }, ratioAtLeast: 0.5 }];
  } finally {
    await Promise.all([echo.stop(), webhook.stop()]);
  }
}

async function identityCheck(api) {
  let requests = 0;
  const proxy = await proxyTo(api, () => requests++);
  const webhook = await startWebhook({ KOPIUR_API_URL: proxy.url, KOPIUR_API_TOKEN: api.token });
  await api.kube.create({ kind: 'Namespace', metadata: { name: 'shop' } });

  async function among(from, to) {
    await storePolicies(api.kube, from, to);
    const twin = JSON.stringify(review(twinOf(`app-${to - 1}`)));
    const [ms] = await medians(7, () =>
      timed(async () => {
        requests = 0;
        const { answer } = await send(`${webhook.url}/validate?timeout=30s`, twin);
        if (!answer.includes('[identity-collision]')) throw new Error(`The collision was missed: ${answer}`);
      }),
    );
    return { ms, requests };
  }

  try {
    const [few, some, many] = [await among(0, 10), await among(10, 1000), await among(1000, 10_000)];
    const name = (count) => `webhook: identity check among ${count} policies`;
    const fixed = { unit: 'requests', baseline: { name: 'among 10', value: few.requests }, ratioAtMost: 1 };
    const linear = { baseline: { name: '10 × that among 1,000', value: some.ms * 10 }, ratioAtMost: 1.5 };
    return [
      { name: name('1,000'), value: some.requests, ...fixed },
      { name: name('10,000'), value: many.requests, ...fixed },
      { name: name('1,000'), unit: 'ms', value: some.ms },
      { name: name('10,000'), unit: 'ms', value: many.ms, ...linear },
    ];
  } finally {
    proxy.stop();
    await webhook.stop();
  }
}

export async function measure({ api }) {
  return [...(await coldStart()), ...(await throughput()), ...(await identityCheck(api))];
}
