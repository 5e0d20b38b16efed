// The CRDs on a real API server, with no webhook in front of them.
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { parseInput } from '@kopiur/shared/api/parse';
import { REVISION_ANNOTATION, SCHEMA_REVISION } from '@kopiur/shared/api/revision';
import { API_VERSION, GROUP, resourcePath, resources } from '@kopiur/shared/resources';
import fc from 'fast-check';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { manifests } from '../../shared/src/api/testing/arbitraries.ts';
import { startApiServer } from '../cluster/api-server.ts';
import { projectRoot } from '../tools/tools.ts';

const NAMESPACE = 'default';
let count = 0;

const api = await startApiServer({ crds: false });
afterAll(api.stop);
beforeAll(async () => {
  await kubectl('apply', '-f', `${projectRoot}/crds`);
  await kubectl('wait', '--for=condition=Established', '--timeout=120s', 'crd', '--all');
});

async function kubectl(...args) {
  return (await api.kubectl(args)).stdout;
}

/** Strict, so that an unknown field is refused and not dropped. */
function request(method, path, body, query = {}) {
  return api.kube.request({ method, path, body, query: { ...(body && { fieldValidation: 'Strict' }), ...query } });
}

function pathOf({ kind, metadata }) {
  return resourcePath(kind, NAMESPACE, metadata.name);
}

function create({ kind, spec }) {
  const object = { apiVersion: API_VERSION, kind, metadata: { name: `crds-${count++}` }, spec };
  return request('POST', resourcePath(kind, NAMESPACE), object);
}

function putStatus(object, status) {
  return request('PUT', `${pathOf(object)}/status`, { ...object, status });
}

function refusedAt(field) {
  return { code: 422, message: expect.stringContaining(`${field}: `) };
}

function withoutNulls(value) {
  return JSON.parse(JSON.stringify(value, (_, each) => each ?? undefined));
}

const encryption = { passwordSecretRef: { name: 'pw' } };
const bucket = { bucket: 'backups' };
const nas = { name: 'nas' };
const schedule = { cron: '@daily' };
const repository = (spec) => ({ kind: 'Repository', spec: { backend: { s3: bucket }, encryption, ...spec } });
const clusterRepository = (spec) => ({
  ...repository({ allowedNamespaces: { all: true }, ...spec }),
  kind: 'ClusterRepository',
});
const policy = (spec) => ({ kind: 'SnapshotPolicy', spec: { repository: nas, ...spec } });
const restore = (target) => ({ kind: 'Restore', spec: { source: { fromPolicy: nas }, target } });

it('applies every CRD with a plain client-side kubectl apply', async () => {
  for (const kind of KOPIUR_KINDS) {
    const name = `${resources[kind].plural}.${GROUP}`;
    const { metadata, status } = await request('GET', resourcePath('CustomResourceDefinition', undefined, name));
    expect(metadata.annotations).toMatchObject({
      [REVISION_ANNOTATION]: String(SCHEMA_REVISION),
      'kubectl.kubernetes.io/last-applied-configuration': expect.stringContaining('openAPIV3Schema'),
    });
    expect(status.conditions.map(({ type }) => type).sort()).toEqual(['Established', 'NamesAccepted']);
  }
});

it.each(KOPIUR_KINDS)('stores any %s that the schemas accept, whole and with the same defaults', async (kind) => {
  const storedWhole = fc.asyncProperty(manifests(kind), async (manifest) => {
    const { object, findings } = parseInput(manifest);
    expect(findings).toEqual([]);
    const created = await create(manifest);
    const stored = await putStatus(created, manifest.status);
    const { spec, status } = withoutNulls(stored);
    expect({ spec, status }).toEqual(withoutNulls({ spec: object.spec, status: object.status }));
    expect({ spec, status }).toMatchObject(withoutNulls({ spec: manifest.spec, status: manifest.status }));
  });
  await fc.assert(storedWhole, { seed: 3, numRuns: 20, endOnFailure: true });
});

it('gives a new object a status that no health check takes for a verdict', async () => {
  expect((await create(repository())).status).toEqual({ observedGeneration: -1 });
});

