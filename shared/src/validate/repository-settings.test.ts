import { expect, it } from 'vitest';
import { memoryReader } from '../kube/reader.ts';
import { admit } from './admit.ts';
import { repository } from './testing/manifests.ts';

const azure = { azure: { container: 'c', storageAccount: 'account' } };
const gcs = { gcs: { bucket: 'b' } };
const WARNING = { severity: 'warning', field: 'spec.parameters.blobRetention.governance' };

it.each([
  ['governance', azure, [WARNING]],
  ['governance', gcs, [WARNING]],
  ['governance', { s3: { bucket: 'b' } }, []],
  ['compliance', gcs, []],
])('warns of a lock that nobody can lift only where its name hides that: %s on %j', async (mode, backend, findings) => {
  const object = repository({ backend, parameters: { blobRetention: { [mode]: { period: '48h' } } } });
  expect(await admit({ object }, memoryReader([]))).toMatchObject({ allowed: true, findings });
});

it('warns of a period that is too short for its locks to be renewed', async () => {
  const object = repository({ backend: gcs, parameters: { blobRetention: { compliance: { period: '47h' } } } });
  const findings = [{ severity: 'warning', field: 'spec.parameters.blobRetention.compliance.period' }];
  expect(await admit({ object }, memoryReader([]))).toMatchObject({ allowed: true, findings });
});
