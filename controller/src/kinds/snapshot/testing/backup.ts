// A world with one policy and its Snapshot `first`, and the results that its movers can give.

import { planHookJobs } from '../../../flows/hooks/sweep.ts';
import { planClaimRelease } from '../../../jobs/run/release-claims.ts';
import { boundClaim, object, policy, readyRepository, repositorySecret } from '../../../testing/objects.ts';
import { World } from '../../../testing/world.ts';
import { planAbandonedClaims } from '../../../volumes/abandoned.ts';
import { planSnapshots } from '../planner.ts';

export const IDENTITY = { username: 'app', hostname: 'shop', sourcePath: '/pvc/data' };

export function snapshot(name = 'first', spec = {}, rest = {}) {
  return object('Snapshot', name, { policyRef: { name: 'app' }, ...spec }, rest);
}

export class BackupWorld extends World {
  constructor(policySpec = {}, snapshotSpec = {}, settings = {}) {
    super([planSnapshots, planHookJobs, planClaimRelease, planAbandonedClaims], settings);
    const claim = boundClaim('data', { storageClassName: 'fast' });
    this.add(readyRepository(), repositorySecret(), policy(policySpec), claim, snapshot('first', snapshotSpec));
  }

  status(name = 'first') {
    return this.get('Snapshot', name).status;
  }

  /** The phase and the reason of `Ready`. */
  state(name = 'first') {
    return `${this.status(name).phase}/${this.condition('Snapshot', name)?.split('/')[1]}`;
  }

  message(type = 'Ready', name = 'first') {
    return this.status(name).conditions.find((condition) => condition.type === type).message;
  }

  has(type, name = 'first') {
    return this.condition('Snapshot', name, type);
  }

  names(kind) {
    return this.all(kind).map(({ metadata }) => metadata.name);
  }

  /** Ends the backup Job and runs a pass. */
  async finish(result = created(), name = 'first') {
    await this.finishJob(name, result);
    await this.pass();
  }

  async after(seconds, options = {}) {
    this.advance(seconds);
    await this.pass(options);
  }
}

export function created(stored = {}) {
  const times = { startTime: '2026-03-02T10:00:01.123456789Z', endTime: '2026-03-02T10:00:04.2Z' };
  const counts = { sizeBytes: 4096, files: 7, filesFailed: 0 };
  return { ok: true, snapshot: { id: 'k1', identity: IDENTITY, ...times, ...counts, pinned: false, ...stored } };
}

export function failure(kopiaErrorClass = 'PermissionDenied', rest = {}) {
  return { ok: false, failure: { kopiaErrorClass, message: 'it broke', retryRecommended: false, ...rest } };
}
