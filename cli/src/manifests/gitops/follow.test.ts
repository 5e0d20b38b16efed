import { symlinkSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { folderWith, kopiur } from '../../testing/cli.ts';
import { appFolder, BACKUP, fluxRepository } from '../../testing/flux-repository.ts';
import { edited, lineOf, validateAt, validateFiles } from '../../testing/gitops.ts';
import { object, policy, repository, schedule, stream } from '../../testing/manifests.ts';

const good = fluxRepository({ apps: 3 });
const EAST = 'kubernetes/clusters/east';
const MEDIA = 'kubernetes/apps/media/kustomization.yaml';
const KS = `${appFolder(0)}/ks.yaml`;

async function rendered(files, target = '', ...flags) {
  const result = await kopiur(['render', '--gitops', folderWith(files)(target), '-o', 'json', ...flags]);
  const lists = result.stdout.split(/^(?=\{)/m).map((text) => JSON.parse(text || '{"items": []}'));
  return { ...result, lists, of: (kind) => lists[0].items.filter((each) => each.kind === kind) };
}

describe('Flux', () => {
  it('gives each cluster its own values, and prints no Secret', async () => {
    const { lists, stdout } = await rendered(good);
    const bucketOf = ({ items }) => items.find(({ kind }) => kind === 'ClusterRepository').spec.backend.s3.bucket;
    expect(lists.map((list) => [list.metadata.cluster, bucketOf(list)])).toEqual([
      [EAST, 'backups-east'],
      ['kubernetes/clusters/western', 'backups-western'],
    ]);
    expect(stdout).not.toContain('"Secret"');
  });

  it('takes an encrypted value as unknown, even where there is a default, until --var gives it', async () => {
    const secret = '  KEEP_DAILY: ENC[AES256_GCM,data:x]\n  BUCKET:';
    const files = { ...good, [`${EAST}/settings.yaml`]: good[`${EAST}/settings.yaml`].replaceAll('  BUCKET:', secret) };
    const keepDaily = async (...flags) =>
      (await rendered(files, EAST, ...flags)).of('SnapshotPolicy')[0].spec.retention.keepDaily;
    expect(await validateFiles(files, EAST, '--strict')).toMatchObject({ exitCode: 0 });
    expect(await keepDaily()).toContain('KEEP_DAILY');
    expect(await keepDaily('--var', 'KEEP_DAILY=3')).toBe(3);
  });

  it('waits for settings that a later Kustomization applies', async () => {
    const { [`${EAST}/settings.yaml`]: settings, ...rest } = good;
    const later = good[`${EAST}/flux-system/sync.yaml`]
      .replace('name: flux-system', 'name: settings')
      .replace(EAST, 'settings');
    const files = { ...rest, 'settings/all.yaml': settings, 'kubernetes/apps/zz.yaml': later };
    expect((await rendered(files, EAST)).of('SnapshotSchedule')[0].spec.schedule.timezone).toBe('Asia/Tokyo');
  });

  it('says what it did not follow', async () => {
    const foreign = good[KS]
      .replace('name: flux-system', 'name: upstream')
      .replace(/path: .*/, 'path: ./')
      .replace('name: app-0', 'name: other');
    const files = {
      ...edited(good, MEDIA, '  - app-0/ks.yaml', '  - https://example.com/crds.yaml\n  - other.yaml'),
      'kubernetes/apps/media/other.yaml': foreign,
    };
    const { notFollowed, found } = await validateFiles(files);
    expect(found).toEqual([]);
    expect(notFollowed.toSorted()).toEqual([
      expect.stringContaining(`${KS}:5: a Kustomization that no cluster applies`),
      expect.stringContaining(`${lineOf(files, MEDIA, 'https')}: a remote resource`),
      expect.stringContaining('other.yaml:6: another repository'),
    ]);
  });

  it('checks an app that no cluster lists yet, when it is pointed at it', async () => {
    const files = edited(edited(good, MEDIA, '  - app-0/ks.yaml\n', ''), KS, '1Gi', '1GB');
    expect((await validateFiles(files, appFolder(0))).found).toContainEqual(
      expect.stringMatching(`^error .* ${lineOf(files, KS, '1GB')}`),
    );
  });

  it('ends on a folder that includes itself, and reads nothing outside the repository', async () => {
    const files = edited(good, `${BACKUP}/kustomization.yaml`, '  - pvc.yaml', '  - pvc.yaml\n  - .\n  - link.yaml');
    const at = folderWith(files);
    symlinkSync(folderWith({ 'private.yaml': 'kopiur: [' })('private.yaml'), at(`${BACKUP}/link.yaml`));
    expect((await validateAt(at)).findings.map(({ code }) => code)).toEqual(['gitops-build', 'gitops-missing']);
  });

  it('reads files as Windows saves them', async () => {
    const files = edited(good, `${EAST}/apps.yaml`, 'value: 4', 'value: four');
    const saved = Object.entries(files).map(([name, text]) => [name, `\ufeff${text.replaceAll('\n', '\r\n')}`]);
    expect((await validateFiles(Object.fromEntries(saved))).found).toEqual([
      `error schema-type ${lineOf(files, `${EAST}/apps.yaml`, 'four')}`,
    ]);
  });
});

describe('Argo CD', () => {
  const repoURL = 'https://git.example.com/ops.git';
  const application = (name, source, destination = {}) =>
    object('argoproj.io/v1alpha1', 'Application', name, {
      spec: {
        source: { repoURL, ...source },
        destination: { server: 'https://kubernetes.default.svc', namespace: name, ...destination },
      },
    });
  const patch = '- op: add\n  path: /spec/retention\n  value: {keepDaily: 3}\n';
  const files = {
    'bootstrap/root.yaml': stream(application('argocd', { path: 'apps' })),
    'apps/all.yaml': stream(
      application('plain', { path: 'shop', directory: { recurse: true, exclude: '{old/*,none}' } }),
      application('built', { path: 'blog', kustomize: { patches: [{ target: { kind: 'SnapshotPolicy' }, patch }] } }),
      application('far', { path: 'blog' }, { server: undefined, name: 'edge' }),
      application('chart', { chart: 'redis', repoURL: 'https://charts.example.com' }),
    ),
    'shop/repository.json': JSON.stringify(repository()),
    'shop/backup/all.yaml': stream(policy(), schedule()),
    'shop/old/all.yaml': stream(policy({ retention: 'all' })),
    'blog/kustomization.yaml': 'resources: [all.yaml]\n',
    'blog/all.yaml': stream(repository(), policy(), schedule()),
  };

  it('follows Applications with plain and kustomize sources, to each destination', async () => {
    const { lists, of } = await rendered(files);
    expect(lists.map(({ metadata, items }) => [metadata.cluster, items.length])).toEqual([
      ['bootstrap', 6],
      ['edge', 3],
    ]);
    expect(of('SnapshotPolicy').map(({ metadata }) => metadata.namespace)).toEqual(['plain', 'built']);
    expect(of('SnapshotPolicy')[1].spec.retention).toEqual({ keepDaily: 3 });
    expect((await validateFiles(files)).notFollowed).toEqual([expect.stringContaining('a Helm chart')]);
  });

  it("points at an Application's patch", async () => {
    const broken = edited(files, 'apps/all.yaml', 'keepDaily', 'keepDayly');
    expect((await validateFiles(broken)).found).toContain(
      `error schema-unknown-field ${lineOf(broken, 'apps/all.yaml', 'keepDayly')}`,
    );
  });

  it('builds the kustomize folders beside an ApplicationSet', async () => {
    const set = stream(object('argoproj.io/v1alpha1', 'ApplicationSet', 'all', {}));
    const { of, stderr } = await rendered({
      'set.yaml': set,
      'blog/kustomization.yaml': files['blog/kustomization.yaml'],
      'blog/all.yaml': files['blog/all.yaml'],
    });
    expect(of('SnapshotPolicy')).toHaveLength(1);
    expect(stderr).toContain('the template of this ApplicationSet');
  });
});

describe('a stub that a Component completes', () => {
  const patch = '[{"op": "add", "path": "/spec/repository", "value": {"name": "nas"}}]';
  const files = {
    'apps/shop/kustomization.yaml': 'resources: [all.yaml]\ncomponents: [../../common]\n',
    'apps/shop/all.yaml': stream(repository(), policy({ repository: undefined }), schedule()),
  };

  it('passes from its own folder, in a copy without .git', async () => {
    const component = stream({ kind: 'Component', patches: [{ target: { kind: 'SnapshotPolicy' }, patch }] });
    expect((await validateFiles({ ...files, 'common/kustomization.yaml': component }, 'apps/shop')).found).toEqual([]);
  });

  it('is no error if the Component cannot be read', async () => {
    expect((await validateFiles(files)).findings.map(({ severity }) => severity)).toEqual(['warning', 'warning']);
  });
});

it('lists the claims in git, those without a policy first', async () => {
  const at = folderWith({
    ...good,
    [`${appFolder(1)}/app/cache.yaml`]: stream(object('v1', 'PersistentVolumeClaim', 'cache', {})),
  });
  const { stdout, exitCode } = await kopiur(['coverage', '--gitops', at(EAST)]);
  expect(exitCode).toBe(0);
  expect(stdout.split('\n')[1]).toMatch(/^home +cache +unprotected +- +.*cache.yaml$/);
  expect(stdout).toContain('1 unprotected, 0 unscheduled, 0 suspended, 3 scheduled');
});

it('fails under --strict where there is nothing to check', async () => {
  const { findings, exitCode } = await validateFiles({ 'notes.yaml': 'a: 1\n' }, '', '--strict');
  expect([exitCode, findings[0].code]).toEqual([1, 'nothing-checked']);
});

it.each(['--gitops . other', '--gitops . --live', '--gitops no/such/folder', '-f - --base HEAD'])(
  'refuses validate %s',
  async (line) => {
    expect((await kopiur(['validate', ...line.split(' ')])).exitCode).toBe(2);
  },
);
