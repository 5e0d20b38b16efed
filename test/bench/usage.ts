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
