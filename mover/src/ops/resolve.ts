import path from 'node:path';
import type { ResolvedIdentity } from '@kopiur/shared/api';
import { quote } from '@kopiur/shared/finding';
import { groupBy } from '@kopiur/shared/group';
import type { OrderOf, SuccessOf } from '@kopiur/shared/mover/protocol';
import type { Answer, History, Question } from '@kopiur/shared/mover/resolve';
import type { Context } from '../kopia/context.ts';
import { backupsAmong, belongsTo, instant, type Manifest } from '../kopia/manifest.ts';
import { openAndList, withKopia } from '../kopia/repository.ts';
import { requireWhole } from '../kopia/snapshots.ts';
import { endedBy } from './resolve/as-of.ts';

const MAX_HISTORIES = 2000;

export function resolve(order: OrderOf<'resolve'>, context: Context): Promise<SuccessOf<'resolve'>> {
  return withKopia(order.repository, context, async (kopia) =>
    answerAll(requireWhole(await openAndList(kopia)), order.questions),
  );
}

export function answerAll(manifests: readonly Manifest[], questions: readonly Question[]): SuccessOf<'resolve'> {
  const answers = questions.map((question) => answer(manifests, question));
  const missed = questions.filter((_, index) => answers[index]?.outcome === 'none').map(({ identity }) => identity);
  if (missed.length === 0) return { answers };
  const backups = backupsAmong(manifests);
  return { answers, histories: historiesLike(backups, missed), lastBackup: backups[0]?.snapshot.endTime };
}

export function answer(manifests: readonly Manifest[], question: Question): Answer {
  const { key, identity, id, asOf } = question;
  const limit = asOf === undefined ? undefined : instant(asOf);
  if (asOf !== undefined && limit === undefined) {
    return { key, outcome: 'error', message: `asOf is ${quote(asOf)}. Give a time such as 2026-01-31T02:00:00Z.` };
  }
  const history = manifests.filter((manifest) => belongsTo(manifest, identity));
  if (id === undefined) {
    const backups = backupsAmong(history);
    return stepBack(limit === undefined ? backups : endedBy(backups, limit, Date.now()), question);
  }
  const chosen = history.find(({ snapshot }) => snapshot.id === id);
  if (!chosen) return { key, outcome: 'none' };
  if (chosen.usable) return found(key, chosen);
  return { key, outcome: 'error', message: `Snapshot ${id} was left by a failed or cancelled backup. Choose another.` };
}

/** `offset` counts empty backups too, so that it means the same as in a list of the history. */
function stepBack(backups: readonly Manifest[], { key, offset = 0, leaving = [], passOverEmpty }: Question): Answer {
  const isLeaving = ({ snapshot }: Manifest): boolean => leaving.includes(snapshot.id);
  const candidates = backups.filter((each) => !isLeaving(each)).slice(Math.max(0, offset));
  const chosen = (passOverEmpty ? candidates.find(holdsFiles) : undefined) ?? candidates[0];
  if (!chosen) return { key, outcome: 'none' };
  const passedOver = {
    empty: candidates.indexOf(chosen),
    leaving: backups.slice(0, backups.indexOf(chosen)).filter(isLeaving).length,
  };
  return { ...found(key, chosen), ...(passedOver.empty + passedOver.leaving > 0 && { passedOver }) };
}

function found(key: string, { snapshot, rootObject, isStream }: Manifest): Extract<Answer, { outcome: 'found' }> {
  return { key, outcome: 'found', snapshot, rootObject: isStream ? undefined : rootObject };
}

function holdsFiles({ snapshot }: Manifest): boolean {
  return snapshot.files > 0;
}

/** The wanted identities' own come first, and then those written last, should there be too many. */
function historiesLike(backups: readonly Manifest[], wanted: readonly ResolvedIdentity[]): History[] {
  const [own, others]: [History[], History[]] = [[], []];
  for (const group of groupBy(backups, ({ snapshot }) => JSON.stringify(snapshot.identity)).values()) {
    const [newest, oldest] = [group[0], group.at(-1)];
    if (!newest || !oldest || !wanted.some((each) => isLike(newest, each))) continue;
    const { identity, endTime: last } = newest.snapshot;
    const history = {
      identity,
      count: group.length,
      first: oldest.snapshot.endTime,
      last,
      holdsFiles: group.some(holdsFiles),
    };
    (wanted.some((each) => belongsTo(newest, each)) ? own : others).push(history);
  }
  return [...own, ...others].slice(0, MAX_HISTORIES);
}

/** In the same namespace of any cluster, or the same app and volume elsewhere. A path may hold the namespace too. */
function isLike({ snapshot: { identity } }: Manifest, { username, hostname, sourcePath }: ResolvedIdentity): boolean {
  if (identity.hostname.split('.')[0] === hostname.split('.')[0]) return true;
  const volume = sourcePath && path.posix.basename(sourcePath);
  return identity.username === username && (!volume || path.posix.basename(identity.sourcePath) === volume);
}
