import { expect, it } from 'vitest';
import { DAY_MS, daysOf, historiesOf } from './history.ts';

const NOW = Date.UTC(2026, 4, 24, 12);

function run(daysAgo, phase = 'Succeeded', { files = 100, conditions = [], sourcePath = '/data' } = {}) {
  const time = new Date(NOW - daysAgo * DAY_MS).toISOString();
  const snapshot = phase === 'Succeeded' ? { identity: { username: 'app', hostname: 'home', sourcePath } } : undefined;
  const status = {
    phase,
    snapshot,
    conditions,
    timing: { startTime: time, endTime: time },
    stats: { filesNew: files, sizeBytes: files },
  };
  return { kind: 'Snapshot', metadata: { name: `run-${daysAgo}`, namespace: 'home' }, spec: {}, status };
}

it('tells gaps, failures and losses apart, and calls neither the time before the first run nor today a gap', () => {
  const lost = run(2, 'Succeeded', { conditions: [{ type: 'Lost', status: 'True' }] });
  const days = daysOf(
    [run(6), run(4, 'Failed'), run(3, 'Failed'), run(3.1), lost, run(1, 'Unchanged'), run(0, 'Running')],
    8,
    NOW,
  );
  expect(days.map(({ state }) => state)).toEqual(['none', 'good', 'gap', 'failed', 'mixed', 'lost', 'good', 'none']);
  expect(days[4].snapshot.metadata.name).toBe('run-3.1');
});

it('marks a collapse within one volume, and never between two', () => {
  const small = { files: 1, sourcePath: '/small' };
  const histories = historiesOf([
    run(4, 'Succeeded', small),
    run(2.5, 'Succeeded', small),
    run(3),
    run(2),
    run(1, 'Succeeded', { files: 1 }),
  ]);
  expect(histories.map(({ collapsed }) => [...collapsed].map(({ metadata }) => metadata.name))).toEqual([
    ['run-1'],
    [],
  ]);
});
