import { parseInput } from '@kopiur/shared/api/parse';
import { writeAppRecord } from '@kopiur/shared/app-record';
import { describe, expect, it } from 'vitest';
import {
  boundClaim,
  object,
  policy,
  readyClusterRepository,
  readyRepository,
} from '../../../controller/src/testing/objects.ts';
import { World } from '../../../controller/src/testing/world.ts';
import { writeDocuments } from '../base/yaml.ts';
import { folderWith, kopiur } from '../testing/cli.ts';
import { planRecovery } from './recover.ts';
import { siteOf } from './site.ts';

const parsed = (manifest) => parseInput(JSON.parse(JSON.stringify(manifest))).object;
const shared = (spec) => readyClusterRepository({ credentialProjection: { allowed: true }, ...spec });
const hourly = object('SnapshotSchedule', 'hourly', {
  policyRef: { name: 'app' },
  schedule: { cron: 'H * * * *', runOnCreate: true },
});

/** A history of `user@host:path`, whose newest backup recorded `app`. */
function history(identity, app, { newest, ...fields } = {}) {
  const [username, hostname, sourcePath] = identity.split(/[@:]/);
  const { namespace = 'media', name = 'app', spec, claim, schedules = [hourly] } = app ?? {};
  const record = {
    policy: parsed(policy(spec, { metadata: { name, namespace } })),
    schedules: schedules.map(parsed),
    claim: { name: 'data', size: '5Gi', accessModes: ['ReadWriteMany'], ...claim },
  };
  return {
    newest: { identity: { username, hostname, sourcePath }, endTime: '2026-03-01T00:00:00Z', ...newest },
    count: 3,
    sizeBytes: 100,
    appRecord: app && writeAppRecord(record),
    ...fields,
  };
}
const usual = (app = {}, fields = {}) => history('app@media:/pvc/data', app, fields);

/** Whatever it writes must pass `kopiur validate`. */
async function recover(histories, { repository = shared(), existing = [], scope = 'cluster', ...wishes } = {}) {
  const world = new World([], { scope, features: { credentialProjection: true } });
  world.add(object('StorageClass', 'fast'), ...existing);
  const apps = await planRecovery(histories, siteOf({ api: world.api }, parsed(repository), world.settings), wishes);
  const manifests = apps.flatMap((app) => app.manifests);
  const at = folderWith({
    'apps.yaml': writeDocuments(manifests),
    'cluster.yaml': writeDocuments([repository, ...existing]),
  });
  if (manifests.length > 0 && !JSON.stringify(apps).includes('does not admit')) {
    const { stdout, exitCode } = await kopiur(['validate', '-f', at('apps.yaml'), '--existing', at('cluster.yaml')]);
    expect(exitCode, stdout).toBe(0);
  }
  const all = (kind) => manifests.filter((each) => each.kind === kind);
  return {
    apps,
    all,
    kinds: manifests.map(({ kind }) => kind),
    states: apps.map(({ state }) => state),
    spec: (kind) => all(kind)[0].spec,
    notes: apps.flatMap((app) => app.notes).join('\n'),
  };
}

