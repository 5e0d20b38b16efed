// The quick set. `npm run sim` runs many more seeds, and `npm run sim -- --break` shows that the checks can fail.
import { describe, expect, it } from 'vitest';
import { scenarios } from './scenarios.ts';
import { simulate } from './simulation.ts';

describe.each(Object.entries(scenarios))('%s', { timeout: 600_000 }, (name, scenario) => {
  it('takes the same course again under the same seed', async () => {
    const course = async () => (await simulate(name, scenario, { seed: 11 })).logLines;
    expect(await course()).toEqual(await course());
  });

  it('leaves nothing behind for which an idle pass would read history', async () => {
    const sim = await simulate(name, scenario, { crash: {} });
    await sim.pass();
    sim.api.requests = [];
    await sim.pass();
    expect(sim.api.requests.filter((each) => /^list Snapshot\/(.+\/)?$/.test(each))).toEqual([]);
  });

  it('keeps its promises under every kind of fault', async () => {
    for (let seed = 1; seed <= 3; seed += 1)
      expect((await simulate(name, scenario, { seed })).writes).toBeGreaterThan(0);
  });
});
