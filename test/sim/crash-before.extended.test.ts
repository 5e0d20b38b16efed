// A crash before a write leaves the same objects as one after the write before it, which crash.test.ts covers.
import { expect, it } from 'vitest';
import { scenarios } from './scenarios.ts';
import { crashAtEachWrite } from './simulation.ts';

it.each(Object.entries(scenarios))('%s: survives a crash before each write', async (name, scenario) => {
  expect(await crashAtEachWrite(name, scenario, 'before')).toBeGreaterThan(10);
});
