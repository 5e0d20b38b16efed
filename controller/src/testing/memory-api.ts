// Objects in memory behind the Api interface, for unit tests and the simulation. It keeps the API server's rules
// that planners rely on: preconditions, generations, the status subresource and finalizers.
import { resources } from '@kopiur/shared/resources';
import { ApiError, addressOf, describe } from '../kube/api.ts';
import { timestamp } from '../pass/round.ts';

const isRecord = (value) => typeof value === 'object' && value !== null && !Array.isArray(value);
/** Each stored object as JSON, which halves the cost of the copy that every read makes. */
const texts = new WeakMap();
const copy = (stored) => stored && JSON.parse(texts.get(stored));

function applyMergePatch(target, patch) {
  if (!isRecord(patch)) return patch;
  const result = isRecord(target) ? { ...target } : {};
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) delete result[key];
    else if (value !== undefined) result[key] = applyMergePatch(result[key], value);
  }
  return result;
}

function selects(selector, read) {
  return (selector ?? '')
    .split(',')
    .filter(Boolean)
    .every((term) => {
      if (term.startsWith('!')) return read(term.slice(1)) === undefined;
      const [, key, operator, value] = /^([^!=]+)(!?=)?(.*)$/.exec(term);
      if (!operator) return read(key) !== undefined;
      return (read(key) === value) === (operator === '=');
    });
}

export class MemoryApi {
  /** Each request, as `verb Kind/namespace/name`. */
  requests = [];
  /** Pod logs, by `namespace/name`. */
  podLogs = new Map();
  /** Called with each request before it is served. It may throw. */
  intercept = (_verb, _address) => {};
  #objects = new Map();
  #version = 0;
  /** Each write to a Snapshot since `#remembersFrom`. */
  #changes = [];
  #remembersFrom = 0;
  #now;
  #uidPrefix;

  /** Clusters with different numbers share no UID. */
  constructor(now, cluster = 0) {
    this.#now = now;
    this.#uidPrefix = `${String(cluster).padStart(8, '0')}-0000-0000-0000-`;
  }

