import type { NoteKey } from '@kopiur/shared/api/notes';
import type { Reason } from '@kopiur/shared/api/reason';
import * as v from 'valibot';
import type { KopiurObject } from '../kube/objects.ts';
import type { EventAction, Write } from './actions.ts';
import {
  conditionOf,
  type Observation,
  type Outcome,
  type ReadCondition,
  withCondition,
  withOutcome,
} from './conditions.ts';
import type { Count } from './counts.ts';
import { mergePatch } from './merge-patch.ts';
import { Plan, type Planned } from './plan.ts';
import type { Round } from './round.ts';

export type StatusOf<T extends KopiurObject> = NonNullable<T['status']>;

/** A piece of the controller's own bookkeeping, kept under `status.pass[key]`. Later releases must still read it. */
export interface Note<T> {
  key: NoteKey;
  schema: v.GenericSchema<unknown, T>;
}

export function note<T>(key: NoteKey, schema: v.GenericSchema<unknown, T>): Note<T> {
  return { key, schema };
}

/** Throws if the note is there but cannot be understood: that must not read as "nothing happened yet". */
export function recall<T>(object: { status?: KopiurObject['status'] }, { key, schema }: Note<T>): T | undefined {
  const stored = object.status?.pass?.[key];
  if (stored === undefined) return undefined;
  const parsed = v.safeParse(schema, stored);
  if (!parsed.success) throw new Error(`status.pass.${key} cannot be read: ${parsed.issues[0].message}`);
  return parsed.output;
}

/**
 * The plan for one Kopiur object, with a copy of its status to change. Writes happen in the order of the code:
 * status changes made before an action are stored before it, so intent precedes the act, and later ones after it.
 * A status that ends as it began is not written.
 */
export class Draft<T extends KopiurObject = KopiurObject> extends Plan {
  /** The object as it was read. */
  readonly object: T;
  #status: StatusOf<T> | undefined;
  #stored: object;
  /** Of status changes that are not among the writes yet. */
  readonly #counts: Count[] = [];

  constructor(round: Round, object: T) {
    super(round);
    this.object = object;
    this.#stored = object.status ?? {};
  }

  /** Copied on first use, so that history which needs nothing costs nothing. */
  get status(): StatusOf<T> {
    // Every field of a status is optional, so an empty one is a status too.
    this.#status ??= structuredClone(this.#stored) as StatusOf<T>;
    return this.#status;
  }

  /** The object's namespace; for a ClusterRepository, the operator's. */
  get namespace(): string {
    return this.object.metadata.namespace ?? this.round.settings.namespace;
  }

  event(severity: EventAction['severity'], reason: Reason, text: string): void {
    this.eventOn(this.object, severity, reason, text);
  }

  /** Writes the outcome's conditions and `observedGeneration`, and sends its Event on entry. */
  conclude(outcome: Outcome): void {
    const { event, reason, message } = outcome;
    if (event && this.#enters(outcome.blocks ?? 'Ready', reason)) this.event(event, reason, message);
    this.status.conditions = withOutcome(this.status.conditions, outcome, this.#seen);
    this.status.observedGeneration = this.object.metadata.generation;
  }

  condition(type: string): ReadCondition | undefined {
    return conditionOf({ status: this.#status ?? this.object.status }, type);
  }

  /** Sets any other condition. With `event`, also sends one when the condition enters this reason. */
  setCondition(
    type: string,
    holds: boolean | 'Unknown',
    reason: Reason,
    message: string,
    event?: Outcome['event'],
  ): void {
    if (event && this.#enters(type, reason)) this.event(event, reason, message);
    const status = holds === 'Unknown' ? holds : holds ? 'True' : 'False';
    this.status.conditions = withCondition(this.status.conditions, { type, status, reason, message }, this.#seen);
  }

  /** Turns a blocking condition healthy. An object that was never blocked does not get it. */
  clear(type: string, reason: Reason, message: string): void {
    if (this.condition(type)) this.setCondition(type, true, reason, message);
  }

  removeCondition(type: string): void {
    if (!this.condition(type)) return;
    this.status.conditions = this.status.conditions?.filter((condition) => condition.type !== type);
  }

  recall<Value>(wanted: Note<Value>): Value | undefined {
    return recall({ status: this.#status ?? this.object.status }, wanted);
  }

  /** `undefined` forgets the note. */
  remember<Value>({ key }: Note<Value>, value: Value | undefined): void {
    const { [key]: _, ...others } = this.status.pass ?? {};
    const notes = value === undefined ? others : { ...others, [key]: value };
    this.status.pass = Object.keys(notes).length > 0 ? notes : undefined;
  }

  override finish(): Planned {
    this.#flush();
    return super.finish();
  }

  protected override write(action: Write): void {
    this.#flush();
    super.write(action);
  }

  protected override attach(count: Count): void {
    if (this.#unwritten) this.#counts.push(count);
    else super.attach(count);
  }

  get #unwritten(): object | undefined {
    return this.#status && mergePatch(this.#stored, this.#status);
  }

  #flush(): void {
    const [patch, counts] = [this.#unwritten, this.#counts.splice(0)];
    if (!patch) return;
    this.#stored = structuredClone(this.status);
    super.write({ type: 'status', target: this.object, patch: structuredClone(patch) });
    for (const count of counts) super.attach(count);
  }

  #enters(type: string, reason: Reason): boolean {
    return conditionOf(this.object, type)?.reason !== reason && this.condition(type)?.reason !== reason;
  }

  get #seen(): Observation {
    return { now: this.round.now, generation: this.object.metadata.generation, stored: this.object.status?.conditions };
  }
}
