// A model of buckets that hold kopia repositories. As in kopia, a write adds a blob and so does an erasure, which is
// what lets a bucket be mirrored, or be put back to an earlier state.
import { formatIdentity } from '@kopiur/shared/identity';

/** A volume's content is one word, or undefined if it is empty. */
export const sizeOf = (content) => (content === undefined ? { files: 0, size: 0 } : { files: 1000, size: 9e9 });

class Bucket {
  uniqueId;
  /** Each is `{ id, written }` with a manifest, or `{ id, erased }` with a manifest's id. */
  blobs = [];
  policies = {};
  maintenanceOwner = '';
  /** The contents whose packs are gone. kopia's index still lists them, so it does not upload them again. */
  lostContents = [];
  /** For good, unlike an outage. */
  destroyed = false;
  #storage;
  #listed;

  constructor(name, storage) {
    this.name = name;
    this.#storage = storage;
  }

  /** In the order in which they were really made. */
  get manifests() {
    if (this.#listed?.blobs !== this.blobs) {
      const erased = new Set(this.blobs.map((blob) => blob.erased));
      const manifests = this.blobs.flatMap(({ written }) => (written && !erased.has(written.id) ? written : []));
      this.#listed = { blobs: this.blobs, manifests: manifests.sort((a, b) => a.backup.number - b.backup.number) };
    }
    return this.#listed.manifests;
  }

  get contents() {
    return this.manifests.map(({ backup }) => backup.content);
  }

  /** The backups of one `user@host:path`, the oldest first. */
  history(source) {
    return this.manifests.map(({ backup }) => backup).filter((backup) => backup.source === source);
  }

  create() {
    this.uniqueId ??= this.#storage.nextId().repeat(2);
  }

  /**
   * Stores a new backup. `backup` is the truth about it, which every copy shares and no kopia command shows: its
   * `number` is its real place in time, whatever `time` the clock said.
   */
  add(identity, time, content, { tags = {}, pins = [], description = '', cluster } = {}) {
    this.create();
    const { backups } = this.#storage;
    const [number, source] = [backups.length + 1, formatIdentity(identity)];
    const startTime = new Date(time).toISOString().replace('Z', `${String(number).padStart(6, '0')}Z`);
    const follows = this.history(source).at(-1);
    const backup = { number, identity, source, startTime, content, follows, cluster, madeAt: cluster?.now };
    backups.push(Object.assign(backup, { snapshotUid: tags['tag:kopiur-uid'] }));
    return this.write({ backup, tags, pins, description });
  }

  write(manifest) {
    const written = { ...manifest, id: this.#storage.nextId() };
    this.blobs = [...this.blobs, { id: written.id, written }];
    return written;
  }

  erase({ id }) {
    this.blobs = [...this.blobs, { id: this.#storage.nextId(), erased: id }];
  }

  /** kopia writes the manifest anew, under another id. */
  setPins(manifest, pins) {
    this.erase(manifest);
    return this.write({ ...manifest, pins });
  }
}

export class Storage {
  /** True, or the words of a proxy that answers in its place. */
  down = false;
  /** Every backup that was ever made. */
  backups = [];
  buckets = new Map();
  #ids = 0;

  bucket(name) {
    if (!this.buckets.has(name)) this.buckets.set(name, new Bucket(name, this));
    return this.buckets.get(name);
  }

  /** Like kopia's, these say nothing about the order in which they were given out. */
  nextId() {
    this.#ids += 1;
    return (Math.imul(this.#ids, 0x9e3779b1) >>> 0).toString(16).padStart(8, '0').repeat(4);
  }
}
