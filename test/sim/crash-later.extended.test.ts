import { expect, it } from 'vitest';
import { laterScenarios } from './later.ts';
import { crashAtEachWrite } from './simulation.ts';

it.each(Object.entries(laterScenarios))('%s: survives a crash after each write', async (name, scenario) => {
  expect(await crashAtEachWrite(name, scenario, 'after')).toBeGreaterThan(10);
});
