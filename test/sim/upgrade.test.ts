// A spread of points. `npm run sim -- --upgrade` tries every one.
import { describe, expect, it } from 'vitest';
import { scenarios } from './scenarios.ts';
import { loadRelease, upgradeAtEachWrite } from './upgrade.ts';

const POINTS = 4;

describe('an upgrade from the first release in mid-flight', { timeout: 600_000 }, () => {
  it.each(Object.entries(scenarios))('%s: comes to rest, and works', async (name, scenario) => {
    expect(await upgradeAtEachWrite(name, scenario, await loadRelease(), POINTS)).toBe(POINTS);
  });
});
