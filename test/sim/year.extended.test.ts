import { expect, it } from 'vitest';
import { aYear } from './scenarios.ts';
import { simulate } from './simulation.ts';

it('fires once a day for a year, and keeps what the retention says', { timeout: 600_000 }, async () => {
  expect((await simulate('a year', aYear, { crash: {} })).slots).toHaveLength(365);
});
