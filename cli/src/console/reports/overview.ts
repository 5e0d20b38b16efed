// Is everything backed up, what needs a person, and what should they do. `status --check` and `coverage` decide.
import { hasStatus, type KopiurObject, listAll, noticesOf } from '@kopiur/controller/kube';
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { messageOf } from '@kopiur/shared/log';
import type { KubeObject } from '@kopiur/shared/reader';
import { policyRepositories } from '@kopiur/shared/repository-key';
import * as v from 'valibot';
import { ofKind } from '../../cluster/inventory.ts';
import { nameOf } from '../../cluster/read.ts';
import { describeNotice } from '../../cluster/work.ts';
import { type Coverage, coverageOf } from '../../insight/coverage.ts';
import { type App, appsOf, otherProblems } from '../../insight/morning.ts';
import { Target } from '../request/fields.ts';
import type { Visit } from '../request/visit.ts';
import { listKinds } from './lists.ts';
import { type Passes, passesOf } from './passes.ts';
import { gateIn } from './reasons.ts';
import { stateOf } from './state.ts';

export interface Concern {
  /** `unknown`: something could not be checked. */
  tone: 'bad' | 'warn' | 'unknown';
  title: string;
  target?: Target | undefined;
  problems: string[];
  fix: string;
}

export interface Overview {
  verdict: { tone: Concern['tone'] | 'good' | 'idle'; sentence: string };
  concerns: Concern[];
  apps: App[];
  coverage: Coverage[];
  lastGoodPass: string | undefined;
}

export interface Facts {
  objects: KopiurObject[];
  claims: KubeObject[];
  /** What could not be read. */
  gaps: string[];
  passes: Passes;
}

export async function gatherFacts(visit: Visit): Promise<Facts> {
  const { cluster, namespace } = visit;
  const [listed, claims, passes] = await Promise.all([
    listKinds(visit, KOPIUR_KINDS),
    listAll(cluster.api, 'PersistentVolumeClaim', { namespace }).catch(
      (failure: unknown) =>
        `Volumes ${hasStatus(failure, 403) ? 'may not be' : 'were not'} listed: ${messageOf(failure)}`,
    ),
    passesOf(visit),
  ]);
  // A namespace that uses no ClusterRepository has no need of that list.
  const used = new Set(
    ofKind(listed.objects, 'SnapshotPolicy')
      .flatMap(policyRepositories)
      .flatMap(({ kind, name }) => (kind === 'ClusterRepository' ? name : [])),
  );
  const gaps = listed.gaps.filter(
    (gap) => !namespace || used.size > 0 || !gap.startsWith('Not shown: clusterrepositories.'),
  );
  const objects = listed.objects.filter(({ metadata }) => !namespace || metadata.namespace || used.has(metadata.name));
  return typeof claims === 'string'
    ? { objects, claims: [], gaps: [...gaps, claims], passes }
    : { objects, claims, gaps, passes };
}

export async function overviewOf({ objects, claims, gaps, passes }: Facts, now: number): Promise<Overview> {
  const apps = await appsOf(objects, { now });
  const coverage = coverageOf(claims, ofKind(objects, 'SnapshotPolicy'), ofKind(objects, 'Snapshot'), 0, now);
  const strange = objects.filter((object) => stateOf(object).tone === 'unknown');
  const unchecked = [
    ...gaps,
    ...strange.map((each) => `${nameOf(each)} is in a phase that this release does not know.`),
  ];
  const concerns: Concern[] = [
    ...passes.symptoms.map(({ level, why, fix }): Concern => {
      const [tone, title] = level === 'fail' ? (['bad', STOPPED] as const) : (['unknown', 'The controller'] as const);
      return { tone, title, problems: [why], fix };
    }),
    ...apps.flatMap((app) => concernOfApp(app, coverage)),
    ...otherProblems(objects, now).map((line) => concernOfLine('bad', line)),
    ...noticesOf(objects, now)
      .filter(({ level, reason }) => level === 'warn' && reason !== 'PasswordChangeFailed')
      .map((notice) => concernOfLine('warn', describeNotice(notice))),
  ];
  if (unchecked.length > 0) {
    const fix = 'Get the missing grant, or upgrade this program. Until then, trouble may be hidden.';
    concerns.push({ tone: 'unknown', title: 'Not checked', problems: unchecked, fix });
  }
  const order = ['bad', 'warn', 'unknown'];
  concerns.sort((a, b) => order.indexOf(a.tone) - order.indexOf(b.tone));
  return { verdict: verdictOf(concerns, apps, coverage), concerns, apps, coverage, lastGoodPass: passes.lastGood };
}

