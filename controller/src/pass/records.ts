// Finished Snapshots are most of what there is to read, so a pass reads only some, and a round may carry
// them over from an earlier one.
// These types say which of them a planner has, and how old they may be.
import type { KubeObject } from '@kopiur/shared/reader';
import type { Snapshot } from '../kube/objects.ts';
import { indexOf } from './round.ts';
import type { Unreadable } from './shelf.ts';
import type { View } from './view.ts';

/** `policy` narrows a namespace to the Snapshots that carry its label. */
export type Scope = 'everywhere' | { namespace: string; policy?: string };

type Named = Pick<KubeObject['metadata'], 'name' | 'namespace'>;

/**
 * Every Snapshot of a scope, as this pass last read or wrote it. The unfinished ones are of this round. A finished one
 * may have come, changed or gone since, so these serve to report, and to see whether there is work.
 */
export class Records<S extends Scope = Scope> {
  readonly view: View;
  readonly scope: S;
  readonly all: readonly Snapshot[];
  readonly unreadable: readonly Unreadable[];
  /** Whether this round read the whole scope. */
  readonly isCurrent: boolean;
  #byName: Map<string, Snapshot | 'unreadable'> | undefined;

  constructor(view: View, scope: S, read: Pick<Records, 'all' | 'unreadable' | 'isCurrent'>) {
    this.view = view;
    this.scope = scope;
    this.all = read.all;
    this.unreadable = read.unreadable;
    this.isCurrent = read.isCurrent;
  }

  /** Only a `History` can answer `absent`. */
  get(named: Named): Snapshot | 'unreadable' | 'absent' | 'unknown' {
    this.#byName ??= new Map<string, Snapshot | 'unreadable'>([
      ...this.all.map((each) => [keyOf(each.metadata), each] as const),
      ...this.unreadable.map(({ object }) => [keyOf(object.metadata), 'unreadable'] as const),
    ]);
    return this.#byName.get(keyOf(named)) ?? (this.isCurrent ? 'absent' : 'unknown');
  }

  /** Whether the name is known to be taken. */
  has(named: Named): boolean {
    const found = this.get(named);
    return found !== 'absent' && found !== 'unknown';
  }
}

/** Records that were read whole in this round. Whatever prunes, adopts or erases takes these: see `requireHistory`. */
export type History<S extends Scope = Scope> = Records<S> & { readonly isCurrent: true };

/** A lookup among the Snapshots of a scope. */
export function snapshotIndex<S extends Scope = Scope>(
  keysOf: (snapshot: Snapshot) => string | undefined,
): (records: Records<S>, key: string) => readonly Snapshot[] {
  return indexOf(({ all }: Records<S>) => all, keysOf);
}

function keyOf({ namespace, name }: Named): string {
  return `${namespace}/${name}`;
}
