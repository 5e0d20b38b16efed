import tzdata from 'tzdata/timezone-data.json' with { type: 'json' };
import { expect, it } from 'vitest';
import { isTimezone } from './timezone.ts';

it('lists the zones of the tzdata package (after an upgrade, run vitest with -u)', async () => {
  // Factory is a placeholder that no runtime can convert to.
  const names = Object.keys(tzdata.zones)
    .filter((name) => name !== 'Factory')
    .sort();
  await expect(`${JSON.stringify(names, null, 2)}\n`).toMatchFileSnapshot('./timezone-names.json');
});

it('takes names and links in their exact case only', () => {
  expect(
    ['UTC', 'US/Pacific', 'Etc/GMT+3', 'Asia/Kolkata', 'Asia/Calcutta', 'Europe/Kyiv'].filter(
      (name) => !isTimezone(name),
    ),
  ).toEqual([]);
  expect(['', 'utc', 'europe/oslo', '+02:00', 'Local', 'PST', 'constructor'].filter(isTimezone)).toEqual([]);
});
