// A repository that the operator never touched.
import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { s3Keys } from '../cluster/minio.ts';
import { tool } from '../tools/tools.ts';

/** Creates a repository in the scenario's bucket. `snapshot` stores the file `day`, as of that many days ago. */
export async function plainRepository(s) {
  const home = await mkdtemp(path.join(tmpdir(), 'kopiur-plain-'));
  s.cleanup(() => rm(home, { recursive: true, force: true }));
  const program = await tool('kopia');
  const env = { ...s3Keys, HOME: home, KOPIA_PASSWORD: s.password, KOPIA_CHECK_FOR_UPDATES: 'false', TZ: 'UTC' };
  const kopia = (...args) => execa(program, ['--no-auto-maintenance', ...args], { env, extendEnv: false });
  const { bucket, endpoint } = s.repositorySpec().backend.s3;
  await kopia(
    'repository',
    'create',
    's3',
    `--bucket=${bucket}`,
    `--endpoint=${endpoint}`,
    '--region=us-east-1',
    '--disable-tls',
  );
  await kopia('policy', 'set', '--global', '--keep-latest=1000');
  const source = path.join(home, 'source');
  await mkdir(source);
  const start = Date.now();
  return {
    uniqueId: JSON.parse((await kopia('repository', 'status', '--json')).stdout).uniqueIDHex,
    async snapshot(identity, day) {
      await writeFile(path.join(source, 'day'), String(day));
      const time = `${new Date(start - day * 86_400_000).toISOString().slice(0, 10)} 12:00:00 UTC`;
      const flags = [`--override-source=${identity}`, `--start-time=${time}`, `--end-time=${time}`, '--force-hash=100'];
      return JSON.parse((await kopia('snapshot', 'create', '--json', ...flags, source)).stdout).id;
    },
  };
}
