import { parseStored } from '@kopiur/shared/api/parse';
import { annotations } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { backup, IDENTITY } from '../../../controller/src/testing/history.ts';
import { MemoryApi } from '../../../controller/src/testing/memory-api.ts';
import { object, policy, readyRepository, secret } from '../../../controller/src/testing/objects.ts';
import { appsOf, otherProblems } from '../insight/morning.ts';
import { planBackupOfAll } from './back-up.ts';
import { carryOutDeletion, listSnapshots, planDeletion } from './deletion.ts';
import { beginForgetting, planForgetting } from './forget.ts';
import { carryOutPasswordChange, planPasswordChange, standingOfPasswordChange } from './password.ts';
import { planRenaming, readForRenaming, requireRenamable } from './rename.ts';
import { standingOfScan } from './scan.ts';

const day = (number) => `2026-03-0${number}T02:00:00Z`;
const parsed = (each) => parseStored(each.kind, each).object;
const condition = (type, status, reason = type) => ({ type, status, reason, message: '', lastTransitionTime: day(1) });
const lost = { status: { conditions: [condition('Lost', 'True')] } };
const nightly = (spec, metadata) =>
  object(
    'SnapshotSchedule',
    'nightly',
    { policyRef: { name: 'app' }, schedule: { cron: '0 2 * * *' }, ...spec },
    { metadata },
  );
const fates = (plan) => Object.fromEntries(plan.map(({ snapshot, fate }) => [snapshot.metadata.name, fate]));

function clusterOf(...objects) {
  const api = new MemoryApi(() => Date.parse(day(1)));
  for (const each of objects) api.put(each);
  return { api, namespace: 'shop' };
}

describe('the morning check', () => {
  const ready = (spec) => policy(spec, { status: { conditions: [condition('Ready', 'True')] } });
  const failed = (name, time, spec) =>
    backup(name, time, {
      spec,
      status: { phase: 'Failed', snapshot: undefined, conditions: [condition('Stalled', 'True')] },
    });
  const of = (name) => ({ source: { sourceIndex: 0, target: { pvc: { namespace: 'shop', name } } } });
  const schedule = nightly({}, { creationTimestamp: day(1) });
  const now = Date.parse('2026-03-03T08:00:00Z');

  it.each([
    ['a failure that a success followed', [ready(), schedule, failed('a', day(2)), backup('b', day(3))], undefined],
    ['a backup by hand', [ready(), backup('a', day(1))], undefined],
    ['no backup', [ready()], 'no backup'],
    ['a failure', [ready(), backup('a', day(2)), failed('b', day(3))], 'Backup b failed'],
    [
      "a failure behind another volume's success",
      [ready(), failed('a', day(2), of('x')), backup('b', day(3), { spec: of('y') })],
      'Backup a failed',
    ],
    ['a missed night', [ready(), schedule, backup('a', day(2))], '03T02:00:00Z is overdue'],
    ['a forgotten suspension', [ready({ suspend: true }), schedule, backup('a', day(2))], 'it is suspended'],
    ['a lost backup', [ready(), backup('a', day(2)), backup('b', day(3), lost)], 'no longer in the repository'],
    ['only a date to come', [ready(), backup('a', day(9))], 'no backup'],
    ['a policy that no pass has seen', [policy(), backup('a', day(3))], 'not ready'],
  ])('judges %s', async (_, objects, problem) => {
    const [{ problems }] = await appsOf(objects.map(parsed), { now });
    expect(problems).toEqual(problem ? [expect.stringContaining(problem)] : []);
  });

  it('tells of a repository that is down, and not of a run that failed long ago', () => {
    const down = readyRepository({}, { status: { conditions: [condition('Ready', 'False', 'AuthFailure')] } });
    expect(otherProblems([down, failed('a', day(1))].map(parsed), now)).toEqual(['Repository/shop/main: AuthFailure']);
  });
});

