// How much code each program loads at its start, beside all that it may load later.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { projectRoot } from '../tools/tools.ts';

export const needs = 'nothing';

// The CLI's chunks are ES modules, and the others' are scripts.
const STATIC_IMPORT = /(?:from ?|import ?|(?<!=>__toESM\()require\()"(\.\.?\/[^"]+\.c?js)"/g;
const ANY_IMPORT = /(?:from|import|require) ?\(?"(\.\.?\/[^"]+\.c?js)"/g;

/** In kB at the start. */
const LIMITS = { webhook: 320, controller: 1250, mover: 220, cli: 100 };

function kilobytesReached(program, imports) {
  const files = new Set([path.join(projectRoot, `dist/${program}.js`)]);
  if (program !== 'cli') files.add(path.join(projectRoot, `dist/chunks/${program}.cjs`));
  let bytes = 0;
  for (const file of files) {
    const code = readFileSync(file);
    bytes += code.length;
    for (const [, chunk] of String(code).matchAll(imports)) files.add(path.join(path.dirname(file), chunk));
  }
  return bytes / 1000;
}

export function measure() {
  return Object.entries(LIMITS).map(([program, atMost]) => ({
    name: `bundles: ${program}, loaded at the start`,
    unit: 'kB',
    value: kilobytesReached(program, STATIC_IMPORT),
    baseline: { name: 'with all that it loads on demand', value: kilobytesReached(program, ANY_IMPORT) },
    atMost,
  }));
}
