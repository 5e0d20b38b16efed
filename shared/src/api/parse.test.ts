import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { API_VERSION } from '../kube/resources.ts';
import { variantOf } from './build.ts';
import { KOPIUR_KINDS } from './kinds.ts';
import { parseInput, parseStored } from './parse.ts';
import { manifests } from './testing/arbitraries.ts';

const manifest = (kind, spec, rest = {}) => ({
  apiVersion: API_VERSION,
  kind,
  metadata: { name: 'app' },
  spec,
  ...rest,
});
const policy = (spec = {}, rest = {}) =>
  manifest('SnapshotPolicy', { repository: { name: 'nas' }, sources: [{ pvc: { name: 'data' } }], ...spec }, rest);
const repository = (backend) => manifest('Repository', { backend, encryption: { passwordSecretRef: { name: 'pw' } } });
const restore = (spec) =>
  manifest('Restore', { source: { fromPolicy: { name: 'app' } }, target: { populator: {} }, ...spec });
const problems = (value) => parseInput(value).findings.map(({ code, field }) => `${code} ${field}`);

describe('parseInput', () => {
  it('fills in a default only where its parent is present', () => {
    const { spec } = parseInput(policy({ files: {} })).object;
    expect(spec).toMatchObject({
      copyMethod: 'Snapshot',
      repository: { kind: 'Repository' },
      sources: [{ readOnly: true }],
    });
    expect(spec.files.ignoreRules).toContain('/lost+found');
    expect(spec).not.toHaveProperty('deletion');
  });

  it('keeps an empty list that replaces a default', () => {
    expect(parseInput(policy({ files: { ignoreRules: [] } })).object.spec.files.ignoreRules).toEqual([]);
  });

  it('reads null as absent', () => {
    const withNulls = policy({ retention: null, copyMethod: null, sources: [{ pvc: { name: 'data' }, nfs: null }] });
    expect(parseInput(withNulls)).toStrictEqual(parseInput(policy()));
  });

  it('reads a missing spec as an empty one', () => {
    expect(parseInput(manifest('Snapshot', undefined)).object.spec).toEqual({});
    expect(problems(manifest('Restore', undefined))).toEqual([
      'schema-required spec.source',
      'schema-required spec.target',
    ]);
  });

  it('reports every unknown key with a guess, and still hands the object to the rules', () => {
    const { object, findings } = parseInput(policy({ retension: {}, keepDaily: 7, staging: { zzz: 1 } }));
    expect(findings).toMatchObject([
      { field: 'spec.retension', message: expect.stringContaining('Did you mean retention?') },
      { field: 'spec.keepDaily', message: expect.stringContaining('spec.retention.keepDaily') },
      { field: 'spec.staging.zzz', message: expect.stringContaining('timeout, storageClassName, accessModes') },
    ]);
    expect(object.spec).not.toHaveProperty('retension');
  });

  it.each([
    [manifest('BackupConfig', {}), 'kind', 'SnapshotPolicy'],
    [manifest('Backup', {}), 'kind', 'Snapshot'],
    [manifest('BackupSchedule', {}), 'kind', 'SnapshotSchedule'],
    [restore({ source: { fromConfig: { name: 'app' } } }), 'spec.source.fromConfig', 'spec.source.fromPolicy'],
    [policy({ verification: { quick: { cron: '@daily' } } }), 'spec.verification.quick.cron', 'quick.schedule.cron'],
    [
      manifest('Repository', { identityDefaults: { hostnameTemplate: '' } }),
      'spec.identityDefaults.hostnameTemplate',
      'hostnameExpr',
    ],
    [manifest('RepositoryReplication', { destinationEncryption: {} }), 'spec.destinationEncryption', 'nothing'],
  ])('gives the present spelling of a retired one (%#)', (value, field, now) => {
    expect(parseInput(value).findings[0]).toMatchObject({
      code: 'schema-retired-field',
      field,
      message: expect.stringContaining(now),
    });
  });

  it.each([
    ['a list for an object', policy({ retention: [] }), 'schema-type spec.retention', 'but is a list'],
    ['a list for a map', manifest('Snapshot', { tags: [] }), 'schema-type spec.tags', 'must be a map'],
    [
      'a number for a string',
      manifest('Snapshot', { tags: { k: 1 } }),
      'schema-type spec.tags["k"]',
      'Put it in quotes',
    ],
    [
      'a quoted number',
      policy({ retention: { keepDaily: '7' } }),
      'schema-type spec.retention.keepDaily',
      'Remove the quotes',
    ],
    ['a fraction', policy({ retention: { keepDaily: 1.5 } }), 'schema-type spec.retention.keepDaily', 'whole number'],
    [
      'a negative count',
      policy({ retention: { keepDaily: -1 } }),
      'schema-range spec.retention.keepDaily',
      'at least 0',
    ],
    ['the wrong case', policy({ copyMethod: 'direct' }), 'schema-enum spec.copyMethod', 'Did you mean Direct?'],
    ['an empty item', policy({ sources: [null] }), 'schema-type spec.sources[0]', 'is empty'],
    ['a bare variant', restore({ target: { populator: null } }), 'schema-exactly-one spec.target', 'populator'],
    [
      'two variants',
      repository({ gcs: { bucket: 'a' }, b2: { bucket: 'a' } }),
      'schema-exactly-one spec.backend',
      'Keep one',
    ],
    ['another version', policy({}, { apiVersion: 'v1' }), 'schema-api-version apiVersion', API_VERSION],
  ])('explains %s', (_, value, problem, advice) => {
    expect(problems(value)).toEqual([problem]);
    expect(parseInput(value).findings[0].message).toContain(advice);
  });

  it('never hands on a union that holds no variant, or two', () => {
    expect(parseInput(repository({})).object).toBeUndefined();
    expect(parseInput(repository({ gcs: { bucket: 'a' }, b2: { bucket: 'a' } })).object).toBeUndefined();
    const { backend } = parseInput(repository({ s3: null, gcs: { bucket: 'a' } })).object.spec;
    expect(variantOf(backend)).toEqual({ type: 'gcs', value: { bucket: 'a' } });
  });

  it.each([
    policy({ repository: undefined }),
    policy({ repositories: [{ name: 'other' }] }),
    policy({ sources: [{}] }),
    policy({ staging: { accessModes: ['ReadWriteTwice'] } }),
    manifest('SnapshotSchedule', { schedule: { cron: '@daily', startingDeadlineSeconds: -1 } }),
  ])('leaves to the rules what they report under an id of their own (%#)', (value) => {
    expect(parseInput(value)).toMatchObject({ object: { kind: value.kind }, findings: [] });
  });

  it('counts the length of text in characters, as the API server does', () => {
    expect(problems(manifest('Snapshot', { description: '😀'.repeat(1024) }))).toEqual([]);
    expect(problems(manifest('Snapshot', { description: 'x'.repeat(1025) }))).toEqual([
      'schema-range spec.description',
    ]);
  });

  it('treats __proto__ and constructor as ordinary keys', () => {
    const spec = JSON.parse('{"__proto__": {"pin": true}, "tags": {"__proto__": "a", "constructor": "b"}}');
    const { object } = parseInput(manifest('Snapshot', spec));
    expect(problems(manifest('Snapshot', spec))).toEqual(['schema-unknown-field spec.__proto__']);
    expect(object.spec.pin).toBeUndefined();
    expect(Object.keys(object.spec.tags)).toEqual(['__proto__', 'constructor']);
  });

  it("keeps a policy's history when another part of its status does not decode", () => {
    const status = { lastSuccessfulSnapshot: '2026-01-01T00:00:00Z', conditions: [{ type: 'Ready' }], newer: 1 };
    const { object, findings } = parseInput(policy({}, { status }));
    expect(findings).toEqual([]);
    expect(object.status).toEqual({ lastSuccessfulSnapshot: status.lastSuccessfulSnapshot });
  });

  it('bounds the number of findings', () => {
    const keys = Object.fromEntries(Array.from({ length: 5000 }, (_, index) => [`key${index}`, 1]));
    expect(problems(manifest('Snapshot', { ...keys, tags: keys })).length).toBeLessThanOrEqual(400);
  });

  it.each(KOPIUR_KINDS)('gives an object or a reason for a %s with any one value replaced', (kind) => {
    const damaged = fc.tuple(manifests(kind), fc.array(fc.nat(), { minLength: 1, maxLength: 8 }), fc.jsonValue());
    fc.assert(
      fc.property(damaged, ([value, steps, junk]) => {
        const { object, findings } = parseInput(replaced(value, steps, junk));
        expect(object ?? findings[0]).toBeDefined();
      }),
      { seed: 3, numRuns: 60 },
    );
  });
});

