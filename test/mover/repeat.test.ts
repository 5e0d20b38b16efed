// What the mover does again after a failure that the cache may have caused, and what it must not.
import { chmod, readFile } from 'node:fs/promises';
import path from 'node:path';
import { PERMANENT_FAILURE_EXIT_CODE } from '@kopiur/shared/mover/failure';
import { encodeOrder, ORDER_ENV } from '@kopiur/shared/mover/protocol';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { tool } from '../tools/tools.ts';
import { expectFailure, folder, moverFile, TestRepository, useMover } from './kit.ts';

useMover();

/** A backup, and a kopia whose first `command` does `half` of its work and then finds its cache full. */
async function failingOnce(command, half) {
  const whole = await TestRepository.created();
  const snapshot = await whole.backUp(await folder({ file: 'first half, second half' }));
  const cache = path.join(whole.connection.cache.directory, whole.connection.uniqueId);
  const bin = await folder({
    kopia: `#!/bin/sh
      for last; do :; done
      case "$*" in *"${command}"*)
        if [ ! -e "$0.failed" ]; then
          : > "$0.failed"; ${half}; echo "write ${cache}/contents/ab: no space left on device" >&2; exit 1
        fi
      esac
      exec ${await tool('kopia')} "$@"`,
  });
  await chmod(path.join(bin, 'kopia'), 0o755);
  return { repository: whole.with({ options: { env: { PATH: bin } } }), snapshot, bin };
}

const HALF_A_FILE = `printf 'first half' > "$last/file"`;

describe.concurrent('after its cache failed', () => {
  it.each([
    ['that overwrites', 'snapshot restore', HALF_A_FILE, {}],
    ['that has written nothing', 'list --long', ':', { skipExisting: true }],
  ])('a restore %s starts over', async (_, command, half, options) => {
    const { repository, snapshot } = await failingOnce(command, half);
    const { targetPath, log } = await repository.restore(snapshot, { options });
    expect(log).toContain('starting over');
    expect(await readFile(path.join(targetPath, 'file'), 'utf8')).toBe('first half, second half');
  });

  it.each([{ skipExisting: true }, { overwriteFiles: false }])(
    'a restore with %j, which would keep its own half-written file, fails for good',
    async (options) => {
      const { repository, snapshot } = await failingOnce('snapshot restore', HALF_A_FILE);
      const result = await repository.run({ op: 'restore', snapshot, targetPath: await folder(), options });
      expectFailure(result, 'Unknown', 'may be half-written');
      expect(result.exitCode).toBe(PERMANENT_FAILURE_EXIT_CODE);
    },
  );

  it.each([
    [':', 0, expect.stringContaining('"name":"file"')],
    ['printf half', 1, 'half'],
  ])('a read starts over only if it has printed nothing: %s', async (half, exitCode, stdout) => {
    const { repository, bin } = await failingOnce(' show ', half);
    const [{ rootEntry }] = await repository.manifests();
    const order = encodeOrder({ op: 'session', repository: repository.connection, ttlSeconds: 1 });
    const result = await execa(process.execPath, [moverFile(), 'read', JSON.stringify({ object: rootEntry.obj })], {
      env: { ...repository.env, PATH: bin, [ORDER_ENV]: order },
      reject: false,
    });
    expect({ exitCode: result.exitCode, stdout: result.stdout }).toEqual({ exitCode, stdout });
  });
});
