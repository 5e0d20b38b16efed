// The checks of repositories and of the work on them.

import { conditionOf, type KopiurObject, listAll, neverRan, noticesOf, type ObjectOf } from '@kopiur/controller/kube';
import { KOPIUR_KINDS, type KopiurKind } from '@kopiur/shared/api';
import { credentialSecret } from '@kopiur/shared/backend';
import { believable, liesAhead } from '@kopiur/shared/future';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import { ofKind } from '../../cluster/inventory.ts';
import { nameOf, whyUnreadable } from '../../cluster/read.ts';
import { describeNotice, explain, isFinished, isInFlight } from '../../cluster/work.ts';
import { formatSpan } from '../../report/columns.ts';
import { fail, notPermitted, type Patient, type Symptom, warn } from './check.ts';

/** Examines each object of some kinds. What could not be listed or understood is a symptom too. */
async function examine<Kind extends KopiurKind>(
  { inventory }: Patient,
  kinds: readonly Kind[],
  symptomsOf: (object: ObjectOf<Kind>) => Symptom[] | Promise<Symptom[]>,
): Promise<Symptom[]> {
  const { objects, unreadable, refused } = await inventory();
  const among = (kind: string): boolean => kinds.some((each) => each === kind);
  return [
    ...refused.filter(({ kind }) => among(kind)).flatMap(({ message }) => notPermitted(message)),
    ...unreadable
      .filter(({ object }) => among(object.kind))
      .flatMap((each) => fail(whyUnreadable(each), 'Correct that field, or upgrade this program.')),
    ...(await Promise.all(ofKind(objects, ...kinds).map(symptomsOf))).flat(),
  ];
}

function describeCommand({ kind, metadata: { name, namespace } }: KopiurObject): string {
  return `kubectl ${namespace ? `-n ${namespace} ` : ''}describe ${kind.toLowerCase()}.${GROUP} ${name}`;
}

/** The first of these conditions that has the status given for it. */
function blockedBy(object: KopiurObject, blocking: Record<string, string>): Symptom[] {
  const type = Object.keys(blocking).find((each) => conditionOf(object, each)?.status === blocking[each]);
  if (!type) return [];
  const why = `${nameOf(object)}: ${explain(object, type)}${sinceWhen(object, type)}`;
  return fail(why, `Do as that says. For more: ${describeCommand(object)}`);
}

function sinceWhen(object: KopiurObject, type: string): string {
  const time = conditionOf(object, type)?.lastTransitionTime;
  return time ? ` (since ${time})` : '';
}

const REPOSITORY_KINDS = ['Repository', 'ClusterRepository'] as const;

export async function repositoriesReady(patient: Patient): Promise<Symptom[]> {
  const symptoms = await examine(patient, REPOSITORY_KINDS, (repository) => {
    const blocked = blockedBy(repository, { MassDeletionHeld: 'True', MoverRunning: 'False', Seeded: 'False' });
    if (blocked.length > 0) return blocked;
    if (repository.spec.suspend) return warn(`${nameOf(repository)} is suspended.`, 'When it is time, kopiur resume.');
    if (repository.status?.phase === 'Ready') return failedProbes(repository);
    return fail(
      `${nameOf(repository)} is ${repository.status?.phase ?? 'Pending'}: ${explain(repository)}${sinceWhen(repository, 'Ready')}`,
      describeCommand(repository),
    );
  });
  const none = symptoms.length === 0 && ofKind((await patient.inventory()).objects, ...REPOSITORY_KINDS).length === 0;
  return none ? warn('There is no repository here.', 'Create a Repository or a ClusterRepository.') : symptoms;
}

/** Below the threshold, or with `onFailure: Alert`, a repository stays Ready while its storage does not answer. */
function failedProbes(repository: ObjectOf<(typeof REPOSITORY_KINDS)[number]>): Symptom[] {
  const unreachable = blockedBy(repository, { BackendReachable: 'False' });
  const { consecutiveProbeFailures: failures, firstFailureAt } = repository.status?.health ?? {};
  if (unreachable.length > 0 || !failures) return unreachable;
  const why = `${nameOf(repository)} is Ready, but its last ${failures} probe(s) failed (since ${firstFailureAt}).`;
  return warn(why, describeCommand(repository));
}

