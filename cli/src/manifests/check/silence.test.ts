import { expect, it } from 'vitest';
import { kopiur } from '../../testing/cli.ts';
import { object, policy, repository, schedule, stream } from '../../testing/manifests.ts';

const run = (line, stdin) => kopiur([...line.split(' '), '-f', '-'], { stdin });
const unscheduled = stream(repository(), policy());

it('warns when it checked nothing', async () => {
  const other = stream(object('v1', 'ConfigMap', 'settings', {}));
  expect(await run('validate', other)).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('nothing-checked'),
  });
  expect((await run('validate --strict', other)).exitCode).toBe(1);
  expect((await run('validate --strict --ignore nothing-checked', other)).exitCode).toBe(0);
});

it('silences a code by flag, and beside the object', async () => {
  const annotated = policy({}, { annotations: { 'kopiur.home-operations.com/ignore': 'policy-unscheduled' } });
  const exitOf = async (flags, text) => (await run(`validate --strict${flags}`, text)).exitCode;
  expect(await exitOf(' --ignore other', unscheduled)).toBe(1);
  expect(await exitOf(' --ignore other,policy-unscheduled', unscheduled)).toBe(0);
  expect(await exitOf('', stream(repository(), annotated))).toBe(0);
  expect(await exitOf('', `${unscheduled}# kopiur-ignore: policy-unscheduled\n`)).toBe(0);
  expect(await exitOf('', unscheduled.replace('kind: Repository', '$& # kopiur-ignore: policy-unscheduled'))).toBe(1);
});

it('points out a slip in an ignored code', async () => {
  const note = '--ignore policy-unschedueld does not cover policy-unscheduled. Did you mean that code?';
  expect((await run('validate --ignore policy-unschedueld', unscheduled)).stdout).toContain(note);
  expect((await run('validate --ignore key-missing', unscheduled)).stdout).not.toContain('--ignore');
  const unsilenceable = await run('validate --ignore yaml-syntax', 'kind: [');
  expect(unsilenceable.stdout).not.toContain('--ignore');
});

it('does not render past an error, silenced or not', async () => {
  const broken = stream(repository(), policy({ retention: 'all' }), schedule());
  expect((await run('validate --ignore schema-type', broken)).exitCode).toBe(0);
  expect(await run('render --ignore schema-type', broken)).toMatchObject({ exitCode: 1, stdout: '' });
});

it.each(['validate --ignore yaml-missing-separator', 'render'])('%s says where --- is missing', async (line) => {
  const [first, second] = [repository(), policy()].map((each) => stream(each).replace('---\n', ''));
  const { exitCode, stdout, stderr } = await run(line, first + second);
  expect(exitCode).toBe(1);
  expect(stdout + stderr).toMatch(
    new RegExp(`^<stdin>:${first.split('\n').length}:1: error: .* Put --- above this line`),
  );
});