const STOPPED = 'The controller is not running';

function concernOfApp(app: App, coverage: readonly Coverage[]): Concern[] {
  const { namespace, policy: name, schedule } = app;
  const target = { kind: 'SnapshotPolicy', namespace, name } as const;
  const concern = (tone: Concern['tone'], problems: string[], fix: string): Concern[] => [
    { tone, title: `${namespace}/${name}`, target, problems, fix },
  ];
  if (app.problems.length > 0) {
    const byState = {
      suspended: 'Resume the policy or its schedule.',
      none: 'Back it up now, and give it a SnapshotSchedule.',
      active: 'Back it up now, and see whether that succeeds.',
    };
    const fixes = new Set(app.problems.flatMap((problem) => gateIn(problem)?.fix ?? []));
    return concern('bad', app.problems, [...fixes].join(' ') || byState[schedule]);
  }
  // A claim that has just joined a policy hides behind the others' successes.
  const bare = coverage.filter((row) => row.policy === name && row.namespace === namespace && row.state !== 'ok');
  return bare.length > 0
    ? concern(
        'bad',
        bare.map(({ claim }) => `Volume ${claim} has no backup.`),
        'Back it up now.',
      )
    : [];
}

/** Such a line starts with the name of its object. */
function concernOfLine(tone: Concern['tone'], line: string): Concern {
  const [title = '', ...rest] = line.split(': ');
  const target = v.safeParse(Target, title);
  const problem = rest.join(': ');
  const fix = gateIn(problem)?.fix ?? 'Do as the message says.';
  if (!target.success) return { tone, title, problems: [problem], fix };
  return { tone, title: title.replace('/', ' '), target: target.output, problems: [problem], fix };
}

export function counted(count: number, one: string, many = `${one}s`): string {
  return `${count.toLocaleString('en')} ${count === 1 ? one : many}`;
}

function verdictOf(concerns: Concern[], apps: App[], coverage: Coverage[]): Overview['verdict'] {
  if (concerns.some(({ title }) => title === STOPPED))
    return { tone: 'bad', sentence: 'Nothing is being backed up, because the controller is not running.' };
  const bad = concerns.filter(({ tone }) => tone === 'bad');
  const unwell = new Set(
    bad.flatMap(({ target }) => (target?.kind === 'SnapshotPolicy' ? `${target.namespace}/${target.name}` : [])),
  ).size;
  const others = bad.filter(({ target }) => target?.kind !== 'SnapshotPolicy').length;
  const unprotected = coverage.filter(({ state }) => state === 'unprotected').length;
  const isBlind = concerns.some(({ tone }) => tone === 'unknown');
  const doubts = concerns.filter(({ tone }) => tone === 'warn').length;
  const parts = [
    unwell > 0 && `${unwell} of ${counted(apps.length, 'app')} ${unwell === 1 ? 'needs' : 'need'} attention`,
    others > 0 &&
      counted(
        others,
        unwell ? 'other problem needs you' : 'problem needs you',
        unwell ? 'other problems need you' : 'problems need you',
      ),
    unprotected > 0 && counted(unprotected, 'volume has no policy', 'volumes have no policy'),
    doubts > 0 && counted(doubts, 'result is in doubt', 'results are in doubt'),
    isBlind && 'not everything could be checked',
  ].filter((part) => part !== false);
  if (parts.length > 0) {
    const sentence = `${new Intl.ListFormat('en').format(parts)}.`.replace(/^n/, 'N');
    return { tone: bad.length > 0 ? 'bad' : isBlind ? 'unknown' : 'warn', sentence };
  }
  if (apps.length === 0) return { tone: 'idle', sentence: 'There is nothing to back up here yet.' };
  const unscheduled = apps.filter(({ schedule }) => schedule !== 'active').length;
  if (unscheduled > 0)
    return {
      tone: 'warn',
      sentence: `Every volume has a backup, but ${counted(unscheduled, 'app has', 'apps have')} no active schedule.`,
    };
  return { tone: 'good', sentence: 'Everything is backed up.' };
}
