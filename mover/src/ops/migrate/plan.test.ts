import { expect, it } from 'vitest';
import { manifest, timeOf } from '../../testing/manifests.ts';
import { planMigration, strayCopies } from './plan.ts';

const missing = (source, destination, options) =>
  planMigration(source, destination, options)[0].missing.map(({ snapshot }) => Number.parseInt(snapshot.id, 16));
const retention = { keepLatest: 2 };

it('copies the last backup before a collapse, which retention keeps', () => {
  const [full, empty] = [{ summ: { size: 9e9, files: 100 } }, { summ: { size: 0, files: 0 } }];
  const source = [full, full, empty, empty, empty, empty].map((fields, index) => manifest(index + 1, fields));
  expect(missing(source, [], { retention })).toEqual([6, 5, 3, 2]);
});

it('takes the backups that were made last, whatever a clock said', () => {
  const after = (minute) => ({ tags: { 'tag:kopiur-order': timeOf(minute) } });
  const source = [manifest(9000), manifest(1, after(9001)), manifest(2, after(9002))];
  expect(missing(source, [], { selection: { latestOnly: true } })).toEqual([2]);
  expect(missing(source, [manifest(2)], { retention })).toContain(1);
});

it('counts a pinned copy, as pruning does', () => {
  const pinned = manifest(2, { pins: ['kopiur-retain'] });
  expect(missing([manifest(1), manifest(3)], [pinned], { retention })).toEqual([3]);
});

it('never takes a snapshot with a pin for a stray copy', () => {
  const histories = planMigration([manifest(1, { summ: { numFailed: 1 } })], [], {});
  expect(strayCopies(histories, [manifest(1)])).toHaveLength(1);
  expect(strayCopies(histories, [manifest(1, { pins: ['legal'] })])).toEqual([]);
});
