import { expect, it } from 'vitest';
import { version } from '../../../package.json';
import { folderWith, kopiur } from '../testing/cli.ts';

it("gives the client's version without a cluster, and says why the operator's is missing", async () => {
  const args = ['version', '--kubeconfig', folderWith({ config: '{}' })('config')];
  expect(await kopiur(args)).toEqual({
    exitCode: 0,
    stdout: `client:   ${version}\n`,
    stderr: expect.stringMatching(/^note: the operator's version is not known: .*context/),
  });
  const { stdout, stderr } = await kopiur([...args, '--client', '-o', 'json']);
  expect([JSON.parse(stdout), stderr]).toEqual([{ client: version }, '']);
});