describe('an app that was recorded', () => {
  it('comes back as it was, in a namespace that is gone, and never empty', async () => {
    const spec = { retention: { keepDaily: 7 }, mover: { podSecurityContext: { runAsUser: 1000 } } };
    const got = await recover([usual({ spec, claim: { storageClassName: 'fast' } })]);
    expect(got.kinds).toEqual(['Namespace', 'SnapshotPolicy', 'Restore', 'PersistentVolumeClaim', 'SnapshotSchedule']);
    expect(got.apps).toMatchObject([{ state: 'recorded', guessed: [], notes: [], volumes: [{ claim: 'data' }] }]);
    expect(got.spec('SnapshotPolicy')).toMatchObject({
      ...spec,
      repository: { kind: 'ClusterRepository', name: 'central' },
      credentialProjection: { enabled: true },
    });
    expect(got.spec('SnapshotPolicy').identity).toBeUndefined();
    expect(got.spec('Restore').policy).toEqual({ onMissingSnapshot: 'Fail' });
    expect(got.spec('PersistentVolumeClaim')).toMatchObject({
      accessModes: ['ReadWriteMany'],
      storageClassName: 'fast',
      resources: { requests: { storage: '5Gi' } },
      dataSourceRef: { kind: 'Restore', name: 'data' },
    });
    expect(got.spec('SnapshotSchedule').schedule).toEqual({ cron: 'H * * * *', concurrencyPolicy: 'Forbid' });
  });

  it.each([
    ['app@media.east', {}, { hostname: 'media.east' }],
    ['app@media.east', { cluster: 'east' }, undefined],
    ['app@media', { cluster: 'east' }, { hostname: 'media' }],
    ['old@media', { hostnameExpr: 'namespace + "-x"' }, { username: 'old', hostname: 'media' }],
  ])('continues %s under the identityDefaults %j', async (who, identityDefaults, identity) => {
    const got = await recover([history(`${who}:/pvc/data`, {})], { repository: shared({ identityDefaults }) });
    expect(got.spec('SnapshotPolicy').identity).toEqual(identity);
  });

  it("gives each of a selector's claims its own backup and labels, and a dropped source none", async () => {
    const spec = { sources: [{ pvcSelector: { labelSelector: { matchLabels: { backup: 'yes' } } } }] };
    const member = (name) => history(`app@media:/pvc/${name}`, { spec, claim: { name, labels: { backup: 'yes' } } });
    const got = await recover([member('a'), member('b'), usual()]);
    expect(got.all('Restore').map((each) => each.spec.source.fromPolicy.sourcePath)).toEqual(['/pvc/a', '/pvc/b']);
    expect(got.all('PersistentVolumeClaim')[1].metadata).toMatchObject({ name: 'b', labels: { backup: 'yes' } });
    expect(got.notes).toContain('no longer backed up "/pvc/data"');
  });

  it.each([
    ['hooks', { spec: { hooks: { afterSnapshot: [{ httpRequest: { url: 'http://x.test' } }] } } }, 'also had hooks'],
    ['a root mover', { spec: { mover: { securityContext: { runAsUser: 0 } } } }, 'privileged-movers=true'],
    ['a class that is gone', { spec: { volumeSnapshotClassName: 'old' } }, 'no such VolumeSnapshotClass'],
    [
      'a suspended schedule',
      { schedules: [{ ...hourly, spec: { ...hourly.spec, schedule: { cron: '@daily', suspend: true } } }] },
      'Resume it',
    ],
    ['no schedule', { schedules: [] }, 'No schedule ran'],
    [
      'a volume with no backup',
      { spec: { sources: [{ pvc: { name: 'data' } }, { pvc: { name: 'b' } }] } },
      'no backup here',
    ],
  ])('tells of %s', async (_, app, note) => {
    const got = await recover([usual(app)]);
    expect([got.states, got.notes]).toEqual([['recorded'], expect.stringContaining(note)]);
  });

  it('gets a claim that this cluster can provide, and that the data fits', async () => {
    const got = await recover([usual({ claim: { storageClassName: 'gone' } }, { sizeBytes: 6 * 2 ** 30 })]);
    expect(got.spec('PersistentVolumeClaim').storageClassName).toBeUndefined();
    expect(got.spec('PersistentVolumeClaim').resources.requests.storage).toBe('12Gi');
    expect(got.notes).toMatch(/class gone.*\n.*asked for 5Gi/);
  });
});

describe('an app that was not', () => {
  it('is guessed from its names, says so, and prunes nothing', async () => {
    const recorded = { schema: 1, src: 'explicit', uid: 568, gid: 568 };
    const got = await recover([
      history('x@media:/pvc/media/photos', undefined, { policyName: 'album', newest: { recorded } }),
      history('My_App@media:/data', undefined, { sizeBytes: 3 * 2 ** 30 }),
    ]);
    expect(got.all('Namespace')).toHaveLength(1);
    expect(got.all('SnapshotPolicy').map(({ metadata, spec }) => [metadata.name, spec.retention])).toEqual([
      ['album', undefined],
      ['my-app', undefined],
    ]);
    expect(got.all('SnapshotPolicy').map(({ spec }) => spec)).toMatchObject([
      {
        identity: { username: 'x' },
        sources: [{ pvc: { name: 'photos' }, sourcePathOverride: '/pvc/media/photos' }],
        mover: { podSecurityContext: { runAsUser: 568 } },
      },
      { identity: { username: 'My_App' }, sources: [{ pvc: { name: 'my-app' }, sourcePathOverride: '/data' }] },
    ]);
    expect(got.apps[1].guessed).toContain('claim my-app: 6Gi, ReadWriteOnce, the default class');
  });

  it('never puts two histories into one claim', async () => {
    const got = await recover([history('app@media:/pvc/a/data'), history('app@media:/pvc/b/data')]);
    expect(got.all('PersistentVolumeClaim').map(({ metadata }) => metadata.name)).toEqual(['data', 'data-1']);
  });

  it.each([
    ['is no JSON', usual({}, { appRecord: '{' })],
    ['breaks a rule', usual({ spec: { retention: { keepLatest: 0 } } })],
  ])('is guessed too if its record %s', async (_, one) => {
    expect((await recover([one])).states).toEqual(['guessed']);
  });

  it('gets no manifest if no policy can have its identity, and stops no other', async () => {
    const got = await recover([history('a b@media:/data'), usual()]);
    expect([got.states, got.kinds[0]]).toEqual([['invalid', 'recorded'], 'Namespace']);
  });
});

