// Keeps account of each field of a VolSync object, so that none is dropped in silence.

import { isRecord } from '@kopiur/shared/record';
import { recordOf } from '../base/values.ts';
import { valueAt } from '../manifests/input/steps.ts';

export const REPLACE_ME = 'REPLACE_ME';

export interface VolsyncObject {
  kind: 'ReplicationSource' | 'ReplicationDestination';
  name: string;
  /** `undefined` for a file that leaves it to Flux or kustomize. */
  namespace: string | undefined;
  spec: unknown;
}

export interface Note {
  mark: 'mapped' | 'UNMAPPABLE' | 'ignored' | 'note';
  text: string;
}

const NO_EQUIVALENT = new Map([
  ['retain.within', 'Retention counts snapshots; use keepHourly or keepDaily'],
  ['customCA', "Set the repository's backend.s3.tls.caBundleRef"],
  ['moverServiceAccount', "For cloud credentials, set the backend's auth.workloadIdentity"],
  ['moverPodLabels', "Set the repository's moverDefaults.podLabels"],
  ['moverAffinity', "Set the repository's moverDefaults.affinity"],
  ['cacheAccessModes', 'The cache is always ReadWriteOnce'],
  ['actions', 'Write them as spec.hooks'],
  ['policyConfig', 'Use spec.files, spec.compression and spec.extraArgs'],
]);

export class Fields {
  readonly object: VolsyncObject;
  readonly mover: 'kopia' | 'restic' | undefined;
  readonly #notes: Note[] = [];
  readonly #settled = new Set<string>();

  constructor(object: VolsyncObject) {
    this.object = object;
    this.mover = (['kopia', 'restic'] as const).find((mover) => isRecord(valueAt(object.spec, [mover])));
  }

  /** `field` is dotted and starts below `spec`. A leading dot stands for the mover's block. */
  peek(field: string): unknown {
    return valueAt(this.object.spec, this.#full(field).split('.')) ?? undefined;
  }

  /** The value, noted as going to `target`. */
  take(field: string, target: string): unknown {
    this.#settle(field, 'mapped', ` -> ${target}`);
    return this.peek(field);
  }

  takeText(field: string, target: string): string | undefined {
    const value = this.take(field, target);
    return value === undefined || value === '' ? undefined : String(value);
  }

  ignore(why: string, ...fields: string[]): void {
    for (const field of fields) this.#settle(field, 'ignored', `: ${why}`);
  }

  remark(text: string): void {
    if (!this.#notes.some((note) => note.text === text)) this.#notes.push({ mark: 'note', text });
  }

  /** Whatever was neither taken nor ignored is unmappable. */
  notes(): Note[] {
    const left = this.#unsettled(this.object.spec, '').map((field): Note => {
      const advice = NO_EQUIVALENT.get(field.slice(field.indexOf('.') + 1));
      return { mark: 'UNMAPPABLE', text: `spec.${field}: it has no equivalent here.${advice ? ` ${advice}.` : ''}` };
    });
    return [...this.#notes, ...left];
  }

  #unsettled(block: unknown, prefix: string): string[] {
    return Object.entries(recordOf(block)).flatMap(([key, value]) => {
      const field = prefix + key;
      if (value === null || this.#settled.has(field)) return [];
      const isBlock = field === this.mover || ['trigger', 'retain', 'sourceIdentity'].includes(key);
      return isBlock && isRecord(value) ? this.#unsettled(value, `${field}.`) : [field];
    });
  }

  #settle(field: string, mark: Note['mark'], rest: string): void {
    const full = this.#full(field);
    if (this.peek(field) !== undefined && !this.#settled.has(full))
      this.#notes.push({ mark, text: `spec.${full}${rest}` });
    this.#settled.add(full);
  }

  #full(field: string): string {
    return field.startsWith('.') ? `${this.mover}${field}` : field;
  }
}