it('backs up every policy that is not suspended, though one cannot be', async () => {
  const cluster = clusterOf(
    policy({ sources: [{ pvcSelector: { labelSelector: {} } }] }, { metadata: { name: 'empty' } }),
    policy({ suspend: true }, { metadata: { name: 'paused' } }),
    policy(),
    policy({}, { metadata: { namespace: 'other' } }),
  );
  const { snapshots, suspended, problems } = await planBackupOfAll(cluster, undefined, { settings: {} });
  expect(snapshots.map(({ metadata }) => metadata.namespace).sort()).toEqual(['other', 'shop']);
  expect([suspended, problems]).toEqual([
    ['SnapshotPolicy/shop/paused'],
    [expect.stringContaining('No claim matches')],
  ]);
});

it('takes the answer to a later request for a scan, and none to an earlier one', () => {
  const state = (asked, scanRequestHonored) => {
    const metadata = { annotations: { [annotations.catalogScanRequestedAt]: asked } };
    return standingOfScan(readyRepository({}, { metadata, status: { catalog: { scanRequestHonored } } }), 'ours').state;
  };
  expect([state('ours', 'earlier'), state('later', 'later'), state('later', 'ours')]).toEqual([
    'running',
    'succeeded',
    'succeeded',
  ]);
});

describe('deleting manual snapshots', () => {
  const history = () =>
    clusterOf(
      backup('plain', day(1)),
      backup('pinned', day(2), { spec: { pin: true } }),
      backup('retained', day(3), { spec: { deletionPolicy: 'Retain' } }),
      backup('lost', day(4), lost),
      backup('scheduled', day(5), { status: { origin: 'scheduled' } }),
      backup('running', day(6), { status: { phase: 'Running', snapshot: undefined } }),
      backup('newest', day(7)),
    );

  it('erases only what is manual, ended and unprotected, and marks the newest backup', async () => {
    const snapshots = await listSnapshots(history());
    const plan = planDeletion(snapshots, { names: [] });
    expect(fates(plan)).toEqual({
      plain: 'ERASE',
      pinned: 'keep',
      retained: 'release',
      lost: 'keep',
      running: 'keep',
      newest: 'ERASE',
    });
    expect(plan[0].why).toBe('the newest backup of its volume');
    const old = { names: [], endedBefore: Date.parse(day(3)), includePinned: true };
    expect(fates(planDeletion(snapshots, old))).toEqual({ plain: 'ERASE', pinned: 'ERASE' });
    expect(planDeletion(snapshots, { names: [], policy: 'other' })).toEqual([]);
    expect(() => planDeletion(snapshots, { names: ['typo'] })).toThrow('no Snapshot "typo"');
  });

  it('spares one that was pinned after the preview', async () => {
    const cluster = history();
    const request = { names: ['plain', 'newest'] };
    const plan = planDeletion(await listSnapshots(cluster), request);
    cluster.api.edit(backup('plain'), { spec: { pin: true } });
    expect(await carryOutDeletion(cluster, plan, request)).toMatchObject([{ metadata: { name: 'newest' } }]);
  });

  it('marks a Snapshot before it goes if its data is to stay', async () => {
    const cluster = history();
    const request = { names: ['plain'], keepData: true };
    await carryOutDeletion(cluster, planDeletion(await listSnapshots(cluster), request), request);
    expect(cluster.api.read('Snapshot', 'plain', 'shop').metadata).toMatchObject({
      deletionTimestamp: expect.any(String),
      annotations: { [annotations.skipSnapshotCleanup]: 'true' },
    });
  });
});

