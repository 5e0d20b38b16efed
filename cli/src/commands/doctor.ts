import { styleText } from 'node:util';
import { hasStatus } from '@kopiur/controller/kube';
import { messageOf } from '@kopiur/shared/log';
import { type GlobalFlags, outputOf } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { takeInventory } from '../cluster/inventory.ts';
import { findController } from '../cluster/operator.ts';
import { type Check, fail, notPermitted, type Patient, type Symptom } from '../insight/doctor/check.ts';
import {
  clocksAgree,
  crdsInstalled,
  noOldWebhooks,
  noResidentController,
  passesRun,
  webhookDenies,
  webhookRuns,
} from '../insight/doctor/install.ts';
import {
  noRecentFailures,
  nothingLostOrHeld,
  nothingStuck,
  noWarningEvents,
  repositoriesReady,
  secretsPresent,
} from '../insight/doctor/work.ts';
import { wantsColour } from '../report/formats.ts';
import { print, printData, printWrapped } from '../report/print.ts';
import type { Invocation } from './flags/on-cluster.ts';

interface DoctorFlags extends GlobalFlags {
  stuckThreshold?: number;
  failureLookback?: number;
}

const CHECKS: Record<string, Check[]> = {
  'CRDs installed': [crdsInstalled],
  'controller running': [passesRun, clocksAgree, noResidentController, noOldWebhooks],
  'webhook running': [webhookRuns],
  'webhook admission (live dry-run probe)': [webhookDenies],
  'repositories ready': [repositoriesReady],
  'credential secrets present': [secretsPresent],
  'no lost, held or doubtful backups': [nothingLostOrHeld],
  'no blocked or stuck work': [nothingStuck],
  'no recent failed snapshots/restores': [noRecentFailures],
  'recent warning events': [noWarningEvents],
};

const SHOWN = 5;
const WORST_FIRST = ['fail', 'warn', 'note'];
const MARKS = { ok: ['green', 'ok  '], warn: ['yellow', 'warn'], fail: ['red', 'FAIL'] } as const;

interface Result {
  check: string;
  level: keyof typeof MARKS;
  symptoms: Symptom[];
}

export async function doctor({ cluster, flags, io }: Invocation<DoctorFlags>): Promise<void> {
  const format = outputOf(flags, ['text', 'table', 'wide', 'json', 'yaml']);
  // Ten checks that each time out would say no more than this one request.
  await cluster.transport.json({ path: '/api/v1' });
  const patient: Patient = {
    cluster,
    namespace: flags.namespace,
    now: Date.now(),
    stuckMs: (flags.stuckThreshold ?? 3600) * 1000,
    lookbackMs: (flags.failureLookback ?? 86_400) * 1000,
    controller: lazy(() => findController(cluster)),
    inventory: lazy(() => takeInventory(cluster, flags.namespace)),
  };
  const results = await Promise.all(Object.entries(CHECKS).map(([title, checks]) => resultOf(title, checks, patient)));
  const count = (level: string): number => results.filter((result) => result.level === level).length;
  if (format === 'json' || format === 'yaml') printData(io, format, results);
  else {
    for (const result of results) printResult(io, result, format === 'wide' ? result.symptoms.length : SHOWN);
    print(io.stdout, '', `${results.length} check(s): ${count('fail')} failed, ${count('warn')} warning(s)`);
  }
  if (count('fail') > 0) io.exitCode = 1;
}

function lazy<Value>(make: () => Promise<Value>): () => Promise<Value> {
  let made: Promise<Value> | undefined;
  return () => (made ??= make());
}

/** A check that could not look never passes. */
async function resultOf(title: string, checks: Check[], patient: Patient): Promise<Result> {
  const unable = (failure: unknown): Symptom[] =>
    hasStatus(failure, 403)
      ? notPermitted(failure.message)
      : fail(messageOf(failure), 'Mend that, and run doctor again.');
  const all = (await Promise.all(checks.map((check) => check(patient).catch(unable)))).flat();
  const distinct = [...new Map(all.map((symptom) => [symptom.why, symptom])).values()];
  const symptoms = distinct.sort((a, b) => WORST_FIRST.indexOf(a.level) - WORST_FIRST.indexOf(b.level));
  const worst = symptoms[0]?.level ?? 'note';
  return { check: title, level: worst === 'note' ? 'ok' : worst, symptoms };
}

function printResult(io: Io, { check, level, symptoms }: Result, most: number): void {
  const [colour, mark] = MARKS[level];
  io.stdout.write(
    `${wantsColour(io.stdout, io.env) ? styleText(colour, mark, { validateStream: false }) : mark}  ${check}\n`,
  );
  for (const { level: own, why, fix } of symptoms.slice(0, most)) {
    printWrapped(io.stdout, own === 'note' ? '     note: ' : '      why: ', why);
    if (own !== 'note') printWrapped(io.stdout, '      fix: ', fix);
  }
  if (symptoms.length > most) print(io.stdout, `      and ${symptoms.length - most} more (-o wide shows them)`);
}
