import { execa } from 'execa';

const REPORT =
  'data:text/javascript,process.on("exit",()=>console.error("\\nusage "+JSON.stringify(process.resourceUsage())))';

/** Runs Node with these arguments, and gives its time, CPU time and peak memory, without those of its children. */
export async function usageOf(args, env = {}) {
  const { stderr, durationMs } = await execa(process.execPath, ['--import', REPORT, ...args], {
    env,
    extendEnv: false,
    maxBuffer: 2 ** 28,
  });
  const { userCPUTime, systemCPUTime, maxRSS } = JSON.parse(/^usage (.*)$/m.exec(stderr)[1]);
  return { ms: durationMs, cpuMs: (userCPUTime + systemCPUTime) / 1000, mib: maxRSS / 1024, log: stderr };
}

/** Runs the measurements in turn, `rounds` times over, and gives the run of each whose `field` is the median. */
export async function medianRuns(rounds, field, ...measurements) {
  const runs = measurements.map(() => []);
  for (let round = 0; round < rounds; round += 1) {
    for (const [index, measurement] of measurements.entries()) runs[index].push(await measurement());
  }
  return runs.map((each) => each.sort((a, b) => a[field] - b[field])[each.length >> 1]);
}
