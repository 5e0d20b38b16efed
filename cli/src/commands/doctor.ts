import { type GlobalFlags, outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { diagnose, type Result } from '../insight/doctor/diagnose.ts';
import { painterFor, print, printData, printWrapped } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';

interface DoctorFlags extends GlobalFlags {
  stuckThreshold?: number;
  failureLookback?: number;
}

const SHOWN = 5;
const MARKS = { ok: ['green', 'ok  '], warn: ['yellow', 'warn'], fail: ['red', 'FAIL'] } as const;

export async function doctor({ cluster, flags, io }: Invocation<DoctorFlags>): Promise<void> {
  const format = outputOf(flags, ['text', 'table', 'wide', 'json', 'yaml']);
  const results = await diagnose(cluster, {
    namespace: flags.namespace,
    now: Date.now(),
    stuckMs: (flags.stuckThreshold ?? 3600) * 1000,
    lookbackMs: (flags.failureLookback ?? 86_400) * 1000,
  });
  const count = (level: string): number => results.filter((result) => result.level === level).length;
  if (format === 'json' || format === 'yaml') printData(io, format, results);
  else {
    for (const result of results) printResult(io, result, format === 'wide' ? result.symptoms.length : SHOWN);
    print(io.stdout, '', `${results.length} check(s): ${count('fail')} failed, ${count('warn')} warning(s)`);
  }
  if (count('fail') > 0) io.exitCode = 1;
}

function printResult(io: Io, { check, level, symptoms }: Result, most: number): void {
  const [colour, mark] = MARKS[level];
  io.stdout.write(`${painterFor(io.stdout, io.env)(colour, mark)}  ${check}\n`);
  for (const { level: own, why, fix } of symptoms.slice(0, most)) {
    printWrapped(io.stdout, own === 'note' ? '     note: ' : '      why: ', why);
    if (own !== 'note') printWrapped(io.stdout, '      fix: ', fix);
  }
  if (symptoms.length > most) print(io.stdout, `      and ${symptoms.length - most} more (-o wide shows them)`);
}
