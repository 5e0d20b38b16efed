// Runs the bundled mover as a pod would, with the real kopia, in folders of its own.
import { chmod, copyFile, cp, link, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { decodeResult, encodeOrder, ORDER_ENV } from '@kopiur/shared/mover/protocol';
import { build } from 'esbuild';
import { execa } from 'execa';
import { afterAll, beforeAll, expect } from 'vitest';
import { projectRoot, tool } from '../tools/tools.ts';

const PASSWORD = 'correct-horse-battery';
export const IDENTITY = { username: 'app', hostname: 'media', sourcePath: '/pvc/data' };
const PREFIX = 'KOPIUR_REPO_';

let root = '';
let template: Promise<TestRepository> | undefined;

export const moverFile = () => path.join(root, 'mover.mjs');

/** Call once in each test file. The programs go where any uid can run them. */
export function useMover(...programs) {
  beforeAll(async () => {
    root = await mkdtemp(path.join(tmpdir(), 'kopiur-mover-test-'));
    await chmod(root, 0o755);
    await mkdir(path.join(root, 'bin'));
    for (const name of ['kopia', ...programs]) {
      const [source, target] = [await tool(name), path.join(root, 'bin', name)];
      await link(source, target).catch(() => copyFile(source, target));
    }
    await build({
      entryPoints: [path.join(projectRoot, 'mover/src/main.ts')],
      outfile: moverFile(),
      bundle: true,
      platform: 'node',
      format: 'esm',
      banner: { js: "import { createRequire as __r } from 'node:module'; const require = __r(import.meta.url);" },
    });
  }, 900_000);
  afterAll(() => rm(root, { recursive: true, force: true }));
}

/** A new folder that anyone may write to, holding the given files. */
export async function folder(files = {}) {
  const made = await mkdtemp(path.join(root, 'kopiur-folder-'));
  await chmod(made, 0o777);
  for (const [name, content] of Object.entries(files)) {
    await mkdir(path.dirname(path.join(made, name)), { recursive: true });
    await writeFile(path.join(made, name), content);
  }
  return made;
}

/** A folder with room for 2 MiB. It needs root. */
export async function smallVolume({ onTestFinished }) {
  const directory = await folder();
  await execa('mount', ['-t', 'tmpfs', '-o', 'size=2m', 'tmpfs', directory]);
  onTestFinished(() => execa('umount', [directory]));
  return directory;
}

/** Starts a mover. `done` gives its result, with its exit code and log beside it. */
export async function startMover(order, { env = {}, ...spawnOptions } = {}) {
  const scratch = await folder();
  const messageFile = path.join(scratch, 'termination-log');
  const child = execa(process.execPath, [moverFile()], {
    ...spawnOptions,
    cwd: scratch,
    reject: false,
    forceKillAfterDelay: false,
    all: true,
    extendEnv: false,
    env: {
      PATH: path.join(root, 'bin'),
      TMPDIR: scratch,
      KOPIUR_LOG_LEVEL: 'debug',
      KOPIUR_TERMINATION_LOG: messageFile,
      [ORDER_ENV]: encodeOrder(order),
      ...env,
    },
  });
  const done = child.then(async ({ exitCode, all: log }) => {
    const message = await readFile(messageFile, 'utf8').catch(() => undefined);
    const result = await decodeResult(order.op, message, async () => log);
    expect(result, log).toBeDefined();
    expect(exitCode === 0, log).toBe(result.ok);
    return { ...result, exitCode, log, message, scratch };
  });
  return { child, done };
}

export async function runMover(order, options) {
  return (await startMover(order, options)).done;
}

/** One repository, with its Secret. Every run checks that no value of that Secret comes out. */
export class TestRepository {
  static async on(backend, keys = {}, connection = {}) {
    const cache = { directory: await folder() };
    const secret = { KOPIA_PASSWORD: PASSWORD, ...keys };
    return new TestRepository({ backend, readOnly: false, envPrefix: PREFIX, cache, ...connection }, secret);
  }

  /** Created, on a folder. Each is a copy of one that is made once, which saves eight runs of kopia. */
  static async created() {
    template ??= folder().then(async (path) => (await TestRepository.on({ filesystem: { path } })).create());
    const original = await template;
    const copy = await folder();
    await cp(original.path, copy, { recursive: true });
    return TestRepository.on({ filesystem: { path: copy } }, {}, { uniqueId: original.connection.uniqueId });
  }

  constructor(connection, secret, options = {}) {
    Object.assign(this, { connection, secret, options });
  }

  get path() {
    return this.connection.backend.filesystem.path;
  }

  /** The same repository, reached in another way. */
  with({ secret, options, ...connection }) {
    return new TestRepository({ ...this.connection, ...connection }, { ...this.secret, ...secret }, options);
  }

  start(order) {
    return startMover(
      { repository: this.connection, ...order },
      { ...this.options, env: { ...this.options?.env, ...this.env } },
    );
  }

  get env() {
    const { envPrefix } = this.connection;
    return Object.fromEntries(Object.entries(this.secret).map(([key, value]) => [envPrefix + key, value]));
  }

  async run(order) {
    const result = await (await this.start(order)).done;
    for (const value of Object.values(this.secret).filter((text) => text.trim())) {
      expect(result.log + result.message).not.toContain(value.trim());
    }
    return result;
  }

  async succeed(order) {
    const result = await this.run(order);
    expect(result.failure).toBeUndefined();
    return result;
  }

  async create(order = {}) {
    const { created, uniqueId } = await this.succeed({ op: 'bootstrap', create: {}, ...order });
    expect(created).toBe(true);
    this.connection.uniqueId = uniqueId;
    return this;
  }

  async backUp(mountPath, order = {}) {
    return (await this.succeed(backupOrder(mountPath, order))).snapshot;
  }

  async restore(snapshot, order = {}) {
    const targetPath = order.targetPath ?? (await folder());
    return { ...(await this.succeed({ op: 'restore', snapshot, targetPath, ...order })), targetPath };
  }

  /** Plain kopia on a filesystem repository, as a person would run it. */
  async kopia(...args) {
    const run = (...words) =>
      execa(path.join(root, 'bin/kopia'), ['--no-auto-maintenance', '--disable-file-logging', ...words], {
        extendEnv: false,
        env: { HOME: this.home, KOPIA_PASSWORD: this.secret.KOPIA_PASSWORD, KOPIA_CHECK_FOR_UPDATES: 'false' },
      });
    if (!this.home) {
      this.home = await folder();
      const verb = args[0] === 'create' ? 'create' : 'connect';
      await run('repository', verb, 'filesystem', `--path=${this.path}`, '--content-cache-size-mb=0');
    }
    return args[0] === 'create' ? '' : (await run(...args)).stdout;
  }

  async manifests() {
    return JSON.parse(await this.kopia('snapshot', 'list', '--all', '--json'));
  }
}

export function backupOrder(mountPath, order = {}) {
  return {
    op: 'backup',
    snapshotUid: crypto.randomUUID(),
    identity: IDENTITY,
    mountPath,
    policyName: 'app',
    recorded: { schema: 1, src: 'defaults', fsGroup: 65532 },
    settings: {},
    ...order,
  };
}

/** Every entry below a folder, sorted. */
export async function entriesOf(top) {
  const { stdout } = await execa('find', ['.', '-mindepth', '1'], { cwd: top, lines: true });
  return stdout.map((line) => line.slice(2)).sort();
}

/** The files of a filesystem repository's packs: `p` for those of file data, `q` for folders and manifests. */
export async function packsOf({ path: top }, kind = 'p') {
  const names = await readdir(top, { recursive: true });
  return names.filter((name) => name.startsWith(kind) && name.endsWith('.f')).map((name) => path.join(top, name));
}

export function expectFailure(result, kopiaErrorClass, text = '') {
  expect(result.failure, result.log).toMatchObject({ kopiaErrorClass, message: expect.stringContaining(text) });
}

/** The kopia commands that a run started, from its debug log. */
export function stepsOf({ log }) {
  return [...log.matchAll(/running kopia step="?([^"\n]*)/g)].map(([, step]) => step);
}
