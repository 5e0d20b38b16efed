import { expect, it } from 'vitest';
import { parseInput } from '../api/parse.ts';
import { isCollapse } from '../base/collapse.ts';
import { parseCreateArgs } from '../domain/kopia-args.ts';
import { checkStored } from './stored.ts';
import { findingsOf, policy, restore } from './testing/manifests.ts';

const stream = ({ fileName = 'dump', ...exec } = {}) => ({
  fileName,
  workloadExec: { podSelector: { matchLabels: { app: 'db' } }, command: ['dump'], ...exec },
});
const dumping = (fields, source, spec) => policy({ sources: [{ stream: stream(fields), ...source }], ...spec });
const loading = (fields, spec) => restore({ target: { streamExec: stream(fields) }, ...spec });
const flags = (policySet, snapshotCreate, spec) => policy({ kopiaArgs: { policySet, snapshotCreate }, ...spec });
const AT = 'stream spec.sources[0]';

it.each([
  dumping(
    { timeout: '0' },
    { readOnly: true, sourcePathStrategy: 'PvcName' },
    { copyMethod: 'Clone', staging: { timeout: '5m' } },
  ),
  loading(),
  flags(
    ['--max-file-size', '9', '--add-dot-ignore=a', '--add-dot-ignore=b'],
    ['--log-dir-detail=3', '--send-snapshot-report'],
  ),
])('admits $kind %#', async (object) => expect(await findingsOf(object)).toEqual([]));

it.each([
  ...['../x', '.', '..', 'a\nb', 'é'.repeat(128)].map((fileName) => [`${AT}.stream.fileName`, dumping({ fileName })]),
  [`${AT}.stream.workloadExec.podSelector`, dumping({ podSelector: {} })],
  [`${AT}.stream.workloadExec.command`, dumping({ command: [' ', ''] })],
  [`${AT}.stream.workloadExec.timeout`, dumping({ timeout: 'soon' })],
  [`${AT}.stream`, policy({ sources: [{ stream: stream() }, { pvc: { name: 'data' } }] })],
  [`${AT}.readOnly`, dumping({}, { readOnly: false }, { copyMethod: 'Direct' })],
  [`${AT}.acknowledgeLiveMutation`, dumping({}, { acknowledgeLiveMutation: false })],
  [`${AT}.sourcePathStrategy`, dumping({}, { sourcePathStrategy: 'PvcNamespacedName' })],
  ['stream spec.volumeSnapshotClassName', dumping({}, {}, { volumeSnapshotClassName: 'a' })],
  ['stream spec.staging.storageClassName', dumping({}, {}, { staging: { storageClassName: 'a' } })],
  ['stream spec.target.streamExec.fileName', loading({ fileName: 'a/b' })],
  ['stream spec.selection', loading({}, { selection: { paths: ['a'] } })],
  [
    'stream spec.mover.inheritSecurityContextFrom.snapshot',
    loading({}, { mover: { inheritSecurityContextFrom: { snapshot: {} } } }),
  ],
  ['restore-rollback spec.target', loading({}, { rollback: {} })],
  ['kopia-args spec.extraArgs', flags(['--max-file-size=9'], [], { extraArgs: ['--max-file-size=9'] })],
  ...['@ns', '--help', '--clear-ignore', '--', '-p', '--log-dir-detail=1', '--max-file-size=2'].map((word) => [
    'kopia-args spec.kopiaArgs.policySet[1]',
    flags(['--max-file-size=1', word]),
  ]),
  ...['/etc', '--stdin-file=x', '--pin=x', '--max-file-size=1', '--log-dir-detail', '--no-send-snapshot-report'].map(
    (word) => ['kopia-args spec.kopiaArgs.snapshotCreate[1]', flags([], ['--send-snapshot-report', word])],
  ),
])('refuses %s, in the controller too', async (finding, object) => {
  expect(await findingsOf(object)).toEqual([finding]);
  expect((await checkStored(parseInput(object).object)).map(({ code, field }) => `${code} ${field}`)).toEqual([
    finding,
  ]);
});

it.each([
  ['spec.files.ignoreRules', dumping({}, {}, { files: { ignoreRules: ['*.tmp'] } })],
  ['spec.sources[0].stream.workloadExec.timeout', dumping({ timeout: '49h' })],
  ['spec.target.streamExec.workloadExec.timeout', loading({}, { failurePolicy: { activeDeadlineSeconds: 600 } })],
  ['spec.options', loading({}, { options: { skipOwners: true } })],
  ['spec.kopiaArgs.snapshotCreate[0]', flags([], ['--progress'])],
])('warns of %s', async (field, object) => expect(await findingsOf(object)).toEqual([`warn-no-effect ${field}`]));

it("keeps a stream's history from being left behind by another fileName", async () => {
  const old = { ...dumping(), status: { lastSuccessfulSnapshot: '2026-03-01T00:00:00Z' } };
  expect(await findingsOf(dumping({ fileName: 'new' }), { old })).toEqual([
    'source-path-fork spec.sources[0].stream.fileName',
  ]);
  expect(await findingsOf(dumping({ fileName: 'new' }, { sourcePathOverride: '/stream/dump' }), { old })).toEqual([]);
});

it('gives snapshot create each flag as one word', () => {
  const snapshotCreate = ['--log-entry-detail', '4', '--progress', '--send-snapshot-report'];
  expect(parseCreateArgs({ kopiaArgs: { snapshotCreate } }).flatMap(({ flag }) => flag ?? [])).toEqual([
    '--log-entry-detail=4',
    '--send-snapshot-report',
  ]);
});

it('takes the dump of an emptied database for a collapse, though it is still one file', () => {
  const dump = (bytes) => ({ files: 1, bytes });
  expect([900, 200_000].map((bytes) => isCollapse(dump(1_000_000), dump(bytes)))).toEqual([true, false]);
});
