import { nextOrderTime } from '@kopiur/shared/place';
import { expect, it } from 'vitest';
import { APP, idOf, manifest, timeOf } from '../testing/manifests.ts';
import { answer, answerAll } from './resolve.ts';

const history = [
  manifest(1, { endTime: timeOf(5) }),
  manifest(2, { endTime: '2026-01-01T00:02:00.000000002Z' }),
  manifest(8, { summ: { numFailed: 1 } }),
  manifest(9, { incomplete: 'checkpoint' }),
];

it.each([
  ['the one that ended last, not a failed one', {}, idOf(1)],
  ['the newest for a negative offset', { offset: -1 }, idOf(1)],
  ['one that ended exactly at asOf', { asOf: '2026-01-01T01:02:00.000000002+01:00' }, idOf(2)],
  ['none that ended after asOf', { asOf: '2026-01-01T00:02:00.000000001Z' }, 'none'],
  ['an error, not none, for a malformed asOf', { asOf: 'yesterday' }, 'error'],
])('answers with %s', (_, question, expected) => {
  const { snapshot, outcome } = answer(history, { key: 'a', identity: APP, ...question });
  expect(snapshot?.id ?? outcome).toBe(expected);
});

const empty = (number) => manifest(number, { summ: { size: 0, files: 0 } });

it.each([
  ['passes over backups of nothing', {}, 2, { empty: 2, leaving: 0 }],
  ['passes over backups that are being erased', { leaving: [idOf(2), idOf(4)] }, 1, { empty: 1, leaving: 2 }],
  ['counts backups of nothing in an offset', { offset: 3 }, 1, undefined],
  ['takes a backup of nothing where the guard is off', { passOverEmpty: false }, 4, undefined],
  ['takes a backup of nothing if no older one holds more', { offset: 4 }, 0, undefined],
  ['takes any backup by its id', { id: idOf(4), leaving: [idOf(4)] }, 4, undefined],
])('%s', (_, question, number, passedOver) => {
  const backups = [empty(0), manifest(1), manifest(2), empty(3), empty(4)];
  const found = answer(backups, { key: 'a', identity: APP, passOverEmpty: true, ...question });
  expect([found.snapshot.id, found.passedOver]).toEqual([idOf(number), passedOver]);
});

it.each([
  ['ahead, and that day has come', timeOf(50_000)],
  ['ahead still', '2999-01-01T00:00:00Z'],
  ['behind', timeOf(-50_000)],
])('finds the backup of a moment although the clock of the third was %s', (_, endTime) => {
  const backups = [];
  for (const number of [1, 2, 3, 4, 5]) {
    const ended = number === 3 ? endTime : timeOf(number);
    const order = nextOrderTime(
      backups.map(({ snapshot }) => snapshot),
      Date.parse(ended),
    );
    backups.push(manifest(number, { endTime: ended, tags: order && { 'tag:kopiur-order': order } }));
  }
  const at = (minute, offset) =>
    answer(backups, { key: 'a', identity: APP, asOf: timeOf(minute), offset }).snapshot?.id;
  expect([at(0), at(2), at(4), at(4, 1), at(9)]).toEqual([undefined, idOf(2), idOf(4), idOf(3), idOf(5)]);
});

it('reports the histories that a question may have missed, and none that is unlike it', () => {
  const like = [{ sourcePath: '/pvc/old' }, { username: 'old' }, { hostname: 'media.west' }, { hostname: 'shop' }];
  const others = [...like, { username: 'bank', hostname: 'shop' }].map((each, index) =>
    manifest(20 - index, { identity: { ...APP, ...each } }),
  );
  const { histories, lastBackup } = answerAll([...history, ...others], [{ key: 'a', identity: APP, offset: 5 }]);
  expect(histories).toMatchObject([
    { identity: APP, count: 2, last: timeOf(5) },
    ...like.map((identity) => ({ identity })),
  ]);
  expect(lastBackup).toBe(timeOf(20));
});
