import { execa } from 'execa';

// `maxRSS` would not do for the peak: Linux starts it at the size of the parent.
const REPORT = `data:text/javascript,process.on("exit", () => console.error("\\nusage " + JSON.stringify({
  ...process.cpuUsage(),
  peakKib: /VmHWM:\\s*(\\d+)/.exec(process.getBuiltinModule("fs").readFileSync("/proc/self/status", "utf8"))[1],
})))`;

/** Runs Node with these arguments, and gives its time, CPU time and peak memory, without those of its children. */
export async function usageOf(args, env = {}) {
  const { stderr, durationMs } = await execa(process.execPath, ['--import', REPORT, ...args], {
    env,
    extendEnv: false,
    maxBuffer: 2 ** 28,
  });
  const { user, system, peakKib } = JSON.parse(/^usage (.*)$/m.exec(stderr)[1]);
  return { ms: durationMs, cpuMs: (user + system) / 1000, mib: peakKib / 1024, log: stderr };
}
