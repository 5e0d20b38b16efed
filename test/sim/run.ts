// The long set.
//   npm run sim                 every crash point, 200 seeds of each scenario and world, and a year
//   npm run sim -- --seeds 5000 with --from 5001 the next ones, and with --bail only until one fails
//   npm run sim -- --seed 17    that seed alone; 0 is the run without faults. SIM_LOG_LINES shows more of its log
//   npm run sim -- --only pin   the scenarios with that in their name
//   npm run sim -- --only hard  the hard days: each trouble at each step, and a tenth as many seeds
//   npm run sim -- --upgrade    only the upgrade at each write of the first release, or of --release COMMIT
//   npm run sim -- --break      breaks safeguards one at a time, and fails unless the simulation notices each
//   npm run sim -- --writes DIR stores each scenario's writes, to compare with `diff -r` across a change
import { mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { stringify } from 'yaml';
import { laterScenarios } from './later.ts';
import { hardDays, simulateHardDay } from './liveness.ts';
import { aYear, scenarios } from './scenarios.ts';
import { crashAtEachWrite, simulate } from './simulation.ts';
import { anyWorld, stories } from './worlds.ts';

const options = {
  seeds: { type: 'string', default: '200' },
  from: { type: 'string', default: '1' },
  seed: { type: 'string' },
  only: { type: 'string', default: '' },
  bail: { type: 'boolean' },
  break: { type: 'boolean' },
  upgrade: { type: 'boolean' },
  release: { type: 'string' },
  quick: { type: 'boolean' },
  writes: { type: 'string' },
};
const { values } = parseArgs({ options });

function reportAndGoOn(error) {
  console.error(`${error.cause?.name ?? error.name}: ${error.message}\n`);
  process.exitCode = 1;
  if (values.bail) process.exit();
}

const chosen = (all) => Object.entries(all).filter(([title]) => title.includes(values.only));
const range = (length) => Array.from({ length }, (_, index) => index + Number(values.from));

async function runSeeds(name, scenario, seeds) {
  const runs = [];
  for (const seed of seeds)
    runs.push(
      await simulate(name, scenario, seed ? { seed } : {}).then(({ ledger }) => ledger.changes.join(), reportAndGoOn),
    );
  const passed = runs.filter((run) => run !== undefined);
  return `${passed.length} of ${seeds.length} runs passed${passed[0] ? `, in ${new Set(passed).size} different worlds` : ''}`;
}

async function runHardDays(seeds) {
  const few = values.seed ? seeds : range(Math.ceil(Number(values.seeds) / 10));
  for (const [name] of chosen(hardDays)) {
    for (const seed of name === 'any hard day' ? few : seeds.filter((seed) => seed === 0)) {
      const sim = await simulateHardDay(name, seed || undefined).catch(reportAndGoOn);
      const worst = Object.entries(sim?.worst ?? {}).map(([bound, minutes]) => `${bound} ${minutes.toFixed(1)}`);
      if (sim) console.log(`${sim.ledger.changes.join('; ')}: passed. The worst, in minutes: ${worst.join(', ')}`);
    }
  }
}

async function runUpgrades() {
  const { loadRelease, upgradeAtEachWrite } = await import('./upgrade.ts');
  const release = await loadRelease(values.release);
  for (const [name, scenario] of chosen(scenarios)) {
    const points = await upgradeAtEachWrite(name, scenario, release).catch(reportAndGoOn);
    console.log(`${name}: the upgrade from ${release.commit} ${points ? `passed at ${points} points` : 'failed'}`);
  }
}

if (values.upgrade) {
  await runUpgrades();
} else if (values.break) {
  const { breakEachSafeguard } = await import('./break.ts');
  process.exitCode = (await breakEachSafeguard(values)) ? 0 : 1;
} else if (values.writes) {
  mkdirSync(values.writes, { recursive: true });
  for (const [name, scenario] of chosen({ ...scenarios, ...stories })) {
    const journal = [];
    await simulate(name, scenario, { journal }).catch(reportAndGoOn);
    const text = stringify(journal, { sortMapEntries: true, aliasDuplicateObjects: false, lineWidth: 0 });
    writeFileSync(path.join(values.writes, `${name.replace(/\W+/g, '-')}.yaml`), text);
  }
} else {
  const seeds = values.seed ? [Number(values.seed)] : [0, ...range(Number(values.seeds))];
  for (const [name, scenario] of chosen({ ...scenarios, ...laterScenarios })) {
    let crashPoints = 0;
    for (const when of values.seed ? [] : ['before', 'after'])
      crashPoints += (await crashAtEachWrite(name, scenario, when).catch(reportAndGoOn)) ?? 0;
    console.log(`${name}: ${crashPoints} crash points, ${await runSeeds(name, scenario, seeds)}`);
  }
  for (const [name, scenario] of chosen({ ...stories, 'any world': anyWorld }))
    console.log(`${name}: ${await runSeeds(name, scenario, seeds)}`);
  await runHardDays(seeds);
  if (!values.seed && 'a year'.includes(values.only))
    console.log(`a year: ${(await simulate('a year', aYear)).slots.length} slots`);
  if (!values.seed && !values.only) await runUpgrades();
}
