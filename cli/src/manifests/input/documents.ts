import type { Source } from './sources.ts';

/** One YAML or JSON document, parsed on its own so that a mistake in it hides nothing in the others. */
export interface Document {
  source: Source;
  text: string;
  /** The line of the source on which it starts, from 1. */
  line: number;
}

/** Cuts where kubectl does: at each line that starts with `---`, and between JSON objects in a row. */
export function splitDocuments(source: Source, text: string): Document[] {
  const cuts = (/^\s*\{\s*"/.test(text) && jsonCuts(text)) || yamlCuts(text);
  let line = 1;
  return [0, ...cuts].flatMap((start, index) => {
    const document = { source, text: text.slice(start, cuts[index]), line };
    line += countLines(document.text);
    return isEmpty(document.text) ? [] : [document];
  });
}

function yamlCuts(text: string): number[] {
  return Array.from(text.matchAll(/\n(?=---(?:\s|$))/g), ({ index }) => index + 1);
}

/** After each object at the top. `undefined` if anything else stands between them, which makes the text YAML. */
function jsonCuts(text: string): number[] | undefined {
  const cuts: number[] = [];
  const next = /\s*(\{|$)/y;
  let [depth, quoted] = [0, false];
  for (const { 0: token, index } of text.matchAll(/\\.|["{}]/g)) {
    if (token === '"') quoted = !quoted;
    else if (!quoted && token === '{') depth += 1;
    else if (!quoted && token === '}' && --depth === 0) {
      next.lastIndex = index + 1;
      const found = next.exec(text);
      if (!found) return undefined;
      if (found[1]) cuts.push(next.lastIndex - 1);
    }
  }
  return cuts.length > 0 ? cuts : undefined;
}

/** Nothing but comments, directives and markers. */
function isEmpty(text: string): boolean {
  return !/^(?!%|(?:---|\.\.\.)[ \t]*(?:#|$))[ \t]*[^\s#]/m.test(text);
}

export function countLines(text: string): number {
  let count = 0;
  for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) count += 1;
  return count;
}

/** Whether its lines must never be shown. Judged by the text, since it may not parse. */
export function mayHoldSecret({ text }: Document): boolean {
  return /\bkind\b\W{0,40}Secret(List)?\b|\bsecretGenerator\b|^\s?["']?(stringData|data)["']?\s*:/im.test(text);
}
