// Runs the benchmarks and prints one table. A benchmark is a file NAME.bench.ts in this folder:
//
//   export const needs = 'api'; // or 'nothing', or 'cluster'
//   export async function measure({ api }) {
//     return [{ name: 'idle pass', unit: 'ms', value: 310, baseline: { name: 'bare Node', value: 58 }, atMost: 1000 }];
//   }
//
// `baseline` and the target are optional. The target is one of atMost, atLeast, ratioAtMost and ratioAtLeast.
// With 'cluster', the benchmark runs as under `npm run cluster`, and can use the kit in ../cluster/kit.ts. The chart has
// its defaults, but for the `values` that the benchmark exports.
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { cpus, loadavg, tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { withCluster } from '../cluster/launch.ts';
import { progress, projectRoot } from '../tools/tools.ts';

const folder = path.join(projectRoot, 'test/bench');
const SUFFIX = '.bench.ts';
const number = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 }).format;

/** Each benchmark gets a process of its own, so that none inherits another's heap. */
async function figuresOf(name, scratch) {
  const [file, output] = [path.join(folder, name + SUFFIX), path.join(scratch, name)];
  const command = [process.execPath, '--import', 'tsx', path.join(folder, 'measure.ts'), file, output];
  const { needs, values } = await import(file);
  const status =
    needs === 'cluster'
      ? await withCluster(command, { values })
      : (await execa(command[0], command.slice(1), { stdio: 'inherit', reject: false })).exitCode;
  return status === 0 ? JSON.parse(await readFile(output, 'utf8')) : undefined;
}

function judge({ value, unit, baseline, atMost, atLeast, ratioAtMost, ratioAtLeast }) {
  const ratio = value / baseline?.value;
  if (atMost !== undefined) return { target: `≤ ${number(atMost)} ${unit}`, met: value <= atMost };
  if (atLeast !== undefined) return { target: `≥ ${number(atLeast)} ${unit}`, met: value >= atLeast };
  if (ratioAtMost !== undefined) return { target: `≤ ${ratioAtMost}×`, met: ratio <= ratioAtMost };
  if (ratioAtLeast !== undefined) return { target: `≥ ${ratioAtLeast}×`, met: ratio >= ratioAtLeast };
  return { target: '', met: true };
}

function row(figure) {
  const { name, value, unit, baseline } = figure;
  const { target, met } = judge(figure);
  const compared = baseline
    ? [`${number(baseline.value)} ${unit} (${baseline.name})`, `${number(value / baseline.value)}×`]
    : ['', ''];
  return [name, `${number(value)} ${unit}`, ...compared, met ? target : `${target} MISSED`];
}

function table(rows) {
  const widths = rows[0].map((_, column) => Math.max(...rows.map((cells) => cells[column].length)));
  const line = (cells) => `| ${cells.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`;
  return [rows[0], widths.map((width) => '-'.repeat(width)), ...rows.slice(1)].map(line).join('\n');
}

/** Resolves to an exit status: 1 if a benchmark failed or missed its target. */
export async function runBenchmarks(wanted) {
  const known = (await readdir(folder))
    .filter((file) => file.endsWith(SUFFIX))
    .map((file) => path.basename(file, SUFFIX));
  const unknown = wanted.filter((name) => !known.includes(name));
  if (unknown.length > 0)
    throw new Error(`There is no benchmark ${unknown.join(', ')}. Choose from: ${known.join(', ')}`);
  const machine = `${cpus().length} × ${cpus()[0].model}, Node ${process.versions.node}, load ${number(loadavg()[0])} at the start`;
  const scratch = await mkdtemp(path.join(tmpdir(), 'kopiur-bench-'));
  const [figures, failed] = [[], []];
  try {
    for (const name of wanted.length > 0 ? wanted : known) {
      progress(`benchmark ${name}`);
      const measured = await figuresOf(name, scratch).catch((error) => console.error(error.message));
      for (const figure of measured ?? []) progress(row(figure).filter(Boolean).join(', '));
      if (measured) figures.push(...measured);
      else failed.push(name);
    }
  } finally {
    await rm(scratch, { recursive: true });
  }
  console.log(
    `\n${table([['Benchmark', 'Figure', 'Baseline', 'Ratio', 'Target'], ...figures.map(row)])}\n\n${machine}`,
  );
  if (failed.length > 0) console.error(`FAILED: ${failed.join(', ')}`);
  return failed.length === 0 && figures.every((figure) => judge(figure).met) ? 0 : 1;
}
