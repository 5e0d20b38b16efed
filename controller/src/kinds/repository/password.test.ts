import { HALF_CHANGED } from '@kopiur/shared/mover/password';
import { annotations } from '@kopiur/shared/names';
import { describe, expect, it } from 'vitest';
import { ApiError } from '../../kube/api.ts';
import { BackupsWorld, quiet } from '../../testing/backups-world.ts';
import { answerOnce, connected, connects, refused, stored } from '../../testing/discovery.ts';
import { object, policy, readyRepository, repositorySecret, secret } from '../../testing/objects.ts';

const both = (namespace) =>
  secret(
    'keys',
    {
      KOPIA_PASSWORD: 'new',
      KOPIA_PASSWORD_PREVIOUS: 'correct horse',
      AWS_ACCESS_KEY_ID: 'i',
      AWS_SECRET_ACCESS_KEY: 'k',
    },
    namespace,
  );
const state = (world) => world.condition('Repository', 'main', 'PasswordChanged');
const backup = (name) => object('Snapshot', name, { policyRef: { name: 'app' } });

/** The Secret gets both passwords, and a connect ends with `result`. */
async function begin(world, result = connected({ password: 'previous' })) {
  await world.pass();
  world.edit('Secret', 'keys', { data: both().data });
  world.edit('Repository', 'main', { metadata: { annotations: { [annotations.reverifyRequestedAt]: 'now' } } });
  await answerOnce(world, result);
  return world;
}

describe('a change of the password', () => {
  it('waits for a backup in flight, and makes a new one wait', async () => {
    const world = new BackupsWorld({}, backup('first'));
    await begin(world);
    expect([state(world), world.open('password')]).toEqual(['False/PasswordChangeWaiting', []]);
    await world.finishJob('first', { ok: true, snapshot: stored(0) });
    await world.pass();
    expect(world.open('password')).toHaveLength(1);

    world.add(backup('second'));
    await world.pass();
    expect(world.condition('Snapshot', 'second')).toBe('False/PasswordChanging');
    await world.finishJob('main-password', { ok: true });
    await world.pass();
    expect(state(world)).toBe('True/PasswordChanged');
    expect(world.get('Snapshot', 'second').status.phase).toBe('Running');
    expect(JSON.stringify([world.all('Job'), world.all('Event'), world.logLines])).not.toContain('correct horse');
  });

  it.each([
    ['a tenant', policy({ repository: { name: 'main', namespace: 'shop' } }, { metadata: { namespace: 'other' } })],
    ['another object on the storage', readyRepository(quiet, { metadata: { namespace: 'other' } })],
  ])('waits until %s has the new one', async (_, user) => {
    const world = await begin(new BackupsWorld({}, user, repositorySecret('other')));
    expect(JSON.stringify(world.get('Repository', 'main').status.conditions)).toContain('too: other/keys.');
    expect(world.open('password')).toEqual([]);
    world.edit('Secret', 'keys', { data: both().data }, 'other');
    await world.pass();
    if (connects(world).length > 0) await answerOnce(world, connected());
    expect(world.open('password')).toHaveLength(1);
  });

  it.each([
    ['previous', 1, 'False/PasswordChanging'],
    ['present', 0, 'True/PasswordChanged'],
    [undefined, 0, undefined],
  ])('lets backups go on after a lost result, and believes the connect that finds %s', async (password, jobs, then) => {
    const world = await begin(new BackupsWorld({}));
    await world.finishJob('main-password', undefined, { complete: true });
    await world.pass();
    expect(state(world)).toBe('False/PasswordChangeFailed');
    await answerOnce(world, connected({ password }));
    expect(world.open('password')).toEqual([]);
    world.advance(61);
    await world.pass();
    expect([world.open('password').length, state(world)]).toEqual([jobs, then]);
  });

  it('is finished if a connect finds it cut off, and the repository then connects again', async () => {
    const world = await begin(new BackupsWorld({}), refused('Unknown', HALF_CHANGED));
    await world.finishJob('main-password', { ok: true });
    await answerOnce(world, connected({ password: 'present' }));
    expect([state(world), world.open('password')]).toEqual(['True/PasswordChanged', []]);
  });

  it.each(['before', 'after'])(
    'ends, and holds nothing, if the pass dies just %s any of its writes',
    async (moment) => {
      for (let fatal = 1, writes = fatal; fatal <= writes; fatal++) {
        const world = new BackupsWorld({});
        await world.pass();
        writes = 0;
        for (const verb of ['create', 'patch', 'delete']) {
          const write = world.api[verb].bind(world.api);
          world.api[verb] = async (target, ...rest) => {
            if (!['Repository', 'Job'].includes(target.kind) || ++writes !== fatal) return write(target, ...rest);
            if (moment === 'after') await write(target, ...rest);
            throw new ApiError(0, 'killed');
          };
        }
        world.edit('Secret', 'keys', { data: both().data });
        world.edit('Repository', 'main', { metadata: { annotations: { [annotations.reverifyRequestedAt]: 'now' } } });
        let password = 'previous';
        for (let turn = 0; turn < 6; turn++) {
          await world.pass({ faults: true }).catch(() => {});
          expect(state(world) === 'True/PasswordChanged' && password).not.toBe('previous');
          if (connects(world).length > 0)
            await world.finishJob('main-discovery', connected({ password, catalog: undefined }));
          if (world.open('password').length === 0) continue;
          password = 'present';
          await world.finishJob('main-password', { ok: true });
        }
        expect([state(world), password], `write ${fatal}`).toEqual(['True/PasswordChanged', 'present']);
        expect(writes).toBeGreaterThan(5);
      }
    },
  );

  it('is not made through a ReadOnly object', async () => {
    const world = new BackupsWorld({});
    world.edit('Repository', 'main', { spec: { mode: 'ReadOnly' } });
    await world.list([]);
    await begin(world);
    expect([state(world), world.open('password')]).toEqual(['False/RepositoryReadOnly', []]);
  });
});
