import { API_VERSION } from '@kopiur/shared/resources';
import { expect } from 'vitest';
import { stream } from '../../cli/src/testing/manifests.ts';
import { extendedScenario } from '../cluster/scenario.ts';

const repository = (name, spec) => ({ apiVersion: API_VERSION, kind: 'Repository', metadata: { name }, spec });

extendedScenario(
  'a probe tells wrong credentials from a missing bucket from an outage, and writes nothing',
  async (s) => {
    const [down, empty] = await Promise.all([s.minio(), s.newBucket('empty'), s.repository()]);
    await down.stop();
    await Promise.all([
      s.keys('wrong-keys', { AWS_SECRET_ACCESS_KEY: 'not-the-key' }),
      s.keys('wrong-password', { KOPIA_PASSWORD: 'not-the-password' }),
    ]);
    const input = stream(
      repository('main', s.repositorySpec()),
      repository('new', s.repositorySpec({ bucket: empty })),
      repository('keys', s.repositorySpec({ secret: 'wrong-keys' })),
      repository('password', s.repositorySpec({ secret: 'wrong-password' })),
      repository('bucket', s.repositorySpec({ bucket: 'no-such-bucket' })),
      repository('outage', s.repositorySpec({ endpoint: down.endpoint })),
    );

    const { exitCode, stdout, stderr } = await s.kopiur(
      ['validate', '-f', '-', '--probe', '--probe-timeout', '4m', '-o', 'json'],
      { input },
    );
    expect(JSON.parse(stdout).findings.map(({ name, layer, code }) => [name, layer, code])).toEqual([
      ['keys', 'provider', 'probe-credentials'],
      ['password', 'provider', 'probe-password'],
      ['bucket', 'provider', 'probe-bucket-missing'],
      ['outage', 'provider', 'probe-unreachable'],
    ]);
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining('Repository main spec.backend opened')]);
    expect(stdout).not.toMatch(/not-the-(key|password)/);
    expect(await s.list('Job', { labelSelector: 'kopiur.home-operations.com/op=validate-probe' })).toEqual([]);
    await expect(s.kopia(['snapshot', 'list'], { bucket: empty })).rejects.toThrow(/not initialized/);
  },
);
