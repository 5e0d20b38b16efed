// The Snapshots that a pass has read: the unfinished ones in every round, the finished ones a namespace at a time.
import { HISTORY_PHASES } from '@kopiur/shared/phase';
import pMap from 'p-map';
import { type Api, type Change, type ListOptions, READS_AT_ONCE } from '../kube/api.ts';
import { Extent } from './extent.ts';
import type { Scope } from './records.ts';
import { type Entry, keyOf, listShelf, type Shelf } from './shelf.ts';

const UNFINISHED = HISTORY_PHASES.map((phase) => `status.phase!=${phase}`).join(',');

export class Snapshots {
  shelf: Shelf = new Map();
  /** Whose finished Snapshots were listed in this pass. */
  readonly read = new Extent();
  /** Whose finished Snapshots were listed in this round. */
  current = new Extent();
  readonly #api: Api;
  readonly #only: string | undefined;

  /** `only` is the namespace of an install that sees no other. */
  constructor(api: Api, only: string | undefined) {
    this.#api = api;
    this.#only = only;
  }

  /** A namespace with an unfinished Snapshot is read too, unless it has been. */
  async list(wanted: readonly Scope[]): Promise<void> {
    const extent = new Extent(wanted);
    const live = extent.has('everywhere') ? new Map<string, Entry>() : await this.#list({ fieldSelector: UNFINISHED });
    for (const entry of live.values()) if (!this.read.has(scopeOf(entry))) extent.add(scopeOf(entry));
    if (this.#only && !extent.isEmpty) extent.add('everywhere');
    const lists = await pMap(extent.scopes, (scope) => this.#list(scope === 'everywhere' ? {} : scope), {
      concurrency: READS_AT_ONCE,
    });
    const shelf: Shelf = new Map();
    for (const [key, entry] of this.shelf) if (isHistory(entry) && !extent.has(scopeOf(entry))) shelf.set(key, entry);
    for (const [key, entry] of live) if (!extent.has(scopeOf(entry))) shelf.set(key, entry);
    for (const list of lists) for (const [key, entry] of list) shelf.set(key, entry);
    this.shelf = shelf;
    this.current = extent;
    for (const scope of extent.scopes) this.read.add(scope);
  }

  /** Whether the Snapshot is on the shelf as this change left it, as after a write of the pass itself. */
  shows({ name, namespace, resourceVersion, isGone }: Change): boolean {
    const known = this.shelf.get(keyOf({ kind: 'Snapshot', name, namespace }))?.object.metadata.resourceVersion;
    return this.read.has({ namespace }) && known === (isGone ? undefined : resourceVersion);
  }

  #list(options: ListOptions): Promise<Shelf> {
    return listShelf(this.#api, 'Snapshot', { namespace: this.#only, ...options }, this.shelf);
  }
}

function scopeOf({ object }: Entry): Exclude<Scope, 'everywhere'> {
  return { namespace: object.metadata.namespace ?? '' };
}

export function isHistory({ object: { status } }: Entry): boolean {
  return (
    typeof status === 'object' && status !== null && 'phase' in status && HISTORY_PHASES.includes(String(status.phase))
  );
}
