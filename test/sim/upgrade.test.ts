// A spread of points. `npm run sim -- --upgrade` tries every one.
import { describe, expect, it } from 'vitest';
import { scenarios } from './scenarios.ts';
import { loadRelease, RELEASES, upgradeAtEachWrite } from './upgrade.ts';

const POINTS = 4;

describe.each(RELEASES)('an upgrade from %s in mid-flight', { timeout: 600_000 }, (commit) => {
  it.each(Object.entries(scenarios))('%s: comes to rest, and works', async (name, scenario) => {
    expect(await upgradeAtEachWrite(name, scenario, await loadRelease(commit), POINTS)).toBe(POINTS);
  });
});
