import { expect, it } from 'vitest';
import { scenarios } from './scenarios.ts';
import { crashAtEachWrite } from './simulation.ts';

it.each(Object.entries(scenarios))('%s: survives a crash after each write', async (name, scenario) => {
  expect(await crashAtEachWrite(name, scenario, 'after')).toBeGreaterThan(10);
});
