// A model of one kopia repository, and of what each mover order does to it.
import { formatIdentity } from '@kopiur/shared/identity';
import { CONNECT_STEP } from '@kopiur/shared/mover/failure';

const sameSource = (manifest, wanted) =>
  Object.entries(wanted).every(([part, value]) => value === undefined || manifest.identity[part] === value);
const fail = (kopiaErrorClass, op) => ({
  ok: false,
  failure: { kopiaErrorClass, op, message: kopiaErrorClass, retryRecommended: true },
});
const described = ({ content: _, owner: __, ...stored }) => stored;

export class Storage {
  uniqueId;
  down = false;
  manifests = [];
  /** Each erased manifest, with the manifests that were left at that moment. */
  erased = [];
  #ids = 0;
  #letter;

  /** `letter` sets its ids apart from those of another repository. */
  constructor(letter) {
    this.#letter = letter;
  }

  add(identity, time, content, rest = {}) {
    this.uniqueId ??= this.#letter.repeat(64);
    const at = new Date(time).toISOString();
    const manifest = {
      id: this.#nextId(),
      identity,
      startTime: at,
      endTime: at,
      sizeBytes: 1,
      files: 1,
      filesFailed: 0,
      pinned: false,
      content,
      ...rest,
    };
    this.manifests.push(manifest);
    return manifest;
  }

  newestFirst(identity) {
    return this.manifests
      .filter((manifest) => sameSource(manifest, identity))
      .sort((a, b) => b.endTime.localeCompare(a.endTime));
  }

  /** `pod` gives the time, the owner of the Job, the mounted volume, and a replication's source. */
  run(order, pod) {
    if (this.down || pod.source?.down) return fail('RepositoryUnavailable', CONNECT_STEP);
    if (order.op === 'bootstrap' && order.create && !order.repository.uniqueId && !this.uniqueId) {
      this.uniqueId = this.#letter.repeat(64);
      return { ok: true, ...this.bootstrap({ scan: {} }), created: true };
    }
    if (!this.uniqueId) return fail('RepositoryNotInitialized', CONNECT_STEP);
    return { ok: true, ...this[order.op](order, pod) };
  }

  bootstrap({ scan }) {
    const all = this.newestFirst({});
    const catalog = scan && {
      coverage: 'Complete',
      snapshots: all.filter(({ id }) => !scan.skipIds?.includes(id)).map(described),
      ids: all.map(({ id }) => id),
      snapshotCount: all.length,
      totalSizeBytes: all.length,
      hostnames: [...new Set(all.map(({ identity }) => identity.hostname))].map((hostname) => ({
        hostname,
        count: all.length,
      })),
    };
    return { uniqueId: this.uniqueId, created: false, parameters: {}, catalog, warnings: [] };
  }

  backup({ snapshotUid, identity, recorded, pin }, { now, volume, owner }) {
    const earlier = this.manifests.find((manifest) => manifest.snapshotUid === snapshotUid);
    return {
      snapshot: described(
        earlier ?? this.add(identity, now, volume.content, { snapshotUid, recorded, owner, pinned: pin ?? false }),
      ),
    };
  }

  resolve({ questions }) {
    const answers = questions.map(({ key, identity, offset = 0 }) => {
      const found = this.newestFirst(identity)[offset];
      return found ? { key, outcome: 'found', snapshot: described(found) } : { key, outcome: 'none' };
    });
    return { answers };
  }

  restore({ snapshot }, { volume }) {
    const found = this.#locate(snapshot);
    if (!found) return fail('NotFound');
    volume.content = found.content;
    return { snapshot: described(found), filesRestored: 1, bytesRestored: 1, warnings: [] };
  }

  pin({ snapshot, pin }) {
    const found = this.#locate(snapshot);
    if (!found) return fail('NotFound');
    if (found.pinned !== pin) Object.assign(found, { pinned: pin, id: this.#nextId() });
    return { snapshot: described(found) };
  }

  delete({ members, keep = [] }) {
    const erase = (member) => {
      const found = this.#locate(member);
      if (!found || keep.includes(found.id)) return found ? 'kept' : 'absent';
      this.manifests = this.manifests.filter((manifest) => manifest !== found);
      this.erased.push({ manifest: found, by: member.key, left: this.newestFirst(found.identity) });
      return 'deleted';
    };
    return { members: members.map((member) => ({ key: member.key, outcome: erase(member) })) };
  }

  maintain() {
    return { reclaimedBytes: 0 };
  }

  verify({ username, hostname, sources }) {
    const verified = sources.flatMap(({ path }) => {
      const [newest] = this.newestFirst({ username, hostname, sourcePath: path });
      return newest ? { path, id: newest.id, files: 1, bytes: 1 } : [];
    });
    return verified.length > 0 ? { verified } : fail('NotFound');
  }

  sync() {
    return { blobs: 1, bytes: 1 };
  }

  migrate({ options }, { source }) {
    const copyOf = (original) => this.manifests.find(({ startTime }) => startTime === original.startTime);
    const selected = source.newestFirst({}).slice(0, options.retention?.keepLatest);
    const missing = selected.filter((original) => !copyOf(original));
    for (const { identity, startTime, content } of missing) this.add(identity, startTime, content);
    const atSource = new Set(source.manifests.map(copyOf));
    return {
      identitiesSelected: Math.min(1, selected.length),
      snapshotsCopied: missing.length,
      alreadyPresent: selected.length - missing.length,
      incompleteSkipped: 0,
      failed: 0,
      copies: selected.map((original) => ({ sourceId: original.id, snapshot: described(copyOf(original)) })),
      notAtSource: this.manifests.filter((copy) => !atSource.has(copy)).map(({ id }) => id),
    };
  }

  #locate({ id, identity, startTime }) {
    const own = this.manifests.filter((manifest) => formatIdentity(manifest.identity) === formatIdentity(identity));
    return own.find((manifest) => manifest.id === id) ?? own.find((manifest) => manifest.startTime === startTime);
  }

  #nextId() {
    this.#ids += 1;
    return `${this.#letter}${this.#ids.toString(16).padStart(3, '0')}`.repeat(8);
  }
}
