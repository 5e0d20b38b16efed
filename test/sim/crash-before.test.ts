// Apart from crash-after.test.ts, since only separate files run on separate cores.
import { expect, it } from 'vitest';
import { scenarios } from './scenarios.ts';
import { crashAtEachWrite } from './simulation.ts';

it.each(Object.entries(scenarios))('%s: survives a crash before each write', async (name, scenario) => {
  expect(await crashAtEachWrite(name, scenario, 'before')).toBeGreaterThan(10);
});
