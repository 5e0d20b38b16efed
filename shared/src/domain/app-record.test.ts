import { expect, it } from 'vitest';
import { readAppRecord, writeAppRecord } from './app-record.ts';

const claim = { name: 'data', size: '5Gi', storageClassName: 'fast', accessModes: ['ReadWriteMany'] };
const write = (spec = {}, rest = {}) =>
  writeAppRecord({
    policy: {
      metadata: { name: 'app', namespace: 'shop' },
      spec: { repository: { name: 'main' }, sources: [{ pvc: { name: 'data' } }], ...spec },
    },
    schedules: [],
    claim,
    ...rest,
  });
const forged = (fields) => readAppRecord(JSON.stringify({ ...JSON.parse(write()), ...fields }));

const hooks = {
  beforeSnapshot: [{ workloadExec: { podSelector: {}, command: ['psql', 'SECRET'] } }],
  afterSnapshot: [{ httpRequest: { url: 'https://x.test/SECRET', headers: [{ name: 'a', value: 'SECRET' }] } }],
};

it('holds no secret: no hook, no refused flag, and no field that it does not know', () => {
  const text = write(
    {
      hooks,
      extraArgs: ['--before-snapshot-root-action=login SECRET'],
      later: 'SECRET',
      sources: [{ pvc: { name: 'data' }, stream: { command: ['SECRET'] } }],
      verification: { deep: { schedule: { cron: '@daily' }, later: 'SECRET' } },
      retention: { keepDaily: 7 },
    },
    { claim: { ...claim, labels: { note: 'SECRET' } } },
  );
  expect(text).not.toContain('SECRET');
  expect(readAppRecord(text)).toMatchObject({
    claim,
    policy: { retention: { keepDaily: 7 }, verification: { deep: { schedule: { cron: '@daily' } } } },
    omitted: ['extraArgs', 'sources.stream', 'hooks', 'later', 'verification.deep.later'],
  });
});

it('keeps the claim when the policy is too large', () => {
  const record = readAppRecord(write({ files: { ignoreRules: ['x'.repeat(20_000)] } }));
  expect([record.claim, record.policy]).toEqual([claim, undefined]);
});

it('takes no hook and no other repository from a record that someone else wrote', () => {
  const { policy } = forged({ policy: { hooks, repository: { name: 'theirs' }, retention: { keepLatest: 1 } } });
  expect(Object.keys(policy)).toContain('retention');
  expect([policy.hooks, policy.repository]).toEqual([undefined, undefined]);
});

it.each([
  { schema: 2 },
  { namespace: '../x' },
  { name: 'a\nkind: Pod' },
  { claim: { ...claim, size: 'large' } },
  { claim: { ...claim, accessModes: [] } },
  { policy: { retention: 'all' } },
  { policy: { sources: [{ pvc: { name: '..' } }] } },
  { omitted: ['\x1b[2J'] },
])('counts as none with %j', (fields) => {
  expect(forged({})).toBeDefined();
  expect(forged(fields)).toBeUndefined();
});