describe('forgetting an app', () => {
  const repository = parsed(readyRepository());
  const row = (name, { identity, ...stored } = {}, status = {}) => {
    const snapshot = { kopiaSnapshotID: name, identity: { ...IDENTITY, ...identity }, writer: 'us', ...stored };
    return parsed(
      backup(name, day(1), {
        spec: { deletionPolicy: 'Retain' },
        status: { origin: 'discovered', snapshot, ...status },
      }),
    );
  };
  const begin = (app, ...objects) => {
    const controller = object(
      'CronJob',
      'kopiur',
      { jobTemplate: {} },
      { metadata: { labels: { 'app.kubernetes.io/name': 'kopiur', 'app.kubernetes.io/component': 'controller' } } },
    );
    controller.spec.jobTemplate.spec = { template: { spec: { containers: [] } } };
    return beginForgetting(clusterOf(controller, readyRepository(), ...objects), repository, app);
  };

  it("keeps what is pinned, retained, lost or another installation's, and touches no other app", () => {
    const rows = [
      row('plain'),
      row('pinned', { pins: ['legal'] }),
      row('retained', { pins: ['kopiur-keep'] }),
      row('theirs', { writer: 'them' }),
      row('lost', {}, lost.status),
      row('neighbour', { identity: { username: 'app2' } }),
      row('namesake', { identity: { hostname: 'other' } }),
      row('copy', {}, { resolved: { repository: { name: 'far' } } }),
    ];
    const forgetting = { repository, identity: { username: 'app', hostname: 'shop' }, installation: 'us' };
    const erased = (more) =>
      Object.entries(fates(planForgetting(rows, { ...forgetting, ...more }))).flatMap(([name, fate]) =>
        fate === 'ERASE' ? name : [],
      );
    expect(erased()).toEqual(['plain']);
    expect(erased({ installation: undefined })).toEqual([]);
    expect(erased({ includePinned: true, includeOtherWriters: true })).toEqual([
      'pinned',
      'plain',
      'retained',
      'theirs',
    ]);
  });

  it('is refused while a policy writes there, under any name and through any object', async () => {
    const elsewhere = { metadata: { namespace: 'other' } };
    const heir = policy({ identity: { username: 'app', hostname: 'shop' }, suspend: true }, elsewhere);
    await expect(begin('app', policy())).rejects.toThrow('SnapshotPolicy/shop/app still backs up');
    await expect(begin('app', heir, readyRepository({}, elsewhere))).rejects.toThrow('SnapshotPolicy/other/app');
    expect((await begin('app@shop:/pvc/dropped', policy())).identity.sourcePath).toBe('/pvc/dropped');
  });
});

describe('changing the password', () => {
  const keys = (values, metadata) => {
    const made = secret('keys', { KOPIA_PASSWORD: 'old-one', ...values });
    return { ...made, metadata: { ...made.metadata, ...metadata } };
  };
  const repository = parsed(readyRepository());

  it('writes both passwords in one edit, shows neither, and can be repeated', async () => {
    const cluster = clusterOf(readyRepository(), keys());
    for (const _ of ['first', 'again']) {
      const change = await planPasswordChange(cluster, repository, 'new-one\n');
      expect(JSON.stringify(change)).not.toMatch(/(old|new)-one/);
      await carryOutPasswordChange(cluster, change);
      expect(cluster.api.read('Secret', 'keys', 'shop').data).toEqual({
        KOPIA_PASSWORD: btoa('new-one'),
        KOPIA_PASSWORD_PREVIOUS: btoa('old-one'),
      });
    }
  });

  it.each([
    [
      keys({}, { ownerReferences: [{ kind: 'ExternalSecret', name: 'keys', uid: 'u' }] }),
      'new',
      'belongs to ExternalSecret keys',
    ],
    [keys({}, { labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } }), 'new', 'belongs to Flux'],
    [keys({ KOPIA_PASSWORD_PREVIOUS: 'the-only-one-that-works' }), 'new', 'An earlier change'],
    [keys(), ' \n', 'one line of text'],
    [keys(), 'two\nlines', 'one line of text'],
    [keys(), undefined, 'no new password'],
  ])('refuses what could lose a password: %#', async (stored, password, why) => {
    await expect(planPasswordChange(clusterOf(readyRepository(), stored), repository, password)).rejects.toThrow(why);
  });

  it('keeps a previous password that another repository on the same Secret may still need', async () => {
    const cluster = clusterOf(keys({ KOPIA_PASSWORD_PREVIOUS: 'opens-the-other' }));
    const { resourceVersion } = cluster.api.read('Secret', 'keys', 'shop').metadata;
    const changed = (name, status, resolvedCredentialVersion) =>
      readyRepository(
        {},
        {
          metadata: { name },
          status: {
            phase: 'Ready',
            uniqueId: name,
            resolvedCredentialVersion,
            conditions: [condition('PasswordChanged', status)],
          },
        },
      );
    const main = changed('main', 'True', resourceVersion);
    const beside = (other) => {
      cluster.api.put(other);
      return planPasswordChange(cluster, parsed(main), 'third');
    };
    await expect(beside(changed('far', 'False', resourceVersion))).rejects.toThrow('Repository/shop/far');
    await expect(beside(changed('far', 'True', 'of an earlier change'))).rejects.toThrow('Repository/shop/far');
    expect((await beside(changed('far', 'True', resourceVersion))).writeSecret).toBeDefined();
  });

  it('says that a ReadOnly repository on the same Secret keeps its password', async () => {
    const old = readyRepository({ mode: 'ReadOnly' }, { metadata: { name: 'old' }, status: { uniqueId: 'another' } });
    const { effects } = await planPasswordChange(clusterOf(readyRepository(), old, keys()), repository, 'new-one');
    expect(effects.join()).toMatch(/shop\/old .* KEEPS THE OLD PASSWORD/);
  });

  it('does not take an earlier change for this one', () => {
    const changed = (passwordChangedAt, lastReverifyAt) =>
      readyRepository(
        {},
        { status: { passwordChangedAt, lastReverifyAt, conditions: [condition('PasswordChanged', 'True')] } },
      );
    const change = { repository: changed(day(1)), writeSecret() {} };
    const states = [changed(day(1)), changed(day(1), 'ours'), changed(day(2), 'ours')].map(
      (each) => standingOfPasswordChange(each, change, 'ours').state,
    );
    expect(states).toEqual(['running', 'running', 'succeeded']);
  });
});