export function secretsPresent(patient: Patient): Promise<Symptom[]> {
  return examine(patient, REPOSITORY_KINDS, async (repository) => {
    const { encryption, backend } = repository.spec;
    const symptoms: Symptom[] = [];
    for (const ref of [encryption.passwordSecretRef, credentialSecret(backend)?.ref]) {
      if (!ref) continue;
      const namespace =
        ref.namespace || repository.metadata.namespace || (await patient.controller()).metadata.namespace;
      if (await patient.cluster.api.get({ kind: 'Secret', name: ref.name, namespace }, { metadataOnly: true }))
        continue;
      symptoms.push(...fail(`Secret ${namespace}/${ref.name} of ${nameOf(repository)} does not exist.`, 'Create it.'));
    }
    return symptoms;
  });
}

/** Otherwise this would show only with the first notice, which is the one that matters. */
export function receiverSecretsPresent(patient: Patient): Promise<Symptom[]> {
  return examine(patient, ['SnapshotPolicy', ...REPOSITORY_KINDS], async (holder) => {
    const symptoms: Symptom[] = [];
    for (const ref of (holder.spec.notify ?? []).flatMap(({ urlSecretRef }) => urlSecretRef ?? [])) {
      const namespace =
        holder.kind === 'ClusterRepository'
          ? ref.namespace ||
            holder.spec.encryption.passwordSecretRef.namespace ||
            (await patient.controller()).metadata.namespace
          : holder.metadata.namespace;
      if (await patient.cluster.api.get({ kind: 'Secret', name: ref.name, namespace }, { metadataOnly: true }))
        continue;
      const why = `Secret ${namespace}/${ref.name} does not exist, so a notice of ${nameOf(holder)} would reach nobody.`;
      symptoms.push(...fail(why, `Create it, with the URL under the key ${ref.key}.`));
    }
    return symptoms;
  });
}

export async function nothingLostOrHeld(patient: Patient): Promise<Symptom[]> {
  const unseen = await examine(patient, ['SnapshotPolicy', 'Snapshot', 'Restore', 'SnapshotReplication'], () => []);
  const notices = noticesOf((await patient.inventory()).objects, patient.now).map((notice) => ({
    level: notice.level,
    why: describeNotice(notice),
    fix: `Do as that says. For more: ${describeCommand(notice.object)}`,
  }));
  return [...unseen, ...notices];
}

/** These wait for a person or tell of trouble, so they count however young the work is. */
const BLOCKING = {
  Thawed: 'False',
  MoverPermitted: 'False',
  MoverRunning: 'False',
  CredentialsAvailable: 'False',
  ScheduleRunnable: 'False',
  Reconciled: 'False',
  Verified: 'False',
  Stalled: 'True',
};

/** These go on by themselves, but tell of a failure. */
const RETRYING = ['RepositoryNotReady', 'ResolveFailed', 'RestoreRetrying', 'MoverPodWedged', 'MoverNodeLost'];

function retrying(object: KopiurObject): Symptom[] {
  if (object.kind !== 'Restore' || !RETRYING.includes(conditionOf(object, 'Reconciling')?.reason ?? '')) return [];
  return warn(
    `${nameOf(object)} waits: ${explain(object)}${sinceWhen(object, 'Reconciling')}`,
    describeCommand(object),
  );
}

/** A schedule makes no noise when it does not fire. */
function silentSchedule(schedule: ObjectOf<'SnapshotSchedule'>, { now, stuckMs }: Patient): Symptom[] {
  const why = `${nameOf(schedule)}: ${explain(schedule)}`;
  if (conditionOf(schedule, 'Ready')?.reason === 'NeverFires') return warn(why, 'Correct spec.schedule.cron.');
  const wait = conditionOf(schedule, 'Reconciling');
  if (wait?.status !== 'True' || now - Date.parse(wait.lastTransitionTime) <= stuckMs) return [];
  return fail(why + sinceWhen(schedule, 'Reconciling'), describeCommand(schedule));
}

