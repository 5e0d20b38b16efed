// What users asked for and what was seen to happen. With the storage and the volumes, it is all that the checks go by.

/** Backups, named by a Snapshot object at a time when its own backup may not have been made yet. */
class Marks {
  #keys = new Set();

  add({ metadata, status }) {
    this.#keys.add(metadata.uid);
    if (status?.snapshot) this.#keys.add(status.timing.startTime);
  }

  has({ snapshotUid, startTime }) {
    return (snapshotUid !== undefined && this.#keys.has(snapshotUid)) || this.#keys.has(startTime);
  }

  delete({ snapshotUid, startTime }) {
    for (const key of [snapshotUid, startTime]) this.#keys.delete(key);
  }

  keepOnly(backups) {
    const keys = backups.filter((backup) => this.has(backup)).flatMap((each) => [each.snapshotUid, each.startTime]);
    this.#keys = new Set(keys);
  }

  clear() {
    this.#keys.clear();
  }
}

export class Ledger {
  /** How many backups of each history its retention keeps at the least. */
  keepLatest = Number.POSITIVE_INFINITY;
  deleted = new Marks();
  /** Deleted in a wave that nobody has confirmed yet. */
  unconfirmed = new Marks();
  /** Pinned, or given a `deletionPolicy` that keeps data. */
  protected = new Marks();
  /** Buckets that take their deletions from another, and buckets of copies with a retention of their own. */
  followers = new Set();
  copies = new Set();
  /** By bucket, the backups that the operator has rightly erased there. */
  erased = new Map();
  /** Backups that a person erased with plain kopia. */
  erasedByHand = new Set();
  /** What each restore was asked for, by the UID of the Restore or of the claim to populate. */
  wishes = new Map();
  hooks = [];
  /** What the receiver of notices has taken. */
  notices = [];
  /** The changes of the world so far. */
  changes = [];

  erasedFrom({ name }) {
    if (!this.erased.has(name)) this.erased.set(name, new Set());
    return this.erased.get(name);
  }
}
