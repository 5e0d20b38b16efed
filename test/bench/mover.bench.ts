// The mover against plain kopia, on 2 GiB in 50,000 files and a repository in a local folder.
// All of it lies in memory (8 GiB of /dev/shm), since a disk varies by more than the mover adds.
import { randomBytes, randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import path from 'node:path';
import { decodeResult, encodeOrder, ORDER_ENV } from '@kopiur/shared/mover/protocol';
import { execa } from 'execa';
import { tool } from '../tools/tools.ts';
import { asImage } from './as-image.ts';
import { median } from './timing.ts';

export const needs = 'nothing';

const [FILES, BYTES] = [50_000, 2 * 2 ** 30];

function writeTree(folder) {
  for (let file = 0; file < FILES; file += 1) {
    const parent = path.join(folder, `${file % 250}`);
    if (file < 250) mkdirSync(parent, { recursive: true });
    writeFileSync(path.join(parent, `${file}`), randomBytes(Math.round(BYTES / FILES)));
  }
}

/** One first backup, one unchanged backup and one restore by each, in new repositories under `root`. */
async function round(image, root, source) {
  const kopia = await tool('kopia');
  const fresh = (name = randomUUID()) => mkdirSync(path.join(root, name), { recursive: true }) ?? path.join(root, name);
  let uniqueId;

  /** Like a pod, each run starts with an empty cache. */
  async function mover(order) {
    const message = path.join(fresh(), 'result');
    const backend = { filesystem: { path: fresh('ours') } };
    const repository = { backend, uniqueId, readOnly: false, envPrefix: 'R_', cache: { directory: fresh() } };
    const env = {
      PATH: path.dirname(kopia),
      TMPDIR: fresh(),
      R_KOPIA_PASSWORD: 'bench',
      KOPIUR_TERMINATION_LOG: message,
      [ORDER_ENV]: encodeOrder({ ...order, repository }),
    };
    const usage = await image.usageOf('mover', { env });
    return { ...usage, ...(await decodeResult(order.op, await readFile(message, 'utf8'))) };
  }

  async function plain(verb, ...args) {
    const HOME = fresh();
    const run = execa({ env: { HOME, KOPIA_PASSWORD: 'bench', KOPIA_CHECK_FOR_UPDATES: 'false' }, extendEnv: false });
    const connected = await run(kopia, ['repository', verb, 'filesystem', `--path=${fresh('theirs')}`]);
    const quiet = ['--no-auto-maintenance', '--disable-file-logging', '--no-progress'];
    const { durationMs, stdout } = await run(kopia, [...quiet, ...args]);
    await rm(HOME, { recursive: true });
    return { ms: connected.durationMs + durationMs, stdout };
  }

  async function intoNewFolder(restore) {
    const run = await restore(fresh('target'));
    await rm(fresh('target'), { recursive: true });
    return run;
  }

  ({ uniqueId } = await mover({ op: 'bootstrap', create: {} }));
  await plain('create', 'repository', 'status');
  const identity = { username: 'app', hostname: 'bench', sourcePath: '/pvc/data' };
  const order = { op: 'backup', identity, mountPath: source, policyName: 'app', settings: {} };
  const backUp = async () => [
    await mover({ ...order, snapshotUid: randomUUID(), recorded: { schema: 1, src: 'defaults' } }),
    await plain('connect', 'snapshot', 'create', '--json', source),
  ];
  const [first, unchanged] = [await backUp(), await backUp()];
  const restore = [
    await intoNewFolder((targetPath) => mover({ op: 'restore', snapshot: first[0].snapshot, targetPath })),
    await intoNewFolder((target) => plain('connect', 'snapshot', 'restore', JSON.parse(first[1].stdout).id, target)),
  ];
  await rm(root, { recursive: true });
  return { 'first backup': first, 'unchanged backup': unchanged, restore };
}

export async function measure() {
  const root = await mkdtemp('/dev/shm/kopiur-bench-');
  const image = await asImage();
  const bare = await image.bare();
  const rounds = [];
  try {
    writeTree(path.join(root, 'source'));
    while (rounds.length < 3) rounds.push(await round(image, path.join(root, 'round'), path.join(root, 'source')));
  } finally {
    await Promise.all([rm(root, { recursive: true }), image.remove()]);
  }
  const times = Object.keys(rounds[0]).map((work) => {
    const [value, plain] = [0, 1].map((side) => median(rounds.map((runs) => runs[work][side].ms / 1000)));
    const baseline = { name: 'plain kopia', value: plain };
    const atMost = work === 'unchanged backup' ? plain + 0.8 : 1.1 * plain + 1;
    return { name: `2 GiB in 50,000 files: ${work}`, unit: 's', value, baseline, atMost };
  });
  const peak = Math.max(...rounds.flatMap((runs) => Object.values(runs).map(([ours]) => ours.mib)));
  const baseline = { name: 'node -e 0', value: bare.mib };
  return [
    ...times,
    { name: "the mover's own peak memory, beside kopia's", unit: 'MiB', value: peak, baseline, atMost: 50 },
  ];
}
