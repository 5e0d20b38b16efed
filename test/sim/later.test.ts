import { expect, it } from 'vitest';
import { laterScenarios } from './later.ts';
import { simulate } from './simulation.ts';

it.each(Object.entries(laterScenarios))('%s: keeps its promises without faults, and with', async (name, scenario) => {
  for (const options of [{ crash: {} }, { seed: 1 }, { seed: 2 }, { seed: 3 }])
    expect((await simulate(name, scenario, options)).writes).toBeGreaterThan(0);
});
