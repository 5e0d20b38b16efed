import { createLogger } from '@kopiur/shared/log';
import { memoryReader } from '@kopiur/shared/reader';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { createApp } from './app.ts';
import { limits } from './review.ts';
import { policy, post, review, schedule, tenantPolicy, twinOf } from './testing/reviews.ts';

async function judge(body, options = {}, path = '/validate') {
  const response = await createApp(options).request(path, post(body));
  expect(response.status).toBe(200);
  return (await response.json()).response;
}

function withRequest(changes, object = schedule('never')) {
  const body = review(object);
  return { ...body, request: { ...body.request, ...changes } };
}

afterEach(() => vi.useRealTimers());

describe('a review', () => {
  it('is answered under its uid', async () => {
    const body = review(schedule('0 2 * * *'));
    expect(await (await createApp().request('/validate', post(body))).json()).toEqual({
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      response: { uid: body.request.uid, allowed: true },
    });
  });

  it('is denied with every problem, its field and its rule', async () => {
    const { allowed, status } = await judge(review(schedule('never', { timezone: 'Mars/Olympus' })));
    expect(allowed).toBe(false);
    expect(status.message).toMatch(/^2 problems\n\* spec\.schedule\.\w+: .*\]\n\* spec\.schedule\.\w+: .*\]$/);
    expect(status.details.causes.map(({ reason, field }) => `${reason} ${field}`).sort()).toEqual([
      'cron spec.schedule.cron',
      'timezone spec.schedule.timezone',
    ]);
  });

  it('is not denied as Invalid, which a GitOps tool may answer by deleting the object', async () => {
    expect((await judge(review(schedule('never')))).status).toMatchObject({ code: 400, reason: 'BadRequest' });
  });

  it('carries warnings when it is allowed', async () => {
    expect(await judge(review(schedule('*/5 * * * *')))).toMatchObject({
      allowed: true,
      warnings: [expect.stringMatching(/^spec\.schedule\.cron: .*\[warn-sub-hourly\]$/)],
    });
  });

  it.each([
    ['a deletion', { operation: 'DELETE', object: null }],
    ['a status update', { operation: 'UPDATE', subResource: 'status' }],
    ['an unknown kind', { kind: { group: 'kopiur.home-operations.com', kind: 'Novelty' } }],
    ["another API's kind of the same name", { kind: { group: 'velero.io', kind: 'Restore' } }],
  ])('of %s is allowed', async (_, changes) => {
    expect((await judge(withRequest(changes))).allowed).toBe(true);
  });

  it.each([[null], [undefined], ['text'], [[]]])('whose object is %j is denied', async (object) => {
    expect((await judge(withRequest({ object }))).allowed).toBe(false);
  });

  it('is judged in the namespace of the request if the object names none', async () => {
    const object = { ...twinOf('app'), metadata: { name: 'twin' } };
    const reader = () => memoryReader([policy('app')]);
    const { status } = await judge(withRequest({ namespace: 'shop' }, object), { reader });
    expect(status.message).toContain('[identity-collision]');
  });

  it('is counted and logged without its content', async () => {
    const [decisions, lines] = [[], []];
    const log = createLogger({ write: (line) => lines.push(line) });
    await judge(review(schedule('never')), { log, onDecision: (...decision) => decisions.push(decision) });
    expect(decisions).toEqual([['SnapshotSchedule', false]]);
    expect(lines).toEqual([
      expect.stringMatching(/denied kind=SnapshotSchedule namespace=shop name=nightly rules=cron$/),
    ]);
  });
});

describe('a malformed request', () => {
  it.each([
    ['no body', '', 400, 'not JSON'],
    ['YAML', 'kind: AdmissionReview', 400, 'not JSON'],
    ['null', 'null', 400, 'the body must be Object'],
    ['a bare manifest', schedule('0 2 * * *'), 400, 'apiVersion must be "admission.k8s.io/v1"'],
    ['no request', { apiVersion: 'admission.k8s.io/v1', kind: 'AdmissionReview' }, 400, 'request is missing'],
    ['an empty uid', withRequest({ uid: '' }), 400, 'request.uid is missing or empty'],
    ['an unknown operation', withRequest({ operation: 'PATCH' }), 400, 'request.operation must be'],
    ['no kind', withRequest({ kind: null, object: {} }), 400, 'request.kind is missing'],
    ['deep nesting', '['.repeat(1_000_000), 400, 'nested more than 128'],
    ['a million values', `[${'{},'.repeat(1_000_000)}0]`, 413, 'more than 250000 values'],
    ['too many bytes', ' '.repeat(limits.bytes + 1), 413, 'over 8388608 bytes'],
  ])('with %s is refused with a reason', async (_, body, status, reason) => {
    const response = await createApp().request('/validate', post(body));
    expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(reason)]);
  });

  it('is refused by its stated length, unread', async () => {
    const response = await createApp().request('/validate', post('{}', { 'content-length': `${limits.bytes + 1}` }));
    expect(response.status).toBe(413);
  });

  it('is not mistaken for one because of brackets in a string', async () => {
    const object = schedule('0 2 * * *');
    object.metadata.annotations = { note: `\\"${'['.repeat(500)}\\` };
    expect((await judge(review(object))).allowed).toBe(true);
  });

  it('with the wrong method is told the right one', async () => {
    const response = await createApp().request('/validate');
    expect([response.status, response.headers.get('allow')]).toEqual([405, 'POST']);
  });
});

describe('the bearer token', () => {
  const app = createApp({ token: 'sesame' });
  const status = async (headers) => (await app.request('/validate', post(review(policy('app')), headers))).status;

  it('is required of reviews, and not of probes', async () => {
    expect(await status({})).toBe(401);
    expect(await status({ authorization: 'Bearer other' })).toBe(401);
    expect(await status({ authorization: 'Bearer sesame' })).toBe(200);
    expect([(await app.request('/healthz')).status, (await app.request('/readyz')).status]).toEqual([200, 200]);
  });

  it.each(['', 'two words'])('cannot be %j', (token) => {
    expect(() => createApp({ token })).toThrow('bearer token');
  });
});

describe('an API server that does not answer', () => {
  async function judgeSlowly(object, path) {
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'Date'] });
    const started = Date.now();
    let signal = new AbortController().signal;
    const hang = () => {
      queueMicrotask(() => vi.runAllTimers());
      return new Promise(() => {});
    };
    const reader = (given) => {
      signal = given;
      return { get: hang, list: hang };
    };
    const response = await judge(review(object), { reader }, path);
    return { ...response, waited: Date.now() - started, aborted: signal.aborted };
  }

  it('fails tenancy closed, within the timeout that the request names', async () => {
    const response = await judgeSlowly(tenantPolicy(), '/validate?timeout=2s');
    expect(response).toMatchObject({ allowed: false, waited: 1400, aborted: true });
    expect(response.status.message).toContain('[tenancy]');
  });

  it('fails the other rules open, after one deadline for all of them', async () => {
    expect(await judgeSlowly(policy('app'), '/validate')).toMatchObject({ allowed: true, waited: 7000 });
  });
});

it('denies a ClusterRepository reference when it has no cluster to ask', async () => {
  expect((await judge(review(tenantPolicy()))).allowed).toBe(false);
  expect((await judge(review(policy('app')))).allowed).toBe(true);
});

it('logs a reader that cannot even be opened, as the rules that needed it are skipped', async () => {
  const lines = [];
  const reader = () => {
    throw new Error('no credentials');
  };
  await judge(review(policy('app')), { reader, log: createLogger({ write: (line) => lines.push(line) }) });
  expect(lines.join()).toMatch(/lookup failed .*no credentials/);
});