export function nothingStuck(patient: Patient): Promise<Symptom[]> {
  const kinds = KOPIUR_KINDS.filter((kind) => kind !== 'Repository' && kind !== 'ClusterRepository');
  return examine(patient, kinds, (object) => {
    const { deletionTimestamp, creationTimestamp } = object.metadata;
    const isRun = object.kind === 'Snapshot' || object.kind === 'Restore';
    // A finished run keeps its last conditions, and the next check looks at it.
    const blocked = blockedBy(object, { DeletionHeld: 'True', ...(isRun && isFinished(object) ? {} : BLOCKING) });
    if (blocked.length === 0 && object.kind === 'SnapshotSchedule' && !deletionTimestamp)
      return silentSchedule(object, patient);
    if (blocked.length > 0 || !(deletionTimestamp || (isRun && isInFlight(object)))) return blocked;
    // A populator lives on, and takes up work again whenever a claim is made anew.
    const resumed =
      object.kind === 'Restore' && 'populator' in object.spec.target ? conditionOf(object, 'Ready') : undefined;
    const since = deletionTimestamp ?? believable(resumed?.lastTransitionTime, patient.now) ?? creationTimestamp;
    const doing = deletionTimestamp ? 'being deleted' : 'unfinished';
    if (liesAhead(since, patient.now))
      return warn(`${nameOf(object)} is ${doing} since ${since}, which is in the future.`, describeCommand(object));
    const age = patient.now - Date.parse(since ?? '');
    if (age <= patient.stuckMs) return retrying(object);
    return fail(
      `${nameOf(object)} has been ${doing} for ${formatSpan(age)}: ${explain(object)}${sinceWhen(object, 'Reconciling')}`,
      describeCommand(object),
    );
  });
}

export function noRecentFailures(patient: Patient): Promise<Symptom[]> {
  return examine(patient, ['Snapshot', 'Restore'], (work) => {
    if (work.status?.phase !== 'Failed' || (work.kind === 'Snapshot' && neverRan(work))) return [];
    const { name, namespace, creationTimestamp = '' } = work.metadata;
    const ready = conditionOf(work, 'Ready');
    // Ready turns False when a run begins, and Stalled turns True when it fails.
    const times = [work.status.timing?.endTime, conditionOf(work, 'Stalled')?.lastTransitionTime];
    const ended = times.find((time) => believable(time, patient.now)) ?? creationTimestamp;
    const age = patient.now - Date.parse(ended);
    const report = age > patient.lookbackMs || ready?.reason === 'RepositoryReadOnly' ? warn : fail;
    return report(
      `${nameOf(work)} failed ${formatSpan(age)} ago: ${explain(work)}`,
      `kopiur logs -n ${namespace} ${work.kind.toLowerCase()} ${name}`,
    );
  });
}

const text = v.nullish(v.string());
const Event = v.object({
  metadata: v.object({ creationTimestamp: text }),
  regarding: v.object({
    apiVersion: v.pipe(v.string(), v.startsWith(`${GROUP}/`)),
    kind: v.string(),
    name: v.string(),
    namespace: text,
  }),
  series: v.nullish(v.object({ lastObservedTime: text })),
  deprecatedLastTimestamp: text,
  reason: text,
  note: text,
});

export async function noWarningEvents({ cluster, namespace, now, lookbackMs }: Patient): Promise<Symptom[]> {
  const events = await listAll(cluster.api, 'Event', { namespace, fieldSelector: 'type=Warning' });
  return events
    .flatMap((event) => (v.is(Event, event) ? [v.parse(Event, event)] : []))
    .map((event) => ({
      ...event,
      time: event.series?.lastObservedTime ?? event.deprecatedLastTimestamp ?? event.metadata.creationTimestamp ?? '',
    }))
    .filter(({ time }) => now - Date.parse(time) <= lookbackMs)
    .sort((a, b) => b.time.localeCompare(a.time))
    .flatMap(({ regarding, reason, note }) =>
      warn(
        `${[regarding.kind, regarding.namespace, regarding.name].filter(Boolean).join('/')}: ${reason}: ${note ?? ''}`,
        `kubectl events --types=Warning -n ${regarding.namespace ?? 'default'}`,
      ),
    );
}
