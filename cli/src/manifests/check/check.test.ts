import { describe, expect, it } from 'vitest';
import {
  API,
  claim,
  clusterRepository,
  KEYS,
  namespace,
  object,
  policy,
  repository,
  restore,
  SHARED,
  schedule,
  secret,
  validate,
} from '../../testing/manifests.ts';

const briefOf = async (...args) => (await validate(...args)).brief;
const inShop = ['-n', 'shop'];

describe('the schema layer', () => {
  it('catches a slip in the API group, and passes over the kinds of other operators', async () => {
    const slip = { ...repository(), apiVersion: 'kopiur.home-operation.com/v1alpha1' };
    expect(await briefOf([slip, object('velero.io/v1', 'Restore', 'r', { spec: { backupName: 'b' } })])).toEqual([
      'error schema-api-version Repository apiVersion',
    ]);
  });

  it('checks names and labels as the API server does', async () => {
    expect(await briefOf([repository({}, { name: 'My_Repo', labels: { 'a b': 'c d' } })])).toEqual([
      'error schema-pattern Repository metadata.name',
      'error schema-pattern Repository metadata.labels["a b"]',
      'error schema-pattern Repository metadata.labels["a b"]',
    ]);
    expect(await briefOf([repository({}, { name: undefined })])).toEqual([
      'error schema-required Repository metadata.name',
    ]);
  });

  it.each([null, 7, 'text', [[]], { name: 7, namespace: [] }, { name: 'a', labels: 3 }])(
    'reports metadata of %j',
    async (metadata) => {
      const broken = [policy(), schedule(), repository(), claim('app')].map((each) => ({ ...each, metadata }));
      expect(
        (await validate([...broken, restore(), schedule({ policyRef: null, policySelector: {} })], [], broken))
          .exitCode,
      ).toBe(1);
    },
  );

  it('warns of a repeated key, and checks the last', async () => {
    const text = `apiVersion: ${API}\nkind: Snapshot\nmetadata: {name: s}\nspec:\n  pin: 3\n  pin: true\n`;
    expect((await validate([text])).findings).toMatchObject([
      { severity: 'warning', code: 'yaml-duplicate-key', field: 'spec.pin', line: 6 },
    ]);
  });
});

describe('an object that is not among the inputs', () => {
  it('is a warning, until --existing says that the cluster lacks it too', async () => {
    const objects = [policy(SHARED), schedule()];
    expect(await briefOf(objects, inShop)).toEqual(['warning tenancy SnapshotPolicy spec.repository']);
    expect((await validate(objects, inShop, [])).errors).toEqual(['error tenancy SnapshotPolicy spec.repository']);
  });

  it('does not hide the rules that come after tenancy', async () => {
    const twin = (name) => policy({ ...SHARED, identity: { username: 'u', hostname: 'h' } }, { name });
    expect((await validate([twin('a'), twin('b')], inShop)).errors).toEqual(
      Array(2).fill('error identity-collision SnapshotPolicy spec.identity'),
    );
  });

  it('leaves a selector undecided', async () => {
    const objects = [
      clusterRepository({ allowedNamespaces: { selector: { matchLabels: { backup: 'on' } } } }),
      policy(SHARED),
      schedule(),
    ];
    expect(await briefOf(objects, inShop)).toEqual(['warning tenancy SnapshotPolicy spec.repository']);
    expect(await briefOf([...objects, namespace('shop')], inShop)).toEqual([
      'error tenancy SnapshotPolicy spec.repository',
    ]);
    expect(await briefOf([...objects, namespace('shop', { backup: 'on' })], inShop)).toEqual([]);
  });

  it('is not refused for a namespace that nobody named', async () => {
    const objects = [
      clusterRepository({ allowedNamespaces: { list: ['shop', 'kopiur-system'] } }),
      policy(SHARED),
      schedule(),
    ];
    expect(await briefOf(objects)).toEqual(['warning tenancy SnapshotPolicy spec.repository']);
  });

  it('is expected of Secrets only where the inputs hold some', async () => {
    const other = secret(KEYS, { name: 'key' });
    expect(await briefOf([repository()])).toEqual([]);
    expect((await validate([repository(), other])).findings).toMatchObject([
      { code: 'object-missing', message: expect.stringContaining('Did you mean key?') },
    ]);
    expect(await briefOf([repository(), other, object('external-secrets.io/v1', 'ExternalSecret', 'keys')])).toEqual(
      [],
    );
  });
});

