import { describe, expect, it } from 'vitest';
import { findingsOf, policy } from '../validate/testing/manifests.ts';
import { extensionOf, parseExtraArgs } from './kopia-args.ts';

const parse = (...extraArgs) => parseExtraArgs({ extraArgs });

it('takes a value in either form, and the flags that add more than once', () => {
  const parsed = parse('--max-file-size', '1000', '--add-dot-ignore=.a', '--add-dot-ignore=-b=c', '--log-level=debug');
  expect(parsed.map(({ index, setting, refusal }) => [index, setting?.value, refusal])).toEqual([
    [0, 1000, undefined],
    [2, '.a', undefined],
    [3, '-b=c', undefined],
    [4, undefined, undefined],
  ]);
});

it.each([
  [['--max-file-size=1000', '@ns'], 'another source'],
  [['--progress', 'true'], 'another source'],
  [['--'], 'no flag'],
  [['-h'], 'no flag'],
  [['--help'], 'known to be safe'],
  [['--global'], 'known to be safe'],
  [['--constructor=1'], 'known to be safe'],
  [['--max-file-size'], 'lacks its value'],
  [['--max-file-size=10M'], 'a number of bytes'],
  [['--max-file-size=1', '--max-file-size=2'], 'second time'],
  [['--progress=false'], 'takes no value'],
  [['--keep-daily', '3'], 'spec.retention'],
  [['--clear-ignore'], 'spec.files'],
  [['--fail-fast'], 'spec.errorHandling'],
  [['--max-parallel-snapshots=2'], 'spec.upload'],
  [['--before-folder-action=x'], 'spec.hooks'],
  [['--snapshot-time-crontab=x'], 'SnapshotSchedule'],
  [['--splitter=FIXED'], 'create.splitter'],
])('refuses and drops the end of %j', (words, advice) => {
  const refused = parse(...words).filter(({ refusal }) => refusal);
  expect(refused.map(({ refusal, setting }) => [refusal, setting])).toEqual([
    [expect.stringContaining(advice), undefined],
  ]);
});

it('still applies a stored flag that has a field, unless it would set a second compressor', () => {
  expect(parse('--compression=zstd')).toMatchObject([{ refusal: expect.any(String), setting: { value: 'zstd' } }]);
  const [both] = parseExtraArgs({ extraArgs: ['--compression=zstd'], compression: { compressor: 'gzip' } });
  expect(both.setting).toBeUndefined();
});

it('finds the extension in a pattern, if kopia can match it', () => {
  expect(['*.mp4', '.mp4', 'mp4', '**/*.mp4', '*.part.mp4'].map(extensionOf)).toEqual(Array(5).fill('.mp4'));
  expect(['video/*', '*.mp[34]', 'film.mp4', '*', ''].map(extensionOf)).toEqual(Array(5).fill(undefined));
});

describe('admission', () => {
  const extraArgs = ['--max-file-size=1000', '@ns', '--add-ignore', '*.log'];
  const refusals = [1, 2].map((index) => expect.stringContaining(`extra-args spec.extraArgs[${index}]`));

  it('refuses a list only when it is new or changed', async () => {
    expect(await findingsOf(policy({ extraArgs }))).toEqual(refusals);
    expect(await findingsOf(policy({ extraArgs }), { old: policy({ extraArgs: ['@ns'] }) })).toEqual(refusals);
    expect(await findingsOf(policy({ extraArgs, suspend: true }), { old: policy({ extraArgs }) })).toEqual([]);
  });

  it('warns of what has no effect', async () => {
    const spec = { extraArgs: ['--log-dir', '/tmp'], compression: { neverCompress: ['*.mp4', 'video/*'] } };
    expect(await findingsOf(policy(spec))).toEqual([
      expect.stringContaining('warn-no-effect spec.extraArgs[0]'),
      expect.stringContaining('warn-no-effect spec.compression.neverCompress[1]'),
    ]);
  });
});
