import type { KopiurKind, RepositoryRef } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { labels } from '@kopiur/shared/names';
import type { KubeObject } from '@kopiur/shared/reader';
import { type ResourceKind, resources } from '@kopiur/shared/resources';
import pMap from 'p-map';
import {
  type Address,
  type Api,
  addressOf,
  type Change,
  describe,
  hasStatus,
  type ListOptions,
  listAll,
  READS_AT_ONCE,
} from '../kube/api.ts';
import { containers } from '../kube/containers.ts';
import type { AnyRepository, Job, ObjectOf, ObjectOfKind, Snapshot } from '../kube/objects.ts';
import { managedNamespace, type Settings } from '../settings.ts';
import { Records, type Scope } from './records.ts';
import {
  type Entry,
  isUnreadable,
  keyOf,
  listShelf,
  open,
  readableIn,
  type Shelf,
  toEntry,
  type Unreadable,
} from './shelf.ts';
import { isHistory, Snapshots } from './snapshots.ts';

export const OWNER_KINDS = [
  'Repository',
  'ClusterRepository',
  'SnapshotPolicy',
  'SnapshotSchedule',
  'Restore',
  'Maintenance',
  'RepositoryReplication',
  'SnapshotReplication',
] as const satisfies KopiurKind[];

/** The kinds that every round lists whole. */
type ListedKind = (typeof OWNER_KINDS)[number];

export const MANAGED_BY = { [labels.managedBy]: 'kopiur' };
const MANAGED_SELECTOR = `${labels.managedBy}=kopiur`;

/**
 * The cluster as one round sees it. The Kopiur kinds and our Jobs are read up front; anything else is fetched when
 * a planner asks, once a round. Objects are shared between planners and must not be changed.
 */
export class View {
  readonly #api: Api;
  readonly #namespace: string | undefined;
  readonly #shelves = new Map<KopiurKind, Shelf>();
  readonly #snapshots: Snapshots;
  #jobs: Map<string, Job> | undefined;
  #memo = new Map<string, unknown>();
  /** The scopes that a planner has asked for in vain. No plan of such a round may be applied. */
  missed: Scope[] = [];
  /** By scope. A write makes them anew, and with them every index of them. */
  #scopes: { entries: Map<string, Entry[]>; records: Map<string, Records> } | undefined;

  constructor(api: Api, settings: Settings) {
    this.#api = api;
    this.#namespace = managedNamespace(settings);
    this.#snapshots = new Snapshots(api, this.#namespace);
  }