describe('objects that are valid one by one', () => {
  it('pass when they fit together', async () => {
    const app = [namespace('shop'), secret(), repository(), policy(), schedule(), restore(), claim('app')];
    expect(await validate(app, [...inShop, '--strict'], [])).toMatchObject({ exitCode: 0, brief: [] });
  });

  it.each([
    [
      'a dangling reference',
      [repository(), policy(), schedule(), schedule({ policyRef: { name: 'gone' } }, { name: 'b' })],
      'reference-dangling SnapshotSchedule spec.policyRef.name',
    ],
    ['a policy that nothing schedules', [repository(), policy()], 'policy-unscheduled SnapshotPolicy kind'],
    [
      'a selector that matches nothing',
      [schedule({ policyRef: null, policySelector: { matchLabels: { a: 'b' } } })],
      'reference-dangling SnapshotSchedule spec.policySelector',
    ],
    ['a claim without its Restore', [claim('app')], 'reference-dangling PersistentVolumeClaim spec.dataSourceRef.name'],
    [
      'a Restore without its claim',
      [repository(), policy(), schedule(), restore()],
      'restore-unclaimed Restore spec.target.populator',
    ],
    [
      'a claim whose Restore fills another',
      [repository(), policy(), schedule(), restore({ target: { pvcRef: { name: 'app' } } }), claim('app')],
      'restore-not-populator PersistentVolumeClaim spec.dataSourceRef.name',
    ],
    [
      'a Secret without a key',
      [repository(), secret({ ...KEYS, KOPIA_PASSWORD: undefined })],
      'key-missing Repository spec.encryption.passwordSecretRef.name',
    ],
    [
      'projection that only the repository enables',
      [clusterRepository({ credentialProjection: { allowed: true } }), policy(SHARED), schedule()],
      'projection-not-enabled SnapshotPolicy spec.credentialProjection.enabled',
    ],
    ['two objects with one name', [repository(), repository()], 'duplicate-object Repository metadata.name'],
  ])('get a warning for %s', async (_, objects, expected) => {
    expect(await validate(objects, inShop)).toMatchObject({ exitCode: 0, brief: [`warning ${expected}`] });
    expect(await validate(objects, [...inShop, '--strict'])).toMatchObject({ exitCode: 1, valid: false });
    expect(await briefOf(objects, [...inShop, '--admission-only'])).toEqual([]);
  });

  it('count a policy as scheduled by a selector', async () => {
    const selecting = schedule({ policyRef: null, policySelector: { matchLabels: { tier: 'gold' } } });
    expect(await briefOf([repository(), policy({}, { labels: { tier: 'gold' } }), selecting], inShop)).toEqual([]);
  });

  it('get one warning each for a maintenance namespace that is not admitted and for projection that is not allowed', async () => {
    const objects = [
      clusterRepository({ allowedNamespaces: { list: ['shop'] } }),
      policy({ ...SHARED, credentialProjection: { enabled: true } }),
      schedule(),
    ];
    expect(await briefOf(objects, inShop)).toEqual([
      'warning namespace-not-allowed ClusterRepository spec.allowedNamespaces',
      'warning projection-not-allowed SnapshotPolicy spec.credentialProjection.enabled',
    ]);
    expect(await briefOf(objects, [...inShop, '--operator-namespace', 'shop'])).toEqual([]);
  });

  it("get a warning for a Restore in a namespace that its policy's repository does not admit", async () => {
    const elsewhere = restore({ source: { fromPolicy: { name: 'app', namespace: 'shop' } } }, { namespace: 'lab' });
    const objects = [
      clusterRepository({ allowedNamespaces: { list: ['shop', 'kopiur-system'] } }),
      policy(SHARED),
      schedule(),
      elsewhere,
    ];
    expect(await briefOf(objects, inShop)).toContain('warning namespace-not-allowed Restore spec.source');
  });
});

describe('the owner of restored files', () => {
  const as = (runAsUser, more = {}) => ({ securityContext: { runAsUser }, ...more });
  const check = (mover, moverDefaults?) =>
    validate([
      repository({ moverDefaults }),
      policy({ mover: as(2000) }),
      schedule(),
      restore({ mover }),
      claim('app'),
    ]);

  it("is warned of, with the fix, if it is not the policy's uid", async () => {
    expect((await check(as(3000))).findings).toMatchObject([
      { code: 'restore-uid-differs', kind: 'Restore', message: expect.stringMatching(/uid 3000.*runAsUser: 2000/) },
    ]);
  });

  it.each([
    ['no uid of its own', undefined, undefined],
    ['the same uid', as(2000), undefined],
    ["the repository's default", undefined, as(2000)],
    ['the recorded identity', { inheritSecurityContextFrom: { snapshot: {} } }, undefined],
    ['a root mover that keeps owners', as(0, { privilegedMode: true }), undefined],
  ])('is right with %s', async (_, mover, defaults) => {
    expect((await check(mover, defaults)).brief).toEqual([]);
  });
});

it('checks an object of --existing as an update', async () => {
  const hashed = (hash) => [repository({ create: { hash } })];
  expect((await validate(hashed('B'), [], hashed('A'))).errors).toEqual([
    'error create-immutable Repository spec.create.hash',
  ]);
});
