// The long set.
//   npm run sim                 every crash point, 200 seeds of each scenario, and a year
//   npm run sim -- --seeds 5000
//   npm run sim -- --seed 17    that seed alone
//   npm run sim -- --only pin   the scenarios with that in their name
//   npm run sim -- --break      breaks safeguards one at a time, and fails unless the simulation notices each
import { parseArgs } from 'node:util';
import { aYear, scenarios } from './scenarios.ts';
import { crashAtEachWrite, simulate } from './simulation.ts';

const options = {
  seeds: { type: 'string', default: '200' },
  seed: { type: 'string' },
  only: { type: 'string', default: '' },
  break: { type: 'boolean' },
};
const { values } = parseArgs({ options });

function reportAndGoOn(error) {
  console.error(`Error: ${error.message}\n`);
  process.exitCode = 1;
}

if (values.break) {
  const { breakEachSafeguard } = await import('./breakages.ts');
  process.exitCode = (await breakEachSafeguard()) ? 0 : 1;
} else {
  const seeds = values.seed
    ? [Number(values.seed)]
    : Array.from({ length: Number(values.seeds) }, (_, index) => index + 1);
  for (const [name, scenario] of Object.entries(scenarios).filter(([title]) => title.includes(values.only))) {
    let crashPoints = 0;
    for (const when of values.seed ? [] : ['before', 'after'])
      crashPoints += await crashAtEachWrite(name, scenario, when);
    for (const seed of seeds) await simulate(name, scenario, { seed }).catch(reportAndGoOn);
    console.log(`${name}: ${crashPoints} crash points, ${seeds.length} seeds`);
  }
  if (!values.seed && 'a year'.includes(values.only))
    console.log(`a year: ${(await simulate('a year', aYear)).ledger.slots.length} slots`);
}
