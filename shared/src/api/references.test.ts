import { expect, it } from 'vitest';
import { API_VERSION } from '../kube/resources.ts';
import { parseInput } from './parse.ts';
import { referencesOf } from './references.ts';

function references(kind, spec) {
  const { object } = parseInput({ apiVersion: API_VERSION, kind, metadata: { name: 'app' }, spec });
  return referencesOf(object).map(({ at, kind, namespace, name }) => `${at} ${kind} ${namespace ?? '-'}/${name}`);
}

it("lists a policy's repositories, claims and classes", () => {
  const spec = {
    repositories: [
      { name: 'nas', namespace: 'backup' },
      { kind: 'ClusterRepository', name: 'cloud' },
    ],
    sources: [{ pvc: { name: 'data' } }],
    staging: { storageClassName: 'fast' },
  };
  expect(references('SnapshotPolicy', spec)).toEqual([
    'spec.repositories[0].name Repository backup/nas',
    'spec.repositories[0].namespace Namespace -/backup',
    'spec.repositories[1].name ClusterRepository -/cloud',
    'spec.sources[0].pvc.name PersistentVolumeClaim -/data',
    'spec.staging.storageClassName StorageClass -/fast',
  ]);
});

it("lists a repository's Secret, ConfigMap and ServiceAccount", () => {
  const s3 = {
    bucket: 'b',
    auth: { workloadIdentity: { serviceAccountName: 'mover' } },
    tls: { caBundleRef: { configMapName: 'ca' } },
  };
  expect(references('Repository', { backend: { s3 }, encryption: { passwordSecretRef: { name: 'pw' } } })).toEqual([
    'spec.backend.s3.auth.workloadIdentity.serviceAccountName ServiceAccount -/mover',
    'spec.backend.s3.tls.caBundleRef.configMapName ConfigMap -/ca',
    'spec.encryption.passwordSecretRef.name Secret -/pw',
  ]);
});

it('leaves out a claim that a Restore is yet to create, and an empty class name', () => {
  const target = { pvc: { name: 'new', storageClassName: '' } };
  expect(references('Restore', { source: { snapshotRef: { name: 'monday' } }, target })).toEqual([
    'spec.source.snapshotRef.name Snapshot -/monday',
  ]);
});