describe('what is there already', () => {
  const inMedia = { metadata: { namespace: 'media' } };
  const media = object('Namespace', 'media');
  const repository = { kind: 'ClusterRepository', name: 'central' };

  it.each([
    ['has its name', policy({}, inMedia)],
    [
      'continues its history',
      policy({ repository, identity: { username: 'app' } }, { metadata: { namespace: 'media', name: 'new' } }),
    ],
    ['continues it elsewhere', policy({ repository, identity: { hostname: 'media' } })],
  ])('an app is left alone if a policy %s', async (_, live) => {
    const got = await recover([usual()], { existing: [media, live] });
    expect([got.states, got.kinds]).toEqual([['exists'], []]);
  });

  it('is printed on request', async () => {
    const got = await recover([usual()], { existing: [media, policy({ repository }, inMedia)], includeExisting: true });
    expect(got.kinds).toEqual(['SnapshotPolicy', 'Restore', 'PersistentVolumeClaim', 'SnapshotSchedule']);
  });

  it("another policy's schedule is not written over", async () => {
    const theirs = object('SnapshotSchedule', 'hourly', { ...hourly.spec, policyRef: { name: 'other' } }, inMedia);
    const got = await recover([usual()], { existing: [media, theirs] });
    expect(got.all('SnapshotSchedule')[0].metadata.name).toBe('app-hourly');
  });

  it('a claim is not written over, and not backed up in case it is empty', async () => {
    const got = await recover([usual()], { existing: [media, boundClaim('data', {}, inMedia)] });
    expect([got.kinds, got.spec('SnapshotSchedule').schedule.suspend]).toEqual([
      ['SnapshotPolicy', 'SnapshotSchedule'],
      true,
    ]);
  });
});

describe('among several histories', () => {
  it("brings back the later of two with one name, and not another cluster's", async () => {
    const histories = ['app@media.west', 'new@media.east', 'app@media.east'].map((who) =>
      history(`${who}:/pvc/data`, {}),
    );
    const got = await recover(histories, { repository: shared({ identityDefaults: { cluster: 'east' } }) });
    expect(got.states).toEqual(['foreign', 'recorded', 'superseded']);
    expect(got.all('SnapshotPolicy').map(({ spec }) => spec.identity)).toEqual([{ username: 'new' }]);
  });

  it("fills a renamed policy's claim from the later one, and tells that the other is old", async () => {
    const old = history('old@media:/pvc/data', { name: 'old' }, { newest: { endTime: '2025-01-01T00:00:00Z' } });
    const got = await recover([usual(), old]);
    expect(got.all('Restore').map(({ spec }) => spec.source.fromPolicy.name)).toEqual(['app']);
    expect([got.states, got.notes]).toEqual([
      ['recorded', 'recorded'],
      expect.stringContaining('may have been retired'),
    ]);
  });

  it('keeps to those that are named, and refuses a name that is not there', async () => {
    const histories = [usual(), history('db@shop:/data'), history('web@shop:/data')];
    expect((await recover(histories, { only: ['media', 'shop/db'] })).apps.map(({ name }) => name)).toEqual([
      'app',
      'db',
    ]);
    await expect(recover(histories, { only: ['shop/bd'] })).rejects.toThrow('nothing of "shop/bd"');
  });
});

describe('the repository', () => {
  it('admits a new namespace by its labels, or the note says that it does not', async () => {
    const under = (allowedNamespaces) => recover([usual()], { repository: shared({ allowedNamespaces }) });
    const matchLabels = { backups: 'on' };
    expect((await under({ selector: { matchLabels } })).all('Namespace')[0].metadata.labels).toEqual(matchLabels);
    expect((await under({ list: ['shop'] })).notes).toContain('does not admit namespace media');
  });

  it('of another namespace needs its Secret copied, and is never printed', async () => {
    const got = await recover([usual({ spec: { credentialProjection: { enabled: true } } })], {
      repository: readyRepository(),
    });
    expect(got.spec('SnapshotPolicy').repository).toEqual({ kind: 'Repository', name: 'main', namespace: 'shop' });
    expect(got.spec('SnapshotPolicy').credentialProjection).toBeUndefined();
    expect(got.notes).toContain('needs a copy of Secret keys from shop');
  });

  it('of a namespaced install restores into a plain claim', async () => {
    const one = history('app@shop:/pvc/data', { namespace: 'shop' });
    const got = await recover([one], { repository: readyRepository(), scope: 'namespaced' });
    expect([got.spec('Restore').target, got.spec('PersistentVolumeClaim').dataSourceRef]).toEqual([
      { pvcRef: { name: 'data' } },
      undefined,
    ]);
  });
});
