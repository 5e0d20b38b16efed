// The webhook's cold start, throughput and identity check. Each is measured in turns with its baseline.
import path from 'node:path';
import { execa } from 'execa';
import { review, twinOf } from '../../webhook/src/testing/reviews.ts';
import { freePort } from '../tools/daemon.ts';
import { projectRoot } from '../tools/tools.ts';
import { startServer, startWebhook } from '../webhook/host.ts';
import { proxyTo } from '../webhook/install.ts';
import { load, send, storePolicies, typicalPolicy } from '../webhook/load.ts';
import { medians, timed } from './timing.ts';

export const needs = 'api';

const body = JSON.stringify(review(typicalPolicy('app')));
const isAllowed = (answer) => answer.includes('"allowed":true');

async function coldStart() {
  async function toFirstAnswer() {
    const port = await freePort();
    const started = performance.now();
    const webhook = await startWebhook({}, { port });
    const { answer } = await send(`${webhook.url}/validate`, body);
    const elapsed = performance.now() - started;
    await webhook.stop();
    if (!isAllowed(answer)) throw new Error(`Unexpected answer: ${answer}`);
    return elapsed;
  }
  // Both get an empty environment: NODE_EXTRA_CA_CERTS alone can triple the baseline.
  const bare = () => timed(() => execa(process.execPath, ['-e', '0'], { extendEnv: false, env: {} }));
  const [value, baseline] = await medians(15, toFirstAnswer, bare);
  const name = 'webhook: cold start to first answer';
  return [{ name, unit: 'ms', value, baseline: { name: 'node -e 0', value: baseline }, ratioAtMost: 3 }];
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
