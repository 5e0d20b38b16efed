// A check that cannot fail proves nothing. Each entry removes one safeguard from a copy of the controller, and
// names the scenario that should notice.
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { projectRoot } from '../tools/tools.ts';

const breakages = [
  ['retention ignores pins', 'policy/history.ts', 'pinned: snapshot.spec.pin', 'pinned: false', 'a pin'],
  [
    'deleting a schedule erases its history',
    'deletion/pending.ts',
    'if (!owner) return false;',
    'return false;',
    'a pin',
  ],
  ['the breaker never holds', 'deletion/breaker.ts', 'pending.length < threshold', 'true', 'bulk'],
  ['a slot is named after the clock', 'schedule/fire.ts', 'nameStamp(slot)', 'nameStamp(round.now)', 'a pin'],
  [
    'after-hooks are skipped on deletion',
    'snapshot/close.ts',
    'await thaw(draft)',
    'draft.object.metadata.deletionTimestamp ? undefined : await thaw(draft)',
    'policy deleted',
  ],
  [
    'a failed listing reads as no snapshot',
    'restore/ask.ts',
    "answer?.outcome === 'none'",
    "answer?.outcome !== 'error'",
    'rebuilt',
  ],
  [
    'a volume is handed over before it is filled',
    'restore/handshake.ts',
    'if (isEmpty(fill)) return offerVolume(fill);',
    'return offerVolume(fill);',
    'rebuilt',
  ],
];

/** Whether the simulation caught them all. */
export async function breakEachSafeguard() {
  const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-sim-'));
  const outfile = path.join(folder, 'run.mjs');
  let caught = 0;
  for (const [name, file, safeguard, without, scenario] of breakages) {
    const source = path.join(projectRoot, 'controller/src', file);
    const text = await readFile(source, 'utf8');
    if (!text.includes(safeguard)) throw new Error(`${file} no longer holds ${safeguard}. Update breakages.ts.`);
    const replace = (bundler) =>
      bundler.onLoad({ filter: /\.ts$/ }, (load) =>
        load.path === source ? { contents: text.replace(safeguard, without), loader: 'ts' } : undefined,
      );
    await build({
      entryPoints: [path.join(projectRoot, 'test/sim/run.ts')],
      outfile,
      bundle: true,
      format: 'esm',
      platform: 'node',
      external: ['./breakages.ts'],
      banner: { js: "const require = process.getBuiltinModule('module').createRequire(import.meta.url);" },
      plugins: [{ name: 'break', setup: replace }],
    });
    const { stderr } = await execa(process.execPath, [outfile, '--only', scenario], { reject: false });
    // Only a scenario's own failure counts, and not a bundle that cannot start.
    const finding = /^\w*Error.*?: (".*" with \{.*)$/m.exec(stderr)?.[1];
    console.log(`${finding ? 'caught' : 'MISSED'}: ${name}${finding ? `\n  ${finding}` : ''}`);
    if (finding) caught += 1;
  }
  await rm(folder, { recursive: true });
  return caught === breakages.length;
}
