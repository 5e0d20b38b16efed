import type { Reason } from '@kopiur/shared/api/reason';
import { liesAhead } from '@kopiur/shared/future';
import type { KubeObject, ObjectMeta, OwnerReference } from '@kopiur/shared/reader';
import { type ResourceKind, resources } from '@kopiur/shared/resources';
import type { Address } from '../kube/api.ts';
import type { Action, EventAction, Seen, Write } from './actions.ts';
import { BUCKETS, type Count, type CounterName, countOf, DURATIONS, type Labels } from './counts.ts';
import { mergePatch } from './merge-patch.ts';
import type { History, Records, Scope } from './records.ts';
import type { Round } from './round.ts';
import { MANAGED_BY } from './view.ts';

export interface Planned {
  actions: Action[];
  /** When to plan again, if the pass lasts that long. */
  recheckAt?: number | undefined;
  /** Someone feels each second of it, so the pass stays until the next one is there. */
  atStake?: boolean;
  /** The next round must read these finished Snapshots again. */
  wantsHistory?: readonly Scope[];
  /** The next pass must read the finished Snapshots beside the task's subject, even if nothing changes. */
  revisit?: boolean;
}

/** Work older than this is no longer short. Unless something is at stake, the next tick is soon enough for it. */
const LINGER_FOR_MS = 5 * 60_000;

/**
 * Collects the writes of one planner. They are applied in the order of the calls, and stop at the first failure.
 * Events go last, so that one is sent only for what really happened.
 */
export class Plan {
  readonly round: Round;
  readonly #writes: Write[] = [];
  readonly #events: EventAction[] = [];
  #recheckAt: number | undefined;
  #atStake = false;
  readonly #wantsHistory: Scope[] = [];
  #revisit = false;

  constructor(round: Round) {
    this.round = round;
  }

  /** A name that is taken stops the plan, and the next round plans from what is there. */
  create(object: KubeObject, status?: object): void {
    this.write({ type: 'create', target: object, status });
  }

  /** For one object of many. If the API server refuses it, say for a quota, that is logged and the plan goes on. */
  createIfAccepted(object: KubeObject, status?: object): void {
    this.write({ type: 'create', target: object, status, skipIfRefused: true });
  }

  /** A JSON merge patch, refused if the object has changed since it was read. `null` removes a field. */
  patch(target: Seen, patch: object): void {
    this.write({ type: 'patch', target, patch });
  }

  /** For what the work can do without. If the API server refuses it, that is logged and the plan goes on. */
  patchIfAccepted(target: Seen, patch: object): void {
    this.write({ type: 'patch', target, patch, skipIfRefused: true });
  }

  /** Sets a request that holds whatever else has changed, so it has no precondition and loses no race. */
  annotate(target: Seen, key: string, value: string): void {
    const { resourceVersion: _, ...metadata } = target.metadata;
    this.patch({ ...target, metadata }, { metadata: { annotations: { [key]: value } } });
  }

  /** It has no precondition, since a workload's status changes with each of its pods. */
  scale(target: Seen, replicas: number): void {
    this.write({ type: 'scale', target, replicas });
  }

  /** Replaces the status of an object other than the planner's own, if it differs. */
  setStatus(target: Seen & { status?: object | undefined }, status: object): void {
    const patch = mergePatch(target.status ?? {}, status);
    if (patch) this.write({ type: 'status', target, patch });
  }

  /** Refused if the object has changed since it was read. One that is gone or going counts as deleted. */
  delete(target: Seen): void {
    if (!target.metadata.deletionTimestamp) this.write({ type: 'delete', target });
  }

  /** Removes a pod without its node's word that it has stopped. Only for one whose work can harm nothing any more. */
  forceDelete(pod: Seen & { metadata: { deletionGracePeriodSeconds?: number | undefined } }): void {
    if (pod.metadata.deletionGracePeriodSeconds !== 0)
      this.write({ type: 'delete', target: pod, gracePeriodSeconds: 0 });
  }

