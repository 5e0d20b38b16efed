import { labels } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { boundClaim, object, policy } from '../../../controller/src/testing/objects.ts';
import { kopiur } from '../testing/cli.ts';
import { chooseRollback } from './rollback.ts';

function backup(name, day, { claim = 'data', files = 3, metadata, conditions } = {}) {
  const status = {
    phase: 'Succeeded',
    snapshot: { kopiaSnapshotID: name, identity: { username: 'app', hostname: 'shop', sourcePath: `/pvc/${claim}` } },
    resolved: { repository: { kind: 'Repository', name: 'main' } },
    timing: { endTime: `2026-03-0${day}T00:00:00Z` },
    stats: { filesNew: files },
    conditions,
  };
  return object('Snapshot', name, { policyRef: { name: 'app' } }, { metadata, status });
}

const snapshots = [
  backup('old', 1),
  backup('good', 2),
  backup('empty', 3, { files: 0 }),
  backup('safety', 4, { metadata: { labels: { [labels.safetyFor]: 'r' } } }),
  backup('lost', 5, { conditions: [{ type: 'Lost', status: 'True' }] }),
  backup('of-logs', 6, { claim: 'logs' }),
];
const choose = (wish, names = ['data']) => {
  const repository = { kind: 'Repository', name: 'main' };
  const own = policy({ repository, sources: names.map((name) => ({ pvc: { name } })) });
  const { claim, snapshot } = chooseRollback(own, [boundClaim('data'), boundClaim('logs')], snapshots, wish);
  return `${claim} ${snapshot.metadata.name}`;
};

describe('rollback', () => {
  it.each([
    [{}, 'data good'],
    [{ offset: 0 }, 'data safety'],
    [{ offset: 3 }, 'data old'],
    [{ asOf: '2026-03-02T00:00:00Z' }, 'data good'],
    [{ snapshot: 'of-logs', pvc: 'data' }, 'data of-logs'],
  ])('chooses for %j', (wish, expected) => {
    expect(choose(wish)).toBe(expected);
  });

  it.each([
    [{ offset: 4 }, 'None of the 4 backups'],
    [{ snapshot: 'lost' }, 'holds no backup'],
    [{ snapshot: 'typo' }, 'does not exist'],
    [{ snapshot: 'of-logs' }, 'is of another volume'],
    [{ pvc: 'logs' }, 'with --pvc: data'],
    [{ repository: 'far' }, '--repository must be'],
  ])('refuses %j', (wish, message) => {
    expect(() => choose(wish)).toThrow(message);
  });

  it('never guesses among several claims', () => {
    const both = ['data', 'logs'];
    expect(() => choose({}, both)).toThrow('--pvc: data, logs');
    expect([choose({ pvc: 'logs' }, both), choose({ snapshot: 'old' }, both)]).toEqual(['logs of-logs', 'data old']);
  });

  it.each(['--offset 1 --snapshot a', '--offset 1 --as-of 2026-03-02T00:00:00Z', '--as-of yesterday'])(
    'refuses %s before it asks the cluster',
    async (flags) => {
      expect((await kopiur(['rollback', 'app', ...flags.split(' ')])).exitCode).toBe(2);
    },
  );
});

it('says that a stream cannot be rolled back, and what to do instead', () => {
  const own = policy({ sources: [{ stream: { fileName: 'dump' } }] });
  expect(() => chooseRollback(own, [boundClaim()], snapshots, {})).toThrow('target.streamExec');
});