  /** A backup of etcd. The function that it returns restores it, and new resourceVersions go on rising. */
  save() {
    const saved = new Map(this.#objects);
    return () => {
      this.#objects = new Map(saved);
      this.forgetChanges();
    };
  }

  /** Stores an object as it is, status included, filling in what the API server would. */
  put(object) {
    const { kind } = object;
    const old = this.#objects.get(keyOf(addressOf(object)));
    this.#version += 1;
    const specChanged = old && JSON.stringify(old.spec) !== JSON.stringify(object.spec);
    const metadata = {
      uid: old?.metadata.uid ?? this.#uidPrefix + String(this.#version).padStart(12, '0'),
      creationTimestamp: old?.metadata.creationTimestamp ?? timestamp(this.#now()),
      ...object.metadata,
      generation: (old?.metadata.generation ?? object.metadata.generation ?? 1) + (specChanged ? 1 : 0),
      resourceVersion: String(this.#version),
    };
    const text = JSON.stringify({ apiVersion: resources[kind].apiVersion, ...object, metadata });
    const stored = JSON.parse(text);
    texts.set(stored, text);
    const { name, namespace, resourceVersion, deletionTimestamp, finalizers } = metadata;
    const isGone = Boolean(deletionTimestamp) && !finalizers?.length;
    if (isGone) this.#objects.delete(keyOf(addressOf(stored)));
    else this.#objects.set(keyOf(addressOf(stored)), stored);
    if (kind === 'Snapshot') this.#changes.push({ name, namespace, resourceVersion, isGone });
    return copy(stored);
  }

  read(kind, name, namespace) {
    return copy(this.#objects.get(keyOf({ kind, name, namespace })));
  }

  /** The stored objects themselves, which are replaced on a write and must not be changed. */
  readAll(kind) {
    return [...this.#objects.values()].filter((object) => kind === undefined || object.kind === kind);
  }

  /** A merge patch by a user or another controller. */
  edit(object, patch) {
    return this.put(applyMergePatch(this.#require(addressOf(object)), patch));
  }

  /** A deletion by a user or the garbage collector. */
  remove(object) {
    const stored = this.#require(addressOf(object));
    const left = this.edit(stored, {
      metadata: { deletionTimestamp: stored.metadata.deletionTimestamp ?? timestamp(this.#now()) },
    });
    return left.metadata.finalizers?.length ? left : undefined;
  }

  async get(address) {
    this.#request('get', address);
    return this.read(address.kind, address.name, address.namespace);
  }

  async *pages(kind, { namespace, labelSelector, fieldSelector } = {}) {
    this.#request('list', { kind, name: fieldSelector && kind === 'Snapshot' ? 'unfinished' : '', namespace });
    yield [...this.#objects.values()]
      .filter(
        (object) =>
          object.kind === kind &&
          (!namespace || !resources[kind].namespaced || object.metadata.namespace === namespace) &&
          selects(labelSelector, (key) => object.metadata.labels?.[key]) &&
          selects(fieldSelector, (path) => path.split('.').reduce((value, key) => value?.[key], object)),
      )
      .map(copy);
  }

  async latestVersion(kind, namespace) {
    this.#request('list', { kind, name: 'version', namespace });
    return String(this.#version);
  }

  async changesSince(kind, version, namespace) {
    this.#request('list', { kind, name: 'changes', namespace });
    if (Number(version) < this.#remembersFrom) throw new ApiError(410, `too old resource version: ${version}`);
    const first = this.#changes.findLastIndex(({ resourceVersion }) => Number(resourceVersion) <= Number(version)) + 1;
    return this.#changes.slice(first).filter((change) => !namespace || change.namespace === namespace);
  }

  /** As an API server that has restarted. */
  forgetChanges() {
    this.#version += 1;
    this.#remembersFrom = this.#version;
    this.#changes = [];
  }

  async create(object) {
    const address = addressOf(object);
    this.#request('create', address);
    if (this.#objects.has(keyOf(address)))
      throw new ApiError(409, `${describe(address)} already exists`, 'AlreadyExists');
    return this.put({ ...object, status: undefined });
  }

  async patch(address, patch, subresource) {
    this.#request(subresource ?? 'patch', address);
    const stored = this.#require(address, patch.metadata);
    return this.edit(stored, subresource === 'status' ? { status: patch.status } : { ...patch, status: undefined });
  }

  /** No admission runs here, but a test can refuse it in `intercept`. */
  async rehearse(address) {
    this.#request('rehearse', address);
  }

  async delete(address, preconditions, deletionGracePeriodSeconds) {
    this.#request('delete', address);
    const stored = this.#require(address, preconditions);
    if (deletionGracePeriodSeconds !== undefined) this.edit(stored, { metadata: { deletionGracePeriodSeconds } });
    return this.remove(stored);
  }

  async logs(namespace, name, { container } = {}) {
    this.#request('logs', { kind: 'Pod', namespace, name });
    if (!container && this.read('Pod', name, namespace)?.spec?.containers?.length > 1)
      throw new ApiError(400, `a container name must be specified for pod ${name}`);
    return this.podLogs.get(`${namespace}/${name}`) ?? '';
  }

  #request(verb, address) {
    this.intercept(verb, address);
    this.requests.push(`${verb} ${describe(address)}`);
  }

  #require(address, preconditions = {}) {
    const stored = this.#objects.get(keyOf(address));
    if (!stored) throw new ApiError(404, `${describe(address)} not found`, 'NotFound');
    if (['uid', 'resourceVersion'].some((key) => preconditions[key] && preconditions[key] !== stored.metadata[key])) {
      throw new ApiError(409, `${describe(address)} has been modified`, 'Conflict');
    }
    return stored;
  }
}

function keyOf(address) {
  return describe(resources[address.kind].namespaced ? address : { ...address, namespace: undefined });
}
