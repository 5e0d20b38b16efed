// A kopia repository as VolSync leaves it is taken over, backed up into, and browsed.
import { randomBytes } from 'node:crypto';
import { mkdir, mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { expect } from 'vitest';
import { object, stream } from '../../cli/src/testing/manifests.ts';
import { scenario } from '../cluster/scenario.ts';
import { tool } from '../tools/tools.ts';

const SESSIONS = { labelSelector: 'kopiur.home-operations.com/session=browse' };

scenario("VolSync's history continues, and the files of its snapshots and ours can be read", async (s) => {
  const scratch = await mkdtemp(path.join(tmpdir(), 'kopiur-browse-'));
  s.cleanup(() => rm(scratch, { recursive: true }));
  const kopiur = async (args, options) => {
    const { exitCode, stdout, stderr } = await s.kopiur(args, options);
    expect(exitCode, String(stderr)).toBe(0);
    return stdout;
  };

  const identity = { userName: 'myapp', host: s.namespace, path: '/data' };
  await mkdir(path.join(scratch, 'old'));
  await writeFile(path.join(scratch, 'old/note.txt'), 'from VolSync');
  await s.kopia(['repository', 'create']);
  await s.kopia(['snapshot', 'create', path.join(scratch, 'old'), `--override-source=myapp@${s.namespace}:/data`]);
  const { endpoint } = s.repositorySpec().backend.s3;
  const binary = randomBytes(3 * 2 ** 20);
  await Promise.all([
    s.keys('volsync', { KOPIA_REPOSITORY: `s3://${s.bucket}`, AWS_S3_ENDPOINT: `http://${endpoint}` }),
    s.claim('data', { 'my dir/blob.bin': binary, 'note.txt': 'from us' }),
  ]);

  const source = object('volsync.backube/v1alpha1', 'ReplicationSource', 'my.app', {
    spec: { sourcePVC: 'data', kopia: { repository: 'volsync', copyMethod: 'Direct', retain: { latest: 5 } } },
  });
  const translated = await kopiur(['migrate', 'volsync', '-f', '-', '--resolve-secrets', '--from-cluster-secrets'], {
    input: stream(source),
  });
  await kopiur(['apply', '--live', '-f', '-'], { input: translated });
  await s.patch('Repository', 'volsync-kopiur', { spec: { maintenance: { enabled: false } } });
  await s.backup('new', { policyRef: { name: 'my.app' } });
  expect((await s.manifests()).map((manifest) => manifest.source)).toEqual([identity, identity]);
  const adopted = await s.until("VolSync's snapshot to belong to the policy", async () =>
    (await s.list('Snapshot', { labelSelector: 'kopiur.home-operations.com/config=my.app' })).find(
      ({ metadata, status }) => metadata.name !== 'new' && status?.snapshot,
    ),
  );

  expect(await kopiur(['ls', 'new'])).toMatch(
    /^NAME +TYPE +SIZE +MODIFIED\nmy dir +dir +3145728 .*\nnote.txt +file +7 /,
  );
  expect(await kopiur(['cat', adopted.metadata.name, 'note.txt'])).toBe('from VolSync');
  expect(
    binary.equals(await kopiur(['cat', 'new', 'my dir/blob.bin'], { encoding: 'buffer', stripFinalNewline: false })),
  ).toBe(true);
  expect(await s.kopiur(['download', 'new', 'gone', scratch])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('holds no "gone"'),
  });
  expect(await s.list('Job', SESSIONS)).toHaveLength(1);

  await kopiur(['browse', 'new'], { input: `cd "my dir"\nget blob.bin ${scratch}\n` });
  expect(binary.equals(await readFile(path.join(scratch, 'blob.bin')))).toBe(true);
  expect(await kopiur(['session', 'end', 'new'])).toBe('there is no session');

  await kopiur(['download', 'new', 'note.txt', scratch, '--kopia-bin', await tool('kopia')]);
  expect(await readFile(path.join(scratch, 'note.txt'), 'utf8')).toBe('from us');
  expect(await s.list('Job', SESSIONS)).toEqual([]);
});
