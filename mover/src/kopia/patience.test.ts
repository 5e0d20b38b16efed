import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import { expect, it } from 'vitest';
import { patienceSeconds } from './patience.ts';

it.each([
  [[{}], 300, 60],
  [[{ noProgressSeconds: 1000 }, {}], 1000, 200],
  [[{}, { noProgressSeconds: 0 }], Infinity, Infinity],
  [[{ throttle: { uploadBytesPerSecond: 2 ** 17 } }], 1324, 60],
  [[{ backend: { rclone: { startupTimeout: '2m' } } }], 420, 180],
])('with %j waits %d s, and %d s to open the repository', (settings, working, opening) => {
  const connections = settings.map((each) => ({ backend: { s3: {} }, ...each }));
  expect(['snapshot create', CONNECT_STEP].map((step) => patienceSeconds({ step }, connections))).toEqual([
    working,
    opening,
  ]);
});
