import { labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { backup } from '../testing/history.ts';
import { object, policy } from '../testing/objects.ts';
import { World } from '../testing/world.ts';
import { noticesOf } from './notices.ts';
import { publishing } from './testing/published.ts';

const APP = 'namespace=shop,policy=app';
const FRESH = 'policy_last_backup_success_timestamp_seconds';
const day = (n) => `2026-02-${String(n).padStart(2, '0')}T00:00:00Z`;
const seconds = (n) => Date.parse(day(n)) / 1000;
const saying = (type, status, reason, time = day(10)) => ({
  conditions: [{ type, status, reason, message: 'Do this.', lastTransitionTime: time }],
});
const lost = (name, n, metadata?) => backup(name, day(n), { metadata, status: saying('Lost', 'True', 'SnapshotLost') });
const run = (name, n, phase, status?) => backup(name, day(n), { status: { phase, snapshot: undefined, ...status } });
const hold = (reason, count = 1) => ({
  reason,
  history: 'app@shop',
  count,
  sizeBytes: count * 10,
  message: 'Do this.',
});

async function published(...objects) {
  const world = new World([]);
  const { series } = publishing(world);
  world.add(...objects);
  await world.pass();
  return series;
}

describe('freshness', () => {
  it('counts no lost backup, and not what the policy remembers of it', async () => {
    const remembering = policy({}, { status: { lastSuccessfulSnapshot: day(2) } });
    const series = await published(remembering, backup('a', day(1)), lost('b', 2));
    expect(series(FRESH)).toEqual({ [APP]: seconds(1) });
    expect(Object.values(series('snapshot_last_success_timestamp_seconds'))).toEqual([seconds(1)]);
    expect(Object.values(series('snapshots_live'))).toEqual([1]);
    expect((await published(remembering, lost('b', 2)))(FRESH)).toEqual({});
  });

  it('counts no Unchanged run that vouched for a backup which was then lost', async () => {
    const history = [policy(), backup('a', day(1)), lost('b', 2), run('c', 3, 'Unchanged')];
    expect((await published(...history))(FRESH)).toEqual({ [APP]: seconds(1) });
    expect((await published(...history, run('d', 11, 'Unchanged')))(FRESH)).toEqual({ [APP]: seconds(11) });
  });

  it('lets no date to come hide that backups have stopped or fail', async () => {
    const ahead = '2026-04-01T00:00:00Z';
    const status = { lastSuccessfulSnapshot: ahead, lastVerified: ahead };
    const misdated = backup('a', ahead, { status: saying('Ready', 'True', 'SnapshotCreated', day(1)) });
    const series = await published(policy({}, { status }), misdated, backup('b', ahead), run('c', 2, 'Failed'));
    expect(series(FRESH)).toEqual({ [APP]: seconds(1) });
    expect(series('snapshotpolicy_last_backup_success')).toEqual({ [APP]: 0 });
    expect(series('snapshot_verified_timestamp_seconds')).toEqual({});
    expect((await published(policy({}, { status })))(FRESH)).toEqual({});
  });

  it('takes an export that was applied again for no failed backup', async () => {
    const export_ = run('b', 2, 'Failed', saying('Ready', 'False', 'AlreadyRan'));
    const series = await published(policy(), backup('a', day(1)), export_);
    expect(series('snapshotpolicy_last_backup_success')).toEqual({ [APP]: 1 });
    expect(Object.keys(series('resource_phase')).join()).not.toContain('Failed');
  });
});

describe('the gauges of what is held', () => {
  it('add up the holds of a policy by reason', async () => {
    const holds = [hold('HistoryDormant', 2), hold('HistoryDormant', 3), hold('SecondWriter')];
    const series = await published(policy({}, { status: { holds } }));
    expect(series('policy_held_backups')).toEqual({
      [`${APP},reason=HistoryDormant`]: 5,
      [`${APP},reason=SecondWriter`]: 1,
    });
    expect(series('policy_held_bytes')[`${APP},reason=HistoryDormant`]).toBe(50);
  });

  it('count lost Snapshots of any origin, with or without a policy', async () => {
    const copy = lost('c', 3);
    copy.status.origin = 'replicated';
    const series = await published(lost('a', 1), lost('b', 2), copy, backup('d'));
    expect(series('snapshots_lost')).toEqual({ [`${APP},origin=manual`]: 2, [`${APP},origin=replicated`]: 1 });
  });

  it("tell of a Restore that waits for a person, and of an unfaithful backup only while it is its volume's newest", async () => {
    const spec = { source: { fromPolicy: { name: 'app' } }, target: { pvcRef: { name: 'data' } } };
    const status = { phase: 'Pending', ...saying('Stalled', 'True', 'TargetInUse') };
    const unfaithful = backup('a', day(1), { status: saying('BackupFaithful', 'False', 'NamesNotStored') });
    expect(Object.keys((await published(object('Restore', 'r', spec, { status }), unfaithful))('notice'))).toEqual([
      'kind=Snapshot,namespace=shop,name=a,policy=app,condition=BackupFaithful,reason=NamesNotStored',
      'kind=Restore,namespace=shop,name=r,condition=Stalled,reason=TargetInUse',
    ]);
    expect((await published(unfaithful, backup('b', day(2))))('notice')).toEqual({});
  });
});

describe('notices', () => {
  const told = (objects, now = seconds(10) * 1000) =>
    noticesOf(objects, now).map(({ level, reason }) => `${level} ${reason}`);

  it('tell of a loss once, by its policy if that does', () => {
    const setAside = { labels: { [labels.setAside]: 'lost' } };
    const losses = [lost('a', 1, setAside), lost('b', 2, setAside)];
    expect(told([policy({}, { status: { holds: [hold('BackupsLost')] } }), ...losses])).toEqual(['fail BackupsLost']);
    expect(told(losses)).toEqual(['fail SnapshotLost']);
  });

  it('tell of held copies, refused arguments and doubtful restores, the worst first', () => {
    const having = (kind, ...condition) => object(kind, 'x', {}, { status: saying(...condition) });
    expect(
      told([
        having('Restore', 'TargetMatchesBackup', 'False', 'ExtraFilesKept'),
        having('Restore', 'TargetMatchesBackup', 'False', 'StaleJournal'),
        having('SnapshotPolicy', 'UnsupportedKopiaArgs', 'True', 'ExtraArgsRefused'),
        having('SnapshotPolicy', 'UnsupportedKopiaArgs', 'False', 'ExtraArgsSupported'),
        having('SnapshotReplication', 'CopiesHeld', 'True', 'OriginalVanished'),
      ]),
    ).toEqual(['fail OriginalVanished', 'warn StaleJournal', 'warn ExtraArgsRefused', 'note ExtraFilesKept']);
  });

  it('take held pruning for trouble only when it lasts, and an unknown reason always', () => {
    const status = { holds: [hold('PruningHeld'), hold('Newer')], ...saying('PruningHeld', 'True', 'PruningHeld') };
    expect(told([policy({}, { status })])).toEqual(['fail Newer', 'note PruningHeld']);
    expect(told([policy({}, { status })], seconds(11) * 1000)).toEqual(['fail PruningHeld', 'fail Newer']);
  });
});
