// The mover against plain kopia, on 2 GiB in 50,000 files and a repository in a local folder.
import { randomBytes, randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { decodeResult, encodeOrder, ORDER_ENV } from '@kopiur/shared/mover/protocol';
import { execa } from 'execa';
import { projectRoot, tool } from '../tools/tools.ts';
import { usageOf } from './usage.ts';

export const needs = 'nothing';

const [FILES, BYTES] = [50_000, 2 * 2 ** 30];

function writeTree(folder) {
  for (let file = 0; file < FILES; file += 1) {
    const parent = path.join(folder, `${file % 250}`);
    if (file < 250) mkdirSync(parent, { recursive: true });
    writeFileSync(path.join(parent, `${file}`), randomBytes(Math.round(BYTES / FILES)));
  }
}

export async function measure() {
  const [root, kopia] = [await mkdtemp(path.join(tmpdir(), 'kopiur-bench-')), await tool('kopia')];
  const fresh = (name = randomUUID()) => mkdirSync(path.join(root, name), { recursive: true }) ?? path.join(root, name);
  const source = fresh('source');
  writeTree(source);

  /** Like a pod, each run starts with an empty cache. */
  async function mover(order) {
    const message = path.join(fresh(), 'result');
    const repository = {
      backend: { filesystem: { path: fresh('ours') } },
      readOnly: false,
      envPrefix: 'R_',
      cache: { directory: fresh() },
    };
    const env = {
      PATH: path.dirname(kopia),
      TMPDIR: fresh(),
      R_KOPIA_PASSWORD: 'bench',
      KOPIUR_TERMINATION_LOG: message,
    };
    await execa('sync');
    const usage = await usageOf([path.join(projectRoot, 'dist/mover.js')], {
      ...env,
      [ORDER_ENV]: encodeOrder({ ...order, repository }),
    });
    return { ...usage, ...(await decodeResult(order.op, await readFile(message, 'utf8'))) };
  }

  async function plain(verb, ...args) {
    const run = execa({
      env: { HOME: fresh(), KOPIA_PASSWORD: 'bench', KOPIA_CHECK_FOR_UPDATES: 'false' },
      extendEnv: false,
    });
    await execa('sync');
    const connected = await run(kopia, ['repository', verb, 'filesystem', `--path=${fresh('theirs')}`]);
    const { durationMs, stdout } = await run(kopia, [
      '--no-auto-maintenance',
      '--disable-file-logging',
      '--no-progress',
      ...args,
    ]);
    return { ms: connected.durationMs + durationMs, stdout };
  }

  const figures = [];
  function compare(work, ours, theirs) {
    const baseline = { name: 'plain kopia', value: theirs.ms / 1000 };
    figures.push({
      name: `2 GiB in 50,000 files: ${work}`,
      unit: 's',
      value: ours.ms / 1000,
      baseline,
      atMost: 1.1 * baseline.value + 1,
    });
    return { ...ours, id: theirs.stdout && JSON.parse(theirs.stdout).id };
  }

  try {
    await mover({ op: 'bootstrap', create: {} });
    await plain('create', 'repository', 'status');
    const identity = { username: 'app', hostname: 'bench', sourcePath: '/pvc/data' };
    const order = {
      op: 'backup',
      identity,
      mountPath: source,
      policyName: 'app',
      recorded: { schema: 1, src: 'defaults' },
      settings: {},
    };
    const backUp = async (work) =>
      compare(
        work,
        await mover({ ...order, snapshotUid: randomUUID() }),
        await plain('connect', 'snapshot', 'create', '--json', source),
      );
    const first = await backUp('first backup');
    await backUp('unchanged backup');
    const restored = await mover({ op: 'restore', snapshot: first.snapshot, targetPath: fresh() });
    compare('restore', restored, await plain('connect', 'snapshot', 'restore', first.id, fresh()));
    return [
      ...figures,
      {
        name: "the mover's own peak memory, beside kopia's",
        unit: 'MiB',
        value: Math.max(first.mib, restored.mib),
        atMost: 50,
      },
    ];
  } finally {
    await rm(root, { recursive: true });
  }
}
