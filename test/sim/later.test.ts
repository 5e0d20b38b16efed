import { describe, expect, it } from 'vitest';
import { laterScenarios } from './later.ts';
import { crashAtEachWrite, simulate } from './simulation.ts';

describe.each(Object.entries(laterScenarios))('%s', { timeout: 600_000 }, (name, scenario) => {
  // `npm run sim` also kills the pass before each write, which leaves the same objects as after the one before.
  it('survives a crash after each write', async () => {
    expect(await crashAtEachWrite(name, scenario, 'after')).toBeGreaterThan(10);
  });

  it('keeps its promises under every kind of fault', async () => {
    for (let seed = 1; seed <= 3; seed += 1)
      expect((await simulate(name, scenario, { seed })).writes).toBeGreaterThan(0);
  });
});
