import type { KopiurKind, RepositoryRef } from '@kopiur/shared/api';
import { parseStored } from '@kopiur/shared/api/parse';
import { groupBy } from '@kopiur/shared/group';
import { labels } from '@kopiur/shared/names';
import { HISTORY_PHASES } from '@kopiur/shared/phase';
import type { KubeObject } from '@kopiur/shared/reader';
import { type ResourceKind, resources } from '@kopiur/shared/resources';
import pMap from 'p-map';
import {
  type Address,
  type Api,
  addressOf,
  describe,
  hasStatus,
  type ListOptions,
  listAll,
  READS_AT_ONCE,
} from '../kube/api.ts';
import { containers } from '../kube/containers.ts';
import type { AnyRepository, Job, KopiurObject, ObjectOf, ObjectOfKind, Snapshot } from '../kube/objects.ts';
import type { Settings } from '../settings.ts';
import { Records, type Scope } from './records.ts';

/** A stored object that does not fit its schema. It is never deleted, and never counted as absent. */
export interface Unreadable {
  object: KubeObject;
  problem: string;
}

type Entry = { object: KopiurObject; problem?: undefined } | Unreadable;
type Shelf = Map<string, Entry>;

const OWNER_KINDS = [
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

/** After the first round, history is read again only on request. */
const UNFINISHED = HISTORY_PHASES.map((phase) => `status.phase!=${phase}`).join(',');

export const MANAGED_BY = { [labels.managedBy]: 'kopiur' };
const MANAGED_SELECTOR = `${labels.managedBy}=kopiur`;

/**
 * The cluster as one round sees it. The Kopiur kinds and our Jobs are read up front; anything else is fetched when
 * a planner asks, once a round. Objects are shared between planners and must not be changed.
 */
export class View {
  readonly #api: Api;
  readonly #settings: Settings;
  readonly #shelves = new Map<KopiurKind, Shelf>();
  #jobs = new Map<string, Job>();
  #memo = new Map<string, unknown>();
  /** Whether this round listed the finished Snapshots and Jobs too, and did not carry them over from an earlier one. */
  #listedAll = false;
  /** By scope. A write makes them anew, and with them every index of them. */
  #scopes: { entries: Map<string, Entry[]>; records: Map<string, Records> } | undefined;

  constructor(api: Api, settings: Settings) {
    this.#api = api;
    this.#settings = settings;
  }

  /** Starts a round. It rejects if any list fails, so nothing is ever planned from half a list. */
  async read(extent: 'everything' | 'unfinished'): Promise<void> {
    this.#memo = new Map();
    this.#scopes = undefined;
    this.#listedAll = extent === 'everything';
    // Snapshots go first. Garbage collection deletes them after their owner, so the owner must not be the older read.
    const snapshots = await this.#listShelf('Snapshot', this.#listedAll ? undefined : UNFINISHED);
    if (!this.#listedAll) {
      for (const [key, entry] of this.#shelf('Snapshot')) {
        if (!snapshots.has(key) && isHistory(entry)) snapshots.set(key, entry);
      }
    }
    this.#shelves.set('Snapshot', snapshots);
    const listOwners = async (kind: KopiurKind): Promise<unknown> =>
      this.#shelves.set(kind, await this.#listShelf(kind));
    await pMap(OWNER_KINDS, listOwners, { concurrency: READS_AT_ONCE });
    const jobs = await this.list('Job', {
      labelSelector: this.#listedAll ? MANAGED_SELECTOR : `${MANAGED_SELECTOR},!${labels.retired}`,
    });
    const retired = this.#listedAll
      ? []
      : [...this.#jobs.values()].filter(({ metadata }) => metadata.labels?.[labels.retired]);
    this.#jobs = new Map([...retired, ...jobs].map((job) => [keyOf(addressOf(job)), job]));
  }

  /** Every readable object of a kind. For Snapshots, ask `live` or `records`. */
  all<Kind extends ListedKind>(kind: Kind): readonly ObjectOf<Kind>[] {
    return this.lastSeen(kind);
  }

  /** For what goes through all kinds alike. The finished Snapshots may be of an earlier round. */
  lastSeen<Kind extends KopiurKind>(kind: Kind): readonly ObjectOf<Kind>[] {
    return this.#once(`all ${kind}`, () => readableIn<Kind>([...this.#shelf(kind).values()]));
  }

  /** The Snapshots that have not finished, which every round lists. */
  live(): readonly Snapshot[] {
    return this.lastSeen('Snapshot').filter((object) => !isHistory({ object }));
  }

  /** The Snapshots of a scope. Everyone who asks for it in one round gets the same object. */
  records<S extends Scope>(scope: S): Records<S> {
    this.#scopes ??= { entries: groupBy(this.#shelf('Snapshot').values(), scopesOf), records: new Map() };
    const { entries, records } = this.#scopes;
    const key = scopeKey(scope);
    if (!records.has(key)) {
      const own = entries.get(key) ?? [];
      const read = {
        all: readableIn<'Snapshot'>(own),
        unreadable: own.filter(isUnreadable),
        isCurrent: this.#listedAll,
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
    if (known || this.#listedAll || !isManaged) return open<'Snapshot'>(known);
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
    return this.#once('jobs', () => [...this.#jobs.values()]);
  }

  job(name: string, namespace: string): Job | undefined {
    return this.#jobs.get(keyOf({ kind: 'Job', name, namespace }));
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
      if (gone) this.#jobs.delete(keyOf(address));
      else this.#jobs.set(keyOf(address), object as Job);
    }
    if (address.kind !== 'Snapshot') return;
    if (gone) this.#shelf('Snapshot').delete(keyOf(address));
    else this.#shelf('Snapshot').set(keyOf(address), toEntry('Snapshot', object));
    this.#memo.delete('all Snapshot');
    this.#scopes = undefined;
  }

  get #namespace(): string | undefined {
    return this.#settings.scope === 'namespaced' ? this.#settings.namespace : undefined;
  }

  #shelf(kind: KopiurKind): Shelf {
    return this.#shelves.get(kind) ?? new Map();
  }

  async #listShelf(kind: KopiurKind, fieldSelector?: string): Promise<Shelf> {
    const shelf: Shelf = new Map();
    if (this.#namespace && !resources[kind].namespaced) return shelf;
    const known = this.#shelf(kind);
    for await (const page of this.#api.pages(kind, { namespace: this.#namespace, fieldSelector })) {
      for (const object of page) {
        const key = keyOf(addressOf(object));
        const earlier = known.get(key);
        // An unchanged object keeps its identity, so whatever is cached on it lasts for the pass.
        const unchanged = earlier && earlier.object.metadata.resourceVersion === object.metadata.resourceVersion;
        shelf.set(key, unchanged ? earlier : toEntry(kind, object));
      }
    }
    return shelf;
  }

  #once<T>(key: string, compute: () => T): T {
    if (!this.#memo.has(key)) this.#memo.set(key, compute());
    return this.#memo.get(key) as T;
  }
}

function toEntry(kind: KopiurKind, object: KubeObject): Entry {
  // Often half of an object's size, and of no use here.
  Object.assign(object.metadata, { managedFields: undefined });
  const parsed = parseStored(kind, object);
  // The API server has given it a UID and a namespace.
  return 'problem' in parsed ? { object, problem: parsed.problem } : (parsed as Entry);
}

function isUnreadable(entry: Entry): entry is Unreadable {
  return entry.problem !== undefined;
}

/** A shelf holds only what parsed as its kind, hence the casts here and in `open`. */
function readableIn<Kind extends KopiurKind>(entries: readonly Entry[]): ObjectOf<Kind>[] {
  return entries.filter((entry) => !isUnreadable(entry)).map(({ object }) => object as ObjectOf<Kind>);
}

function open<Kind extends KopiurKind>(entry: Entry | undefined): ObjectOf<Kind> | undefined {
  if (entry?.problem) throw new Error(`${describe(addressOf(entry.object))} cannot be read: ${entry.problem}`);
  return entry?.object as ObjectOf<Kind> | undefined;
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

function isHistory({ object: { status } }: Entry): boolean {
  return (
    typeof status === 'object' && status !== null && 'phase' in status && HISTORY_PHASES.includes(String(status.phase))
  );
}

function keyOf({ kind, name, namespace }: Address): string {
  return resources[kind].namespaced ? `${namespace}/${name}` : name;
}
