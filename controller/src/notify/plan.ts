// Tells the receivers in `spec.notify` what has changed. It reads what other planners have stored, and is a task of its
// own, so that nothing which goes wrong here holds up a policy or a repository.
import type { Receiver } from '@kopiur/shared/api';
import { labels } from '@kopiur/shared/names';
import { receiverKey, wants } from '@kopiur/shared/receiver';
import { keyOfRepository, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { checkReceiver } from '@kopiur/shared/validate/notify';
import * as v from 'valibot';
import { jobsByOwner } from '../flows/recur/follow.ts';
import { couldOpen, isAdmitted } from '../jobs/gate/tenancy.ts';
import { retireJob } from '../jobs/run/follow.ts';
import { addressOf, describe } from '../kube/api.ts';
import type { SnapshotPolicy } from '../kube/objects.ts';
import { Draft, note } from '../pass/draft.ts';
import type { Planner } from '../pass/planner.ts';
import { indexOf, type Round } from '../pass/round.ts';
import { deliver, NOTIFY_OP, senderOf } from './deliver.ts';
import { type Holder, type News, newsOfPolicy, newsOfRepository } from './news.ts';
import { forgetOthers, MAX_WAITING, Outbox, takeIn } from './outbox.ts';
import { overdue } from './overdue.ts';

/** By `receiverKey`. */
const OUTBOXES = note('notify', v.record(v.string(), Outbox));
const NOTIFIED = 'Notified';

interface Line {
  receiver: Receiver;
  index: number;
  outbox: Outbox;
}

/** The first status of an object is left to its own planner. */
export const planNotices: Planner = (round) =>
  [...round.view.all('SnapshotPolicy'), ...round.view.repositories()]
    .filter(({ metadata, status }) => status?.conditions && !metadata.deletionTimestamp)
    .filter(({ spec, status }) => spec.notify?.length || status?.pass?.[OUTBOXES.key])
    .map((holder) => ({
      name: `notices of ${describe(addressOf(holder))}`,
      async plan() {
        const draft = new Draft<Holder>(round, holder);
        await planHolder(draft);
        return draft.finish();
      },
    }));

async function planHolder(draft: Draft<Holder>): Promise<void> {
  const { round, object: holder } = draft;
  const stored = draft.recall(OUTBOXES) ?? {};
  const entries = (holder.spec.notify ?? []).map((receiver, index) => ({
    receiver,
    index,
    outbox: stored[receiverKey(receiver)] ?? { waiting: [], told: {}, succeeded: {} },
    findings: checkReceiver(holder, receiver, index),
  }));
  const lines = entries.filter(({ findings }) => findings.length === 0);
  const refusals = entries.flatMap(({ findings }) => findings.map(({ field, message }) => `${field}: ${message}`));
  const save = (): void => {
    const outboxes = Object.fromEntries(lines.map(({ receiver, outbox }) => [receiverKey(receiver), outbox]));
    draft.remember(OUTBOXES, entries.length > 0 ? structuredClone(outboxes) : undefined);
    report(draft, lines, refusals);
  };

  retireOtherSenders(draft, lines);
  const subjects = await subjectsOf(round, holder);
  const news = await newsOf(round, holder, subjects, lines);
  for (const { receiver, outbox } of lines) {
    forgetOthers(outbox, subjects);
    takeIn({ outbox, receiver, now: round.now }, await withOverdue(round, news, receiver));
  }
  save();
  for (const { receiver, outbox } of lines) await deliver(draft, receiver, outbox, save);
}

const usersOf = indexOf(
  ({ view }) => view.all('SnapshotPolicy').filter(({ metadata }) => !metadata.deletionTimestamp),
  (policy: SnapshotPolicy) => policyRepositories(policy).map((ref) => repositoryKey(ref)),
);

async function subjectsOf(round: Round, holder: Holder): Promise<Holder[]> {
  const subjects = [holder];
  if (holder.kind === 'SnapshotPolicy') return subjects;
  // Anybody can name a repository, and must not get to write to its owner's phone by that.
  const mayUse = holder.kind === 'ClusterRepository' ? isAdmitted : couldOpen;
  for (const policy of usersOf(round, keyOfRepository(holder)))
    if (await mayUse(round, holder, policy.metadata.namespace)) subjects.push(policy);
  return subjects;
}

async function newsOf(round: Round, holder: Holder, subjects: Holder[], lines: readonly Line[]): Promise<News[]> {
  const news: News[] = [];
  for (const subject of subjects) {
    if (subject.kind !== 'SnapshotPolicy') news.push(newsOfRepository(subject));
    else if (await mayHaveNews(round, subject, lines))
      news.push(newsOfPolicy(round, subject, holder.kind === 'SnapshotPolicy' ? undefined : holder));
  }
  return news;
}

/** A settled history has nothing to tell but what found no room, or that a backup is overdue. */
async function mayHaveNews(round: Round, policy: SnapshotPolicy, lines: readonly Line[]): Promise<boolean> {
  if (round.view.hasRead({ namespace: policy.metadata.namespace })) return true;
  if (lines.some(({ outbox }) => outbox.waiting.length >= MAX_WAITING)) return true;
  const last = { lastSuccess: Date.parse(policy.status?.lastSuccessfulSnapshot ?? '') || 0, success: undefined };
  for (const { receiver } of lines)
    if (wants(receiver, 'Overdue') && (await overdue(round, policy, last, receiver.overdueAfter)).length > 0)
      return true;
  return false;
}

function withOverdue(round: Round, all: readonly News[], receiver: Receiver): Promise<News[]> {
  return Promise.all(
    all.map(async (news) => {
      if (news.about.kind !== 'SnapshotPolicy' || !wants(receiver, 'Overdue')) return news;
      const late = await overdue(round, news.about, news, receiver.overdueAfter);
      return { ...news, troubles: [...news.troubles, ...late] };
    }),
  );
}

function retireOtherSenders(draft: Draft<Holder>, lines: readonly Line[]): void {
  const { round, object: holder } = draft;
  const wanted = lines.map(({ receiver }) => senderOf(round, holder, receiver));
  for (const job of jobsByOwner(round).get(holder.metadata.uid) ?? []) {
    const { name, namespace, labels: own } = job.metadata;
    const isWanted = wanted.some((each) => each.name === name && each.namespace === namespace);
    if (own?.[labels.op] === NOTIFY_OP && !isWanted) retireJob(draft, job);
  }
}

/** `Notified` is there only while it is `False`: with nothing to send, nobody knows whether a receiver works. */
function report(draft: Draft<Holder>, lines: readonly Line[], refusals: readonly string[]): void {
  const problems = lines.flatMap(({ index, outbox: { problem, waiting } }) =>
    problem ? `spec.notify[${index}] has not taken ${waiting.length} notice(s), which are sent again. ${problem}` : [],
  );
  const message = [...refusals, ...problems].join(' ');
  if (!message) draft.removeCondition(NOTIFIED);
  else
    draft.setCondition(NOTIFIED, false, refusals.length > 0 ? 'InvalidSpec' : 'NoticeUndelivered', message, 'Warning');
}
