import { expect, it } from 'vitest';
import { jobName, latest } from './due.ts';

const time = Date.parse('2026-03-02T10:00:00Z');

it("ends a Job's name in the slot's time", () => {
  expect(jobName('nas', 'mq', time)).toBe('nas-mq-1772445600');
});

it('cuts a long name to 52 characters and keeps it apart from its like', () => {
  const [one, other] = ['1', '2'].map((end) => jobName('a'.repeat(60) + end, 'vfy-q-0a1b2c', time));
  expect(one).toMatch(/^a+-[0-9a-f]{8}-vfy-q-0a1b2c-1772445600$/);
  expect(one).toHaveLength(52);
  expect(one).not.toBe(other);
});

it('compares times as instants, not as text', () => {
  expect(latest('2026-03-02T11:00:00+02:00', undefined, '2026-03-02T10:00:00Z')).toBe('2026-03-02T10:00:00Z');
});