describe('the rules in the CRDs', () => {
  it.each([
    ['a policy with no repository', policy({ repository: null }), 'spec.repository'],
    ['a policy with both forms', policy({ repositories: [nas] }), 'spec.repositories'],
    ['nine repositories', policy({ repository: null, repositories: Array(9).fill(nas) }), 'spec.repositories'],
    ['an empty source', policy({ sources: [{}] }), 'spec.sources[0]'],
    ['a double source', policy({ sources: [{ pvc: nas, pvcSelector: {} }] }), 'spec.sources[0]'],
    ['an empty hook', policy({ hooks: { afterSnapshot: [{}] } }), 'spec.hooks.afterSnapshot[0]'],
    ['an unknown copy method', policy({ copyMethod: 'direct' }), 'spec.copyMethod'],
    ['an unknown access mode', policy({ staging: { accessModes: ['RWO'] } }), 'spec.staging.accessModes[0]'],
    ['a negative count', policy({ retention: { keepDaily: -1 } }), 'spec.retention.keepDaily'],
    ['a schedule with no target', { kind: 'SnapshotSchedule', spec: { schedule } }, 'spec.policyRef'],
    [
      'a schedule with two',
      { kind: 'SnapshotSchedule', spec: { schedule, policyRef: nas, policySelector: {} } },
      'spec.policySelector',
    ],
    ['a bare populator key', restore({ populator: null }), 'spec.target'],
    ['two restore targets', restore({ populator: {}, pvcRef: nas }), 'spec.target'],
    ['two backends', repository({ backend: { s3: bucket, gcs: bucket } }), 'spec.backend'],
    ['a long description', { kind: 'Snapshot', spec: { description: 'x'.repeat(1025) } }, 'spec.description'],
  ])('refuse %s', async (_, object, field) => {
    await expect(create(object)).rejects.toMatchObject(refusedAt(field));
  });

  it.each([repository, clusterRepository].map((build) => [build().kind, build]))(
    'keep the format of a %s, and let its other options change',
    async (_, build) => {
      const format = { hash: 'BLAKE3-256', splitter: 'FIXED-4M', ecc: { overheadPercent: 2 } };
      const stored = await create(build({ create: format }));
      const update = (options) =>
        request('PUT', pathOf(stored), { ...stored, ...build({ create: options }) }, { dryRun: 'All' });
      const changes = {
        hash: 'BLAKE2B-256',
        splitter: undefined,
        encryption: 'AES256-GCM-HMAC-SHA256',
        ecc: { overheadPercent: 5 },
      };
      for (const [key, value] of Object.entries(changes)) {
        await expect(update({ ...format, [key]: value })).rejects.toMatchObject(refusedAt(`spec.create.${key}`));
      }
      expect(await update({ ...format, encryption: null, enabled: false })).toMatchObject({
        spec: { create: { enabled: false } },
      });
    },
  );
});

it('reads null in an enum as absent', async () => {
  expect((await create(policy({ adoption: null }))).spec).not.toHaveProperty('adoption');
});

it('lets kubectl find Snapshots by short name, category, phase and policy, and prints their columns', async () => {
  const snapshot = async (policyName, phase) => {
    const created = await create({ kind: 'Snapshot', spec: { policyRef: { name: policyName } } });
    return (await putStatus(created, { phase, origin: 'manual' })).metadata.name;
  };
  const wanted = await snapshot('photos', 'Running');
  await snapshot('photos', 'Succeeded');
  await snapshot('mail', 'Running');
  const selector = '--field-selector=status.phase=Running,spec.policyRef.name=photos';
  const table = await kubectl('get', 'kopiasnap', '-n', NAMESPACE, selector);
  expect(
    table
      .trim()
      .split('\n')
      .map((line) => line.split(/ +/).slice(0, 3)),
  ).toEqual([
    ['NAME', 'PHASE', 'ORIGIN'],
    [wanted, 'Running', 'manual'],
  ]);
  expect(await kubectl('get', 'kopiur', '-n', NAMESPACE, '-o', 'name')).toContain(`snapshot.${GROUP}/${wanted}`);
});