  addFinalizer(target: Seen, finalizer: string): void {
    const { finalizers = [], deletionTimestamp } = target.metadata;
    if (deletionTimestamp || finalizers.includes(finalizer)) return;
    this.patch(target, { metadata: { finalizers: [...finalizers, finalizer] } });
  }

  removeFinalizer(target: Seen, finalizer: string): void {
    const { finalizers = [] } = target.metadata;
    if (!finalizers.includes(finalizer)) return;
    this.patch(target, { metadata: { finalizers: finalizers.filter((name) => name !== finalizer) } });
  }

  eventOn(target: Seen, severity: EventAction['severity'], reason: Reason, note: string): void {
    this.#events.push({ type: 'event', target, severity, reason, note });
  }

  /** An Event about the write just before this call, which may be one that is refused. */
  eventIfAccepted(target: Seen, severity: EventAction['severity'], reason: Reason, note: string): void {
    this.#events.push({ type: 'event', target, severity, reason, note, tellsOf: this.#writes.at(-1) });
  }

  /**
   * Adds 1 to a counter if the change just before this call takes effect. So a plan that is refused, or only printed,
   * counts nothing, and one that fails later has still counted. The series goes when its `owner` does.
   */
  count(name: CounterName, labels: Labels, owner?: Address): void {
    this.attach(countOf(name, labels, owner));
  }

  observeDuration(labels: Labels, seconds: number): void {
    this.count(DURATIONS, { ...labels, le: String(BUCKETS.find((bound) => seconds <= bound) ?? '+Inf') });
    this.attach({ name: DURATIONS, labels, value: seconds });
  }

  /** Keeps the pass alive for something short that began at `since`, looking less often as it ages. */
  lingerFor(since: string | number | undefined): void {
    const { now } = this.round;
    const age = now - (typeof since === 'string' ? Date.parse(since) : (since ?? now));
    if (age < LINGER_FOR_MS && !liesAhead(since, now)) this.recheckAt(now + Math.min(Math.max(age / 10, 500), 4000));
  }

  /** While an app is frozen or stopped, or waits for its data: however long that takes, no step waits for a tick. */
  attend(everyMs: number): void {
    this.#atStake = true;
    this.recheckAt(this.round.now + everyMs);
  }

  /** For finished Snapshots that will give work when some time has passed, and so must not count as settled. */
  revisit(): void {
    this.#revisit = true;
  }

  /** Only for work in flight. What is merely due later waits for its tick, so that an idle pass exits at once. */
  recheckAt(time: number): void {
    this.#recheckAt = Math.min(time, this.#recheckAt ?? time);
  }

  /** Whether this round read all of these records. If not, the next one does. */
  requireHistory<S extends Scope>(records: Records<S>): records is History<S> {
    if (!records.isCurrent) this.#wantsHistory.push(records.scope);
    return records.isCurrent;
  }

  finish(): Planned {
    return {
      actions: [...this.#writes, ...this.#events],
      recheckAt: this.#recheckAt,
      atStake: this.#atStake,
      wantsHistory: this.#wantsHistory,
      revisit: this.#revisit,
    };
  }

  protected write(action: Write): void {
    this.#writes.push(action);
  }

  protected attach(count: Count): void {
    const last = this.#writes.at(-1);
    if (last) last.counts = [...(last.counts ?? []), count];
  }
}

export type Owner = Seen & { metadata: { uid: string } };

/** The envelope of an object that the operator creates: its label, and `owner` as its controller if given. */
export function managedObject<Meta extends ObjectMeta>(
  kind: ResourceKind,
  metadata: Meta,
  owner?: Owner,
): KubeObject & { metadata: Meta } {
  return {
    apiVersion: resources[kind].apiVersion,
    kind,
    metadata: {
      ...metadata,
      labels: { ...metadata.labels, ...MANAGED_BY },
      ...(owner && { ownerReferences: [controllerReference(owner)] }),
    },
  };
}

export function controllerReference({ apiVersion, kind, metadata }: Owner): OwnerReference {
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true };
}

export function isOwnedBy(object: Seen, owner: Seen): boolean {
  return object.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid) ?? false;
}