describe('renaming an app', () => {
  const to = { name: 'docs', namespace: 'shop', claims: new Map() };
  async function rename(names, ...objects) {
    const cluster = clusterOf(readyRepository(), ...objects);
    const renaming = await planRenaming(await readForRenaming(cluster, 'app'), { ...to, ...names });
    await requireRenamable(cluster, renaming);
    return renaming.manifests;
  }

  it('keeps the identity, the path, the repository and the schedule in another namespace', async () => {
    expect(
      await rename({ namespace: 'wiki', claims: new Map([['data', 'pages']]) }, policy(), nightly()),
    ).toMatchObject([
      {
        metadata: { name: 'docs', namespace: 'wiki', annotations: { [annotations.renamedFrom]: 'shop/app' } },
        spec: {
          identity: { username: 'app', hostname: 'shop' },
          repository: { name: 'main', namespace: 'shop' },
          sources: [{ pvc: { name: 'pages' }, sourcePathOverride: '/pvc/data' }],
        },
      },
      { metadata: { name: 'nightly', namespace: 'wiki' }, spec: { policyRef: { name: 'docs' } } },
    ]);
  });

  it('starts no backup of a claim that is not filled yet', async () => {
    const eager = nightly({ schedule: { cron: '0 2 * * *', runOnCreate: true } });
    const [, { spec }] = await rename({ namespace: 'wiki' }, policy(), eager);
    expect(spec.schedule).toEqual({ cron: '0 2 * * *' });
  });

  it.each([
    ['onPolicyDelete', [policy({ deletion: { onPolicyDelete: 'Delete' } })]],
    ['onScheduleDelete', [policy(), nightly({ deletion: { onScheduleDelete: 'Delete' } })]],
    ['has not ended', [policy(), backup('a', day(1), { status: { phase: 'Running' } })]],
    ['is lost', [policy(), backup('a', day(1), lost)]],
    ['has not reached the repository', [policy(), backup('a', day(1), { spec: { pin: true } })]],
    ['would adopt nothing', [policy({ adoption: 'Ignore' })]],
    ['exists already', [policy(), policy({}, { metadata: { name: 'docs' } })]],
    ['belongs to Flux', [policy({}, { metadata: { labels: { 'kustomize.toolkit.fluxcd.io/name': 'apps' } } })]],
  ])('is refused if the history would not follow: %s', async (why, objects) => {
    await expect(rename({}, ...objects)).rejects.toThrow(why);
  });
});