function replaced(value, [step, ...steps], junk) {
  const keys = typeof value === 'object' && value !== null ? Object.keys(value) : [];
  if (step === undefined || keys.length === 0) return junk;
  const key = keys[step % keys.length];
  const changed = replaced(value[key], steps, junk);
  return Array.isArray(value) ? value.with(Number(key), changed) : { ...value, [key]: changed };
}

describe('parseStored', () => {
  it('reads what a newer release wrote', () => {
    const stored = manifest('Snapshot', { newer: 1 }, { status: { phase: 'Archiving', origin: 'imported', newer: 1 } });
    expect(parseStored('Snapshot', stored).object).toMatchObject({
      status: { phase: 'Archiving', origin: 'imported' },
    });
    const { object } = parseStored('SnapshotPolicy', policy({ staging: { accessModes: ['ReadWriteTwice'] } }));
    expect(object.spec.staging.accessModes).toEqual(['ReadWriteTwice']);
  });

  it("keeps the metadata, and the controller's own notes, whole", () => {
    const metadata = { name: 'app', ownerReferences: [{ uid: 'u' }], managedFields: [{ manager: 'flux' }] };
    const status = { pass: { hooks: [{ done: null }] } };
    expect(parseStored('Snapshot', manifest('Snapshot', {}, { metadata, status })).object).toMatchObject({
      metadata,
      status,
    });
  });

  it('names the field that it cannot read, and never passes off a broken status as an empty one', () => {
    expect(parseStored('Snapshot', manifest('Snapshot', { deletionPolicy: 'Shred' })).problem).toMatch(
      /^spec\.deletionPolicy /,
    );
    expect(parseStored('Snapshot', manifest('Snapshot', {}, { status: { snapshot: {} } })).problem).toMatch(
      /^status\.snapshot\./,
    );
    expect(parseStored('Repository', repository({ tape: {} })).problem).toMatch(/^spec\.backend /);
  });

  it.each(KOPIUR_KINDS)('reads a %s just as parseInput does', (kind) => {
    fc.assert(
      fc.property(manifests(kind), (value) => {
        expect(parseInput(value)).toEqual({ object: parseStored(kind, value).object, findings: [] });
      }),
      { seed: 3, numRuns: 20 },
    );
  });
});
