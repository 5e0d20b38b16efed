import { labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { ready, stalled, waiting } from '../../pass/conditions.ts';
import { forEach, once } from '../../pass/planner.ts';
import { isOutcome } from '../../pass/steps.ts';
import {
  boundClaim,
  object,
  readyClusterRepository,
  readyRepository,
  repositorySecret,
  secret,
} from '../../testing/objects.ts';
import { World } from '../../testing/world.ts';
import { clear } from '../gate/clear.ts';
import { planProjectedSecrets } from '../gate/projection.ts';
import { couldOpen } from '../gate/tenancy.ts';
import { claimMount } from '../pod/build.ts';
import { follow, ownJob, retireJob } from './follow.ts';
import { launch } from './launch.ts';
import { planClaimRelease } from './release-claims.ts';

/** The smallest planner that runs a Job: the Snapshot `run` lists the world's one repository. */
async function runOnce(draft) {
  const { round, object: owner } = draft;
  if (draft.condition('Ready')?.reason.startsWith('Ended')) return;
  const run = await follow(draft, { ...ownJob(draft, 'resolve', { name: 'run' }), ifLost: 'trust' });
  if (run.stage === 'ended') {
    const cause = ['Reported', 'MoverJobFailed'].includes(run.cause) ? 'Badly' : run.cause;
    draft.conclude(
      run.failure ? stalled(`Ended${cause}`, run.failure.message) : ready(run.result ? 'Ended' : 'EndedUnseen', ''),
    );
    return retireJob(draft, run.job);
  }
  if (run.stage !== 'absent') return draft.conclude(waiting(run.stage, ''));
  const [repository] = round.view.repositories();
  const projection = { enabled: Boolean(owner.metadata.labels?.project), suffix: '' };
  const clearance = await clear(draft, { where: 'own', repository, projection });
  if (isOutcome(clearance)) return draft.conclude(clearance);
  await launch(draft, 'run', {
    clearance,
    order: { op: 'resolve', repository: clearance.first.connection, questions: [] },
    mounts: [claimMount('data', '/data', true)],
    failurePolicy: { activeDeadlineSeconds: 1000 },
  });
}

async function start(objects, { project, feature = true } = {}) {
  const world = new World([forEach('Snapshot', runOnce), planProjectedSecrets, planClaimRelease], {
    features: { credentialProjection: feature },
  });
  world.add(object('Snapshot', 'run', {}, { metadata: { labels: project ? { project: 'yes' } : {} } }), ...objects);
  await world.pass();
  const readiness = () => world.get('Snapshot', 'run').status.conditions.find(({ type }) => type === 'Ready');
  return { world, readiness, pod: () => world.get('Job', 'run').spec.template.spec };
}

const plain = () => [readyRepository(), repositorySecret()];
const listed = { ok: true, answers: [] };

describe('a mover pod', () => {
  it('has no token and no secret value, and honours a custom password key', async () => {
    const repository = readyRepository({
      encryption: { passwordSecretRef: { name: 'pw', key: 'phrase' } },
      backend: { s3: { bucket: 'b', auth: { secretRef: { name: 'keys' } } } },
    });
    const { world, pod } = await start([repository, repositorySecret(), secret('pw', { phrase: 'open sesame' })]);
    expect(pod().automountServiceAccountToken).toBe(false);
    expect(pod().containers[0].env).toContainEqual({
      name: 'KOPIUR_REPO_KOPIA_PASSWORD',
      valueFrom: { secretKeyRef: { name: 'pw', key: 'phrase' } },
    });
    expect(JSON.stringify(world.get('Job', 'run'))).not.toMatch(/sesame|b3Blb/);
  });

  it("gets the CA bundle, the throttle and moverDefaults, and the operator's labels win", async () => {
    const backend = { s3: { bucket: 'b', tls: { caBundleRef: { configMapName: 'ca' } } } };
    const moverDefaults = {
      throttle: { readOpsPerSecond: 5 },
      nodeSelector: { disk: 'ssd' },
      podLabels: { team: 'a', 'app.kubernetes.io/managed-by': 'me' },
    };
    const ca = object('ConfigMap', 'ca', undefined, { data: { 'ca.crt': '-----BEGIN CERTIFICATE-----' } });
    const { world, pod } = await start([
      readyRepository({ backend, moverDefaults, mode: 'ReadOnly' }),
      repositorySecret(),
      ca,
    ]);
    expect(world.order('run').repository).toMatchObject({
      caBundle: '-----BEGIN CERTIFICATE-----',
      throttle: { readOpsPerSecond: 5 },
      readOnly: true,
      uniqueId: 'f'.repeat(64),
    });
    expect(pod().nodeSelector).toEqual({ disk: 'ssd' });
    expect(world.get('Job', 'run').spec.template.metadata.labels).toEqual({
      team: 'a',
      'app.kubernetes.io/managed-by': 'kopiur',
    });
  });

  it("gets a proxy from the repository's Secret, and its limit on making no progress", async () => {
    const keys = repositorySecret();
    keys.data.HTTPS_PROXY = btoa('http://proxy:3128');
    const { world, pod } = await start([readyRepository({ moverDefaults: { noProgressSeconds: 900 } }), keys]);
    expect(pod().containers[0].env.filter(({ name }) => /proxy/i.test(name))).toEqual([
      {
        name: 'KOPIUR_REPO_HTTPS_PROXY',
        valueFrom: { secretKeyRef: { name: 'keys', key: 'HTTPS_PROXY', optional: true } },
      },
    ]);
    expect(world.order('run').repository.noProgressSeconds).toBe(900);
  });

  it('leaves out resources.claims, for which the API server would refuse the Job', async () => {
    const moverDefaults = { resources: { claims: [{ name: 'gpu' }] } };
    const { pod } = await start([readyRepository({ moverDefaults }), repositorySecret()]);
    expect(pod().containers[0].resources.claims).toBeUndefined();
  });

  it('mounts a source read-only at its volume too, so that fsGroup changes nothing there', async () => {
    const { pod } = await start(plain());
    expect(pod().volumes.at(-1).persistentVolumeClaim).toEqual({ claimName: 'data', readOnly: true });
  });

  it('runs as the account of its workload identity', async () => {
    const backend = {
      azure: { container: 'c', storageAccount: 'a', auth: { workloadIdentity: { serviceAccountName: 'cloud' } } },
    };
    const { world, pod } = await start([
      readyRepository({ backend }),
      repositorySecret(),
      object('ServiceAccount', 'cloud'),
    ]);
    expect(pod().serviceAccountName).toBe('cloud');
    expect(world.get('Job', 'run').spec.template.metadata.labels['azure.workload.identity/use']).toBe('true');
  });

  it.each([
    ['MissingCredentialsSecret', 'Secret keys does not exist in namespace shop', {}, []],
    [
      'MissingCredentialsSecret',
      'no value for AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY',
      {},
      [secret('keys', { KOPIA_PASSWORD: 'x' })],
    ],
    [
      'MissingCaBundle',
      'ca.crt of ConfigMap shop/ca',
      { backend: { s3: { bucket: 'b', tls: { caBundleRef: { configMapName: 'ca' } } } } },
    ],
    [
      'MissingServiceAccount',
      'cloud',
      { backend: { gcs: { bucket: 'b', auth: { workloadIdentity: { serviceAccountName: 'cloud' } } } } },
    ],
    ['RepositoryVolumeMissing', 'backend.filesystem.volume', { backend: { filesystem: { path: '/repo' } } }],
  ])('is not started, with %s: %s', async (reason, text, spec, secrets = [repositorySecret()]) => {
    const { world, readiness } = await start([readyRepository(spec), ...secrets]);
    expect(readiness()).toMatchObject({ reason, message: expect.stringContaining(text) });
    expect(world.all('Job')).toEqual([]);
  });
});

describe('a projected Secret', () => {
  const central = (allowed = true) => [
    readyClusterRepository({ credentialProjection: { allowed } }),
    repositorySecret('kopiur-system'),
  ];

  it('lives as long as its Job runs, not as long as its owner', async () => {
    const { world, pod } = await start(central(), { project: true });
    expect(world.get('Secret', 'run-creds-0').data).toEqual(repositorySecret().data);
    expect(pod().containers[0].env.at(-1).valueFrom.secretKeyRef.name).toBe('run-creds-0');
    world.advance(3 * 60);
    await world.pass();
    expect(world.get('Secret', 'run-creds-0')).toBeDefined();
    await world.finishJob('run', listed);
    await world.pass();
    expect(world.get('Secret', 'run-creds-0')).toBeUndefined();
  });

  it('is made of each of the two Secrets, from the namespace that its reference names', async () => {
    const repository = readyClusterRepository({
      credentialProjection: { allowed: true },
      encryption: { passwordSecretRef: { name: 'pw', namespace: 'safe' } },
      backend: { s3: { bucket: 'b', auth: { secretRef: { name: 'keys', namespace: 'cloud' } } } },
    });
    const secrets = [secret('pw', { KOPIA_PASSWORD: 'x' }, 'safe'), repositorySecret('cloud')];
    const { world } = await start([repository, ...secrets], { project: true });
    expect([0, 1].map((index) => world.get('Secret', `run-creds-${index}`).data)).toEqual(
      secrets.map(({ data }) => data),
    );
  });

  it.each([
    ['spec.credentialProjection.allowed', central(false), true],
    ['features.credentialProjection.enabled', central(), false],
    ['is not overwritten', [...central(), secret('run-creds-0', { mine: 'x' })], true],
    [
      'only the Secrets of a ClusterRepository',
      [readyRepository({}, { metadata: { namespace: 'vault' } }), repositorySecret('vault')],
      true,
    ],
  ])('is refused: %s', async (text, objects, feature) => {
    const { world, readiness } = await start(objects, { project: true, feature });
    expect(readiness()).toMatchObject({ reason: 'MissingCredentialsSecret', message: expect.stringContaining(text) });
    expect(world.api.requests.filter((request) => /^(create|patch) (Secret|Job)/.test(request))).toEqual([]);
  });
});

it.each([
  [true, { all: true }, 'correct horse\n'],
  [false, { all: true }, 'a guess'],
  [false, { all: true }, undefined],
  [false, { list: ['other'] }, 'correct horse'],
  [false, { selector: { matchLabels: { backups: 'yes' } } }, 'correct horse'],
])(
  'could a tenant open the repository itself: %s with %j and password %j',
  async (expected, allowedNamespaces, password) => {
    let answer;
    const world = new World([
      forEach('ClusterRepository', async ({ round, object: repository }) => {
        answer = await couldOpen(round, repository, 'shop');
      }),
    ]);
    world.add(
      readyClusterRepository({ allowedNamespaces }),
      repositorySecret('kopiur-system'),
      ...(password ? [repositorySecret('shop', password)] : []),
    );
    await world.pass();
    expect(answer).toBe(expected);
  },
);

describe('a Job', () => {
  it('gets its TTL only once its result is recorded', async () => {
    const { world } = await start(plain());
    expect(world.get('Job', 'run').spec.ttlSecondsAfterFinished).toBeUndefined();
    await world.finishJob('run', listed);
    expect((await world.plan()).map(({ type, target }) => `${type} ${target.kind}`)).toEqual([
      'status Snapshot',
      'patch Job',
    ]);
    await world.pass();
    expect(world.get('Job', 'run').spec.ttlSecondsAfterFinished).toBe(3600);
  });

  it.each([
    ['EndedUnseen', undefined, true],
    ['EndedBadly', listed, false],
  ])('is %s when its pod and its outcome do not both say success', async (reason, result, complete) => {
    const { world, readiness } = await start(plain());
    await world.finishJob('run', result, { complete });
    await world.pass();
    expect(readiness().reason).toBe(reason);
  });

  it('is stopped and deleted when its pod cannot start', async () => {
    const { world, readiness } = await start(plain());
    world.startPod('run', {
      phase: 'Pending',
      containerStatuses: [{ state: { waiting: { reason: 'ImagePullBackOff', message: 'no such tag' } } }],
    });
    world.advance(299);
    await world.pass();
    expect(world.condition('Snapshot', 'run', 'MoverRunning')).toBe('False/MoverPodWaiting');
    expect(world.get('Job', 'run').spec.activeDeadlineSeconds).toBeUndefined();
    world.advance(2);
    await world.pass();
    expect(world.get('Job', 'run').spec.activeDeadlineSeconds).toBe(1);
    await world.finishJob('run');
    await world.pass();
    expect(readiness()).toMatchObject({
      reason: 'EndedMoverPodWedged',
      message: expect.stringContaining('no such tag'),
    });
    expect(world.all('Job')).toEqual([]);
  });

  it('is timed out as a whole, across its retries', async () => {
    const { world, readiness } = await start(plain());
    world.startPod('run', { phase: 'Running' });
    world.edit('Job', 'run', { status: { failed: 1 } });
    world.advance(1001);
    await world.pass();
    await world.finishJob('run');
    await world.pass();
    expect(readiness().reason).toBe('EndedDeadlineExceeded');
  });

  it('is not launched again while the pod of a deleted one still runs', async () => {
    const { world } = await start(plain());
    world.startPod('run', { phase: 'Running' });
    world.remove('Job', 'run');
    await world.pass();
    expect(world.all('Job')).toEqual([]);
    world.collectGarbage();
    await world.pass();
    expect(world.all('Job')).toHaveLength(1);
  });

  it('that is recorded is not listed again within the pass, and is still seen', async () => {
    const { world } = await start(plain());
    await world.finishJob('run', listed);
    const rounds = [];
    const watch = async ({ round: { view } }) => {
      const relisted = await view.list('Job', { labelSelector: `!${labels.retired}` });
      rounds.push([relisted.length, view.jobs().length]);
    };
    world.planners.push(once('watch', watch));
    await world.pass();
    expect(rounds).toEqual([
      [1, 1],
      [0, 1],
    ]);
  });

  it('that has finished does not keep a deleted claim from going', async () => {
    const { world } = await start([
      ...plain(),
      boundClaim('data', {}, { metadata: { finalizers: ['kubernetes.io/pvc-protection'] } }),
    ]);
    world.remove('PersistentVolumeClaim', 'data');
    await world.pass();
    expect(world.all('Job')).toHaveLength(1);
    await world.finishJob('run', listed);
    await world.pass();
    expect([world.all('Job').length, world.all('Pod')]).toEqual([1, []]);
  });
});
