// A repository and a policy with all of their planners, whose Jobs a test ends by hand.
import { annotations, labels } from '@kopiur/shared/names';
import { planDeleteBatches } from '../flows/erase/batches.ts';
import { planPolicies } from '../kinds/policy/plan.ts';
import { planRepositories } from '../kinds/repository/plan.ts';
import { planSnapshots } from '../kinds/snapshot/planner.ts';
import { answerOnce, connected, connects, listing, stored } from './discovery.ts';
import { backup } from './history.ts';
import { boundClaim, object, policy, readyRepository, repositorySecret } from './objects.ts';
import { World } from './world.ts';

export const quiet = { maintenance: { enabled: false }, health: { probe: { enabled: false } } };

/** The Snapshot `day<number>` of a backup that `stored(number)` describes. */
export function recordOf(number, { spec, metadata, status, ...rest } = {}) {
  const { id, identity, startTime, endTime, orderTime, sizeBytes, files, writer, pins } = stored(number, rest);
  return backup(`day${number}`, endTime, {
    spec,
    metadata,
    status: {
      snapshot: { kopiaSnapshotID: id, identity, writer, pins },
      timing: { startTime, endTime, orderTime },
      stats: { sizeBytes, filesNew: files },
      ...status,
    },
  });
}

export class BackupsWorld extends World {
  constructor(spec, ...objects) {
    super([planRepositories, planPolicies, planSnapshots, planDeleteBatches]);
    this.add(readyRepository(quiet), repositorySecret(), boundClaim(), policy(spec), ...objects);
  }

  get installation() {
    return this.get('Lease', 'kopiur-controller', 'kopiur-system').metadata.uid;
  }

  askForScan() {
    const token = String(this.api.requests.length);
    this.edit('Repository', 'main', { metadata: { annotations: { [annotations.catalogScanRequestedAt]: token } } });
  }

  /** Answers every connect that is or becomes due with this listing. */
  async list(snapshots, rest = {}) {
    await this.pass();
    while (connects(this).length > 0) {
      this.advance(1);
      await answerOnce(this, connected({ catalog: listing(snapshots, rest) }));
    }
  }

  open(op) {
    return this.all('Job').filter(({ metadata, status }) => metadata.labels[labels.op] === op && !status?.conditions);
  }

  /** The order of the delete Job that is open once deletions have gathered. */
  async deleteOrder() {
    await this.pass();
    this.advance(11);
    await this.pass();
    const [job] = this.open('snapshot-delete-batch');
    return job && this.order(job.metadata.name);
  }

  /** The numbers of the backups that it is to erase. */
  async doomed() {
    return ((await this.deleteOrder())?.members ?? []).map(({ id }) => Number.parseInt(id.slice(0, 16), 16)).sort();
  }

  async endDeletion(outcome = { outcome: 'deleted' }) {
    const [{ metadata }] = this.open('snapshot-delete-batch');
    const members = this.order(metadata.name).members.map(({ key }) => ({ key, ...outcome }));
    await this.finishJob(metadata.name, { ok: true, members });
    await this.pass();
  }

  /** Runs a backup now, which finds `earlier` in the repository. Returns what it stored. */
  async backUp(number, earlier, rest = {}) {
    this.add(object('Snapshot', `run${number}`, { policyRef: { name: 'app' } }));
    await this.pass();
    const time = new Date(this.now).toISOString();
    const snapshot = stored(number, { startTime: time, endTime: time, writer: this.installation, ...rest });
    const rival = earlier.slice(0, 3).find(({ writer }) => writer && writer !== this.installation);
    const before = { count: earlier.length, newestId: earlier[0]?.id, rivalId: rival?.id };
    await this.finishJob(`run${number}`, { ok: true, snapshot, before });
    await this.pass();
    return snapshot;
  }

  holds() {
    return (this.get('SnapshotPolicy', 'app').status.holds ?? []).map(({ reason, count }) => `${reason} ${count}`);
  }

  message(type) {
    return this.get('SnapshotPolicy', 'app').status.conditions.find((each) => each.type === type)?.message;
  }
}
