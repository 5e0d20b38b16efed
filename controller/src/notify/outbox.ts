// What one receiver has been told, and what still has to reach it. Both change in one write, so a crash loses no notice
// and makes none twice.
import type { Receiver } from '@kopiur/shared/api';
import { liesAhead } from '@kopiur/shared/future';
import { h8 } from '@kopiur/shared/hash';
import { escapeControls } from '@kopiur/shared/log';
import { Dispatch } from '@kopiur/shared/mover/notify';
import { hasSucceeded } from '@kopiur/shared/phase';
import { wants } from '@kopiur/shared/receiver';
import { firstBytes } from '@kopiur/shared/text';
import * as v from 'valibot';
import { namedHistory } from '../model/history/policy.ts';
import { conditionOf } from '../pass/conditions.ts';
import { timestamp } from '../pass/round.ts';
import { BACKUP, type Holder, type Item, type News, successItem, type Trouble, VERIFICATION } from './news.ts';

/** While this many wait, nothing more is noted. A trouble that lasts is told once there is room. */
export const MAX_WAITING = 40;
const MAX_MESSAGE_BYTES = 900;

const Told = v.object({
  event: Dispatch.entries.event,
  /** For a backup: the volume that failed, and the time of the last success before that. */
  volume: v.optional(v.string()),
  after: v.optional(v.number()),
});
type Told = v.InferOutput<typeof Told>;

export const Outbox = v.object({
  waiting: v.array(Dispatch),
  /** By `<uid> <topic>`, the troubles that were told and have not ended. */
  told: v.record(v.string(), Told),
  /** By uid, the time of the newest success that is no news any more. */
  succeeded: v.record(v.string(), v.number()),
  /** The Jobs that were started since one last delivered, the time of the last, and why it failed. */
  tries: v.optional(v.number()),
  triedAt: v.optional(v.string()),
  problem: v.optional(v.string()),
});
export type Outbox = v.InferOutput<typeof Outbox>;

interface Telling {
  outbox: Outbox;
  receiver: Receiver;
  now: number;
}

/** Brings the outbox up to date. Troubles go first, since a ping reports nothing good while one is open. */
export function takeIn(telling: Telling, all: readonly News[]): void {
  for (const news of all) tellTroubles(telling, news);
  for (const news of all) tellRecoveries(telling, news);
  for (const news of all) tellSuccess(telling, news);
}

export function forgetOthers(outbox: Outbox, subjects: readonly Holder[]): void {
  const uids = new Set(subjects.map(({ metadata }) => metadata.uid));
  for (const record of [outbox.told, outbox.succeeded])
    for (const key of Object.keys(record)) if (!uids.has(key.split(' ')[0] ?? '')) delete record[key];
}

function tellTroubles(telling: Telling, news: News): void {
  const { outbox, receiver } = telling;
  for (const trouble of news.troubles.filter(({ event }) => wants(receiver, event))) {
    const key = `${news.about.metadata.uid} ${trouble.topic}`;
    const told = outbox.told[key];
    // A failure says why a backup is overdue. The other way round there is nothing new.
    const isNew = !told || (told.event === 'Overdue' && trouble.event === 'Failure');
    if (isNew && post(telling, news, trouble)) outbox.told[key] = toldOf(trouble, news);
  }
}

function toldOf({ event, topic, volume }: Trouble, { lastSuccess }: News): Told {
  return topic === BACKUP ? { event, volume, after: lastSuccess } : { event };
}

function tellRecoveries(telling: Telling, news: News): void {
  const { outbox, receiver, now } = telling;
  const prefix = `${news.about.metadata.uid} `;
  for (const [key, told] of Object.entries(outbox.told).filter(([each]) => each.startsWith(prefix))) {
    const topic = key.slice(prefix.length);
    if (news.troubles.some((trouble) => trouble.topic === topic)) continue;
    const recovery = recoveryOf(topic, told, news, now);
    if (!recovery) continue;
    const isSilent = recovery === 'moot' || !wants(receiver, 'Recovery') || wouldHideTrouble(telling, key);
    if (isSilent || post(telling, news, recovery)) delete outbox.told[key];
  }
}

/** Only a success ends a failure: deleting the failed run does not. */
function recoveryOf(topic: string, told: Told, news: News, now: number): Item | 'moot' | undefined {
  const recovery = (reason: string, message: string, snapshot?: string): Item => ({
    event: 'Recovery',
    reason,
    message,
    snapshot,
  });
  if (topic === BACKUP) {
    const ofVolume = news.volumes.find(([run]) => run && namedHistory(run.snapshot) === told.volume)?.[0];
    const run = ofVolume ?? news.success;
    const isSince = run && hasSucceeded(run.snapshot) && (run.time > (told.after ?? 0) || liesAhead(told.after, now));
    if (!isSince || news.awaitsOthers) return undefined;
    const { message, snapshot } = successItem(run);
    return recovery('BackupRecovered', `Backups work again. ${message}`, snapshot);
  }
  if (topic !== VERIFICATION) return recovery(topic, `${topic} no longer applies.`);
  const verified = conditionOf(news.about, 'Verified');
  if (!verified) return 'moot';
  return verified.status === 'True' ? recovery(verified.reason, 'Verification passes again.') : undefined;
}

function tellSuccess(telling: Telling, news: News): void {
  const { outbox, receiver, now } = telling;
  const { about, success, troubles, awaitsOthers } = news;
  const { uid } = about.metadata;
  if (about.kind !== 'SnapshotPolicy' || !wants(receiver, 'Success')) {
    delete outbox.succeeded[uid];
    return;
  }
  const known = outbox.succeeded[uid];
  // What happened before the receiver was there is no news.
  if (known === undefined || liesAhead(known, now)) outbox.succeeded[uid] = success?.time ?? 0;
  else if (success && success.time > known && !awaitsOthers) {
    const isSilent = troubles.some(({ topic }) => topic === BACKUP) || wouldHideTrouble(telling);
    if (isSilent || post(telling, news, successItem(success))) outbox.succeeded[uid] = success.time;
  }
}

/** A check is either up or down, so one app's good news would end the alarm about another. */
function wouldHideTrouble({ outbox, receiver }: Telling, except?: string): boolean {
  return receiver.format === 'healthchecks' && Object.keys(outbox.told).some((key) => key !== except);
}

/** Whether there was room. A success takes the place of an older one that still waits. */
function post({ outbox, now }: Telling, { about }: News, { event, reason, message, snapshot }: Item): boolean {
  const { kind, metadata } = about;
  const { namespace, name, uid } = metadata;
  const isReplaced = (each: Dispatch): boolean =>
    event === 'Success' && each.event === event && each.namespace === namespace && each.name === name;
  const others = outbox.waiting.filter((each) => !isReplaced(each));
  if (others.length >= MAX_WAITING) return false;
  const id = `${now.toString(36)}-${h8([uid, event, reason, snapshot].join())}`;
  const text = firstBytes(escapeControls(message.replace(/\s+/g, ' ').trim()), MAX_MESSAGE_BYTES);
  const notice = { id, event, time: timestamp(now), kind, namespace, name, reason, message: text, snapshot };
  outbox.waiting = [...others, notice];
  return true;
}
