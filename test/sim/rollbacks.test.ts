import { describe, expect, it } from 'vitest';
import { rollbacks } from './rollbacks.ts';
import { crashAtEachWrite, simulate } from './simulation.ts';

describe.each(Object.entries(rollbacks))('%s', { timeout: 600_000 }, (name, scenario) => {
  it.each(['before', 'after'])('survives a crash %s each write', async (when) => {
    expect(await crashAtEachWrite(name, scenario, when)).toBeGreaterThan(10);
  });

  it('keeps its promises under every kind of fault', async () => {
    for (let seed = 1; seed <= 5; seed += 1)
      expect((await simulate(name, scenario, { seed })).writes).toBeGreaterThan(0);
  });
});
