import { pathSteps } from '@kopiur/shared/path';
import { remember } from '@kopiur/shared/remember';
import type { Located, Reported } from '../../report/formats.ts';
import { countLines, type Document, mayHoldSecret } from './documents.ts';
import { namespaceOf, textAt } from './manifest.ts';
import { outlineOf } from './outline.ts';
import type { Problem } from './problem.ts';
import type { Step } from './steps.ts';

/** These are about a key, or about a value as a whole. */
const AT_THE_KEY = /unknown-field|retired-field|required|policy-unscheduled/;

/** Each distinct problem with its place, in the order of the input. */
export function locate(problems: readonly Problem[], namespace: string, files: readonly string[]): Located[] {
  const order = new Map(files.map((file, index) => [file, index]));
  const rankOf = ({ finding }: Located): number => order.get(finding.file) ?? order.size;
  const located = problems.map((problem) => locateOne(problem, namespace));
  return [...new Map(located.map((each) => [JSON.stringify(each.finding), each])).values()].sort(
    (a, b) => rankOf(a) - rankOf(b) || a.finding.line - b.finding.line || a.finding.column - b.finding.column,
  );
}

function locateOne(problem: Problem, namespace: string): Located {
  const { severity, layer, code, field, message, document, manifest } = problem;
  const { starts, isSecret } = remember(lines, document, () => ({
    starts: lineStarts(document.text),
    isSecret: mayHoldSecret(document),
  }));
  const offset = problem.offset ?? offsetAt(document, [...(manifest?.base ?? []), ...pathSteps(field)], code);
  const index = lineAt(starts, offset);
  const start = starts[index] ?? 0;
  const finding: Reported = {
    severity,
    layer,
    code,
    field,
    message,
    file: document.source.name,
    line: document.line + index,
    column: offset - start + 1,
    kind: (manifest && textAt(manifest, 'kind')) ?? null,
    namespace: (manifest && namespaceOf(manifest, namespace)) ?? null,
    name: (manifest && textAt(manifest, 'metadata', 'name')) ?? null,
  };
  const excerpt = isSecret
    ? undefined
    : document.text.slice(start, (starts[index + 1] ?? Number.POSITIVE_INFINITY) - 1);
  return { finding, isFile: document.source.isFile, excerpt };
}

export function offsetAt(document: Document, steps: readonly Step[], code: string): number {
  const { key, value, exact, isScalar } = outlineOf(document).place(steps);
  const onOneLine = countLines(document.text.slice(key, value)) === 0;
  return exact && isScalar && onOneLine && !AT_THE_KEY.test(code) ? value : key;
}

const lines = new WeakMap<Document, { starts: number[]; isSecret: boolean }>();

function lineStarts(text: string): number[] {
  return [0, ...Array.from(text.matchAll(/\n/g), ({ index }) => index + 1)];
}

/** By bisection: a List may be one document of a million lines. */
function lineAt(starts: readonly number[], offset: number): number {
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if ((starts[middle] ?? 0) <= offset) low = middle;
    else high = middle - 1;
  }
  return low;
}
