// A world with the Restore `back`, and the parts of Kubernetes' volume binding that a populator relies on.
import { GROUP } from '@kopiur/shared/resources';
import { IDENTITY } from '../../../testing/history.ts';
import { object, policy, readyRepository, repositorySecret } from '../../../testing/objects.ts';
import { World } from '../../../testing/world.ts';
import { planRestores } from '../plan.ts';
import { planResolveJobs } from '../resolver.ts';

export const fromPolicy = { fromPolicy: { name: 'app' } };
export const unavailable = {
  ok: false,
  failure: { kopiaErrorClass: 'RepositoryUnavailable', message: 'no such host', retryRecommended: true },
};

export function stored(id, rest = {}) {
  const time = '2026-03-01T00:00:00.5Z';
  return {
    id,
    identity: IDENTITY,
    startTime: time,
    endTime: time,
    sizeBytes: 9,
    files: 2,
    filesFailed: 0,
    pinned: false,
    ...rest,
  };
}

export function populatedClaim(name = 'data', spec = {}, rest = {}) {
  const dataSourceRef = { apiGroup: GROUP, kind: 'Restore', name: 'back' };
  return object(
    'PersistentVolumeClaim',
    name,
    { accessModes: ['ReadWriteOnce'], dataSourceRef, dataSource: dataSourceRef, ...spec },
    rest,
  );
}

export class RestoreWorld extends World {
  static async start(spec, objects = [], settings = {}) {
    const world = new RestoreWorld([planRestores, planResolveJobs], settings);
    const target = { pvc: { name: 'data', capacity: '1Gi' } };
    world.add(
      readyRepository(),
      repositorySecret(),
      policy(),
      object('Restore', 'back', { source: fromPolicy, target, ...spec }),
      ...objects,
    );
    await world.pass();
    return world;
  }

  get status() {
    return this.get('Restore', 'back').status;
  }

  /** The phase and the reason of `Ready`. */
  get state() {
    return `${this.status.phase}/${this.has('Ready').split('/')[1]}`;
  }

  said(type = 'Ready') {
    return this.status.conditions.find((each) => each.type === type).message;
  }

  has(type) {
    return this.condition('Restore', 'back', type);
  }

  async after(seconds) {
    this.advance(seconds);
    await this.pass();
  }

  /** The Jobs of an operation that have not ended. */
  open(op) {
    return this.all('Job').filter(
      ({ metadata, status }) => !status?.conditions && this.order(metadata.name, metadata.namespace).op === op,
    );
  }

  /** Ends the resolve Job: every question gets this snapshot, or none. A prime that is to be filled gets its volume. */
  async answer(snapshot, { pass = true, provision = true, passedOver, ...listing } = {}) {
    const { name, namespace } = this.open('resolve')[0].metadata;
    const answers = this.order(name, namespace).questions.map(({ key }) => ({
      key,
      outcome: snapshot ? 'found' : 'none',
      snapshot,
      passedOver,
    }));
    await this.finishJob(name, { ok: true, answers, ...listing }, { namespace });
    if (!pass) return;
    await this.pass();
    const isPrime = ({ metadata }) => metadata.name.startsWith('prime-');
    if (!snapshot || !provision || !this.all('PersistentVolumeClaim').some(isPrime)) return;
    this.bindVolumes();
    await this.pass();
  }

  async endRestores(
    result = { ok: true, snapshot: stored('any'), filesRestored: 2, bytesRestored: 9, warnings: [] },
    { pass = true } = {},
  ) {
    for (const { metadata } of this.open('restore')) await this.finishJob(metadata.name, result);
    if (pass) await this.pass();
  }

  /** Provisions each unbound prime, and binds each claim that a volume points at. */
  bindVolumes() {
    for (const claim of this.all('PersistentVolumeClaim').filter(({ spec }) => !spec.volumeName)) {
      const { name, namespace, uid } = claim.metadata;
      const provision = () =>
        this.add(
          object('PersistentVolume', `pv-${uid}`, {
            persistentVolumeReclaimPolicy: 'Delete',
            claimRef: { name, namespace, uid },
          }),
        );
      const volume = claim.spec.dataSourceRef
        ? this.all('PersistentVolume').find(({ spec }) => spec.claimRef?.uid === uid)
        : provision();
      if (volume) this.api.edit(claim, { spec: { volumeName: volume.metadata.name }, status: { phase: 'Bound' } });
    }
  }

  /** Takes a populator from its question to a bound claim. */
  async populate(snapshot) {
    await this.answer(snapshot);
    this.bindVolumes();
    await this.endRestores();
    this.bindVolumes();
    await this.pass();
  }
}
