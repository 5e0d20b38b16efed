// The editor schemas, as the real kubeconform reads them.
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { API_VERSION } from '@kopiur/shared/resources';
import { execa } from 'execa';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { manifests } from '../../shared/src/api/testing/arbitraries.ts';
import { projectRoot, tool } from '../tools/tools.ts';

const kubeconform = await tool('kubeconform');

/** What kubeconform finds wrong with each object: the paths, as one string. A valid one gives ''. */
async function complaints(folder, objects) {
  const named = objects.map((object, index) => ({ ...object, metadata: { ...object.metadata, name: `n${index}` } }));
  const location = `${projectRoot}/${folder}/{{.ResourceKind}}_{{.ResourceAPIVersion}}.json`;
  const { stdout } = await execa(kubeconform, ['-schema-location', location, '-output', 'json', '-verbose'], {
    input: named.map((object) => JSON.stringify(object)).join('\n---\n'),
    reject: false,
  });
  const { resources } = JSON.parse(stdout);
  return named.map(({ metadata }) => {
    const { status, msg } = resources.find(({ name }) => name === metadata.name);
    return status === 'statusValid' ? '' : `${status} ${msg}`;
  });
}

const manifest = (kind, spec) => ({ apiVersion: API_VERSION, kind, spec });
const policy = (spec) =>
  manifest('SnapshotPolicy', { repository: { name: 'nas' }, sources: [{ pvc: { name: 'data' } }], ...spec });
const repository = (backend, name = 'pw') =>
  manifest('Repository', { backend, encryption: { passwordSecretRef: { name } } });

const mistakes = [
  [policy({ retension: {} }), 'retension'],
  [policy({ copyMethod: 'direct' }), '/spec/copyMethod'],
  [policy({ retention: { keepDaily: -1 } }), '/spec/retention/keepDaily'],
  [policy({ retention: { keepDaily: '7' } }), '/spec/retention/keepDaily'],
  [policy({ repository: null }), 'oneOf'],
  [policy({ sources: [{ pvc: { name: 'a' }, pvcSelector: {} }] }), '/spec/sources/0'],
  [policy({ staging: { accessModes: ['ReadWriteTwice'] } }), '/spec/staging/accessModes/0'],
  [repository({ gcs: { bucket: 'a' }, b2: { bucket: 'a' } }), '/spec/backend'],
  [repository({ gcs: {} }), 'bucket'],
  [repository({ gcs: { bucket: { valueFrom: { name: 'claim' } } } }), '/spec/backend/gcs/bucket'],
];

const unrendered = [
  // biome-ignore lint/suspicious/noTemplateCurlyInString: these are Flux placeholders
  policy({ copyMethod: '${COPY_METHOD}', mover: { securityContext: { runAsUser: '${PUID:=1000}' } } }),
  repository({ gcs: { bucket: { valueFrom: { kind: 'Bucket', name: 'backups', fieldPath: 'status.id' } } } }),
  repository({ gcs: { bucket: { value: 'backups' } } }, { valueFrom: { name: 'password' } }),
];

describe.each(['crds/schemas', 'crds/schemas/unrendered'])('%s', (folder) => {
  it('accepts whatever the schemas accept', async () => {
    const objects = KOPIUR_KINDS.flatMap((kind) => fc.sample(manifests(kind), { seed: 3, numRuns: 15 }));
    expect((await complaints(folder, objects)).filter(Boolean)).toEqual([]);
  });

  it('points at each mistake', async () => {
    const found = await complaints(
      folder,
      mistakes.map(([object]) => object),
    );
    expect(found).toEqual(mistakes.map(([, place]) => expect.stringContaining(place)));
  });
});

it('allows placeholders, value and valueFrom only before rendering', async () => {
  expect(await complaints('crds/schemas/unrendered', unrendered)).toEqual(['', '', '']);
  expect(await complaints('crds/schemas', unrendered)).toEqual(
    unrendered.map(() => expect.stringContaining('statusInvalid')),
  );
});