  /**
   * Starts a round, with the finished Snapshots of these scopes. It rejects if any list fails, so nothing is ever
   * planned from half a list.
   */
  async read(history: readonly Scope[]): Promise<void> {
    this.#memo = new Map();
    this.#scopes = undefined;
    this.missed = [];
    // Snapshots go first. Garbage collection deletes them after their owner, so the owner must not be the older read.
    await this.#snapshots.list(history);
    const kinds = OWNER_KINDS.filter((kind) => resources[kind].namespaced || !this.#namespace);
    const listOwners = async (kind: KopiurKind): Promise<unknown> =>
      this.#shelves.set(kind, await listShelf(this.#api, kind, { namespace: this.#namespace }, this.#shelf(kind)));
    await pMap(kinds, listOwners, { concurrency: READS_AT_ONCE });
    const earlier = history.includes('everywhere') ? undefined : this.#jobs;
    const labelSelector = earlier ? `${MANAGED_SELECTOR},!${labels.retired}` : MANAGED_SELECTOR;
    const retired = [...(earlier?.values() ?? [])].filter(({ metadata }) => metadata.labels?.[labels.retired]);
    const jobs = [...retired, ...(await this.list('Job', { labelSelector }))];
    this.#jobs = new Map(jobs.map((job) => [keyOf(addressOf(job)), job]));
  }

  /**
   * Whether this pass has read the finished Snapshots of a scope. If not, they are settled: an earlier pass found
   * nothing to do about them, and no change is known since. What only follows them can then be left as it is.
   */
  hasRead(scope: Scope): boolean {
    return this.#snapshots.read.has(scope);
  }

  get scopesRead(): Scope[] {
    return this.#snapshots.read.scopes;
  }

  shows(change: Change): boolean {
    return this.#snapshots.shows(change);
  }

  /** Every readable object of a kind. For Snapshots, ask `live` or `records`. */
  all<Kind extends ListedKind>(kind: Kind): readonly ObjectOf<Kind>[] {
    return this.lastSeen(kind);
  }

  /** For what goes through all kinds alike. The finished Snapshots may be of an earlier round, and the settled ones are missing. */
  lastSeen<Kind extends KopiurKind>(kind: Kind): readonly ObjectOf<Kind>[] {
    return this.#once(`all ${kind}`, () => readableIn<Kind>([...this.#shelf(kind).values()]));
  }

  /** The Snapshots that have not finished, which every round lists. */
  live(): readonly Snapshot[] {
    return this.lastSeen('Snapshot').filter((object) => !isHistory({ object }));
  }

  /**
   * The Snapshots of a scope. Everyone who asks for it in one round gets the same object. If the pass has not read
   * them, this throws, and the round starts over with them.
   */
  records<S extends Scope>(scope: S): Records<S> {
    if (!this.hasRead(scope)) {
      this.missed.push(scope);
      throw new Error(`The finished Snapshots of ${scopeKey(scope)} have not been read.`);
    }
    this.#scopes ??= { entries: groupBy(this.#shelf('Snapshot').values(), scopesOf), records: new Map() };
    const { entries, records } = this.#scopes;
    const key = scopeKey(scope);
    if (!records.has(key)) {
      const own = entries.get(key) ?? [];
      const read = {
        all: readableIn<'Snapshot'>(own),
        unreadable: own.filter(isUnreadable),
        isCurrent: this.#snapshots.current.has(scope),
      };
      records.set(key, new Records(this, scope, read));
    }
    // It was made for this scope.
    return records.get(key) as Records<S>;
  }

  /** As `find`. A Snapshot that a partial list lacks may have finished meanwhile, so the API server is asked. */
  async snapshot(name: string, namespace: string): Promise<Snapshot | undefined> {
    const known = this.#shelf('Snapshot').get(keyOf({ kind: 'Snapshot', name, namespace }));
    const isManaged = (this.#namespace ?? namespace) === namespace;
    if (known || this.#snapshots.current.has({ namespace }) || !isManaged) return open<'Snapshot'>(known);
    const fetched = await this.get('Snapshot', name, namespace);
    return open<'Snapshot'>(fetched && toEntry('Snapshot', fetched));
  }

  unreadable(kind: KopiurKind): readonly Unreadable[] {
    return this.#once(`unreadable ${kind}`, () => [...this.#shelf(kind).values()].filter(isUnreadable));
  }

  /** `undefined` only if the object is known not to exist. It throws for one that cannot be read. */
  find<Kind extends ListedKind>(kind: Kind, name: string, namespace?: string): ObjectOf<Kind> | undefined {
    return open<Kind>(this.#shelf(kind).get(keyOf({ kind, name, namespace })));
  }

  /** As `find`, for work that must go on whatever happens: one that cannot be read is `undefined` too. */
  readable<Kind extends ListedKind>(kind: Kind, name: string, namespace?: string): ObjectOf<Kind> | undefined {
    const entry = this.#shelf(kind).get(keyOf({ kind, name, namespace }));
    return entry?.problem ? undefined : (entry?.object as ObjectOf<Kind> | undefined);
  }

  repositories(): readonly AnyRepository[] {
    return this.#once('repositories', () => [...this.all('Repository'), ...this.all('ClusterRepository')]);
  }

  /** The repository that `ref` means when an object in `namespace` holds it. */
  repository(ref: RepositoryRef, namespace?: string): AnyRepository | undefined {
    return this.find(ref.kind, ref.name, ref.namespace || namespace);
  }

  /** Every Job that carries the operator's label. */
  jobs(): readonly Job[] {
    return this.#once('jobs', () => [...(this.#jobs?.values() ?? [])]);
  }

  job(name: string, namespace: string): Job | undefined {
    return this.#jobs?.get(keyOf({ kind: 'Job', name, namespace }));
  }

  /** Fetches one object of another kind. */
  get<Kind extends ResourceKind>(
    kind: Kind,
    name: string,
    namespace?: string,
  ): Promise<ObjectOfKind<Kind> | undefined> {
    const address = { kind, name, namespace };
    return this.#once(`get ${describe(address)}`, () => this.#api.get(address) as Promise<ObjectOfKind<Kind>>);
  }

  /** Lists another kind; without a namespace, across all that the install manages. A missing API rejects with 404. */
  list<Kind extends ResourceKind>(kind: Kind, options: ListOptions = {}): Promise<readonly ObjectOfKind<Kind>[]> {
    const scoped = { ...options, namespace: options.namespace ?? this.#namespace };
    return this.#once(
      `list ${kind} ${JSON.stringify(scoped)}`,
      () => listAll(this.#api, kind, scoped) as Promise<ObjectOfKind<Kind>[]>,
    );
  }

  /** A mover's log, or nothing if the pod or its log is gone. */
  async logs(namespace: string, pod: string, tailLines?: number): Promise<string> {
    try {
      return await this.#once(`logs ${namespace}/${pod} ${tailLines}`, () =>
        this.#api.logs(namespace, pod, { container: containers.mover, tailLines }),
      );
    } catch (error) {
      if (hasStatus(error, 400, 404)) return '';
      throw error;
    }
  }

  /** Why admission would refuse this patch, if it would. Nothing is stored. */
  async refusalOf(address: Address, patch: object): Promise<string | undefined> {
    try {
      await this.#api.rehearse(address, patch);
      return undefined;
    } catch (error) {
      if (hasStatus(error, 403, 422)) return error.message;
      throw error;
    }
  }

  /** Takes in the answer to a write. Only Snapshots and Jobs need it, as all else is listed again in each round. */
  absorb(address: Address, object: KubeObject | undefined): void {
    const gone = !object || (object.metadata.deletionTimestamp && !object.metadata.finalizers?.length);
    if (address.kind === 'Job') {
      if (gone) this.#jobs?.delete(keyOf(address));
      else this.#jobs?.set(keyOf(address), object as Job);
    }
    if (address.kind !== 'Snapshot') return;
    if (gone) this.#shelf('Snapshot').delete(keyOf(address));
    else this.#shelf('Snapshot').set(keyOf(address), toEntry('Snapshot', object));
    this.#memo.delete('all Snapshot');
    this.#scopes = undefined;
  }

  #shelf(kind: KopiurKind): Shelf {
    return kind === 'Snapshot' ? this.#snapshots.shelf : (this.#shelves.get(kind) ?? new Map());
  }

  #once<T>(key: string, compute: () => T): T {
    if (!this.#memo.has(key)) this.#memo.set(key, compute());
    return this.#memo.get(key) as T;
  }
}

function scopeKey(scope: Scope): string {
  if (scope === 'everywhere') return '*';
  return scope.policy === undefined ? scope.namespace : `${scope.namespace}/${scope.policy}`;
}

function scopesOf({ object: { metadata } }: Entry): string[] {
  const { namespace = '', labels: own } = metadata;
  const scopes: Scope[] = ['everywhere', { namespace }, { namespace, policy: own?.[labels.config] }];
  return scopes.map(scopeKey);
}
