import { readdirSync, readFileSync } from 'node:fs';
import type { KubeObject } from '@kopiur/shared/reader';
import { parse } from 'yaml';

/** One admission request and the verdict that it must get. */
export interface ConformanceCase {
  name: string;
  /** The file that it came from, without the extension. */
  topic: string;
  /** A label for people. It is not compared with the findings. */
  rule: string;
  /** The whole cluster, as lookups see it. */
  existing: KubeObject[];
  /** The stored object, which makes the request an update. */
  old?: KubeObject;
  object: KubeObject;
  expect: { allowed: boolean; fields?: string[]; warnings?: number };
}

const folder = new URL('./cases/', import.meta.url);

export function loadCases(): ConformanceCase[] {
  return readdirSync(folder)
    .sort()
    .flatMap((file) => {
      const cases: ConformanceCase[] = parse(readFileSync(new URL(file, folder), 'utf8'), { maxAliasCount: -1 });
      return cases.map((each) => ({ ...each, topic: file.replace(/\.yaml$/, ''), existing: each.existing ?? [] }));
    });
}

/** How an answer departs from what the case expects; empty if it conforms. `fields` are the paths of its errors. */
export function departures(
  { expect }: ConformanceCase,
  answer: { allowed: boolean; fields: string[]; warnings: number },
): string[] {
  if (answer.allowed !== expect.allowed) return [answer.allowed ? 'allowed' : `denied at ${answer.fields.join(', ')}`];
  if (answer.allowed) return answer.warnings === (expect.warnings ?? 0) ? [] : [`${answer.warnings} warnings`];
  const missing = (expect.fields ?? []).filter((field) => !answer.fields.some((found) => found.startsWith(field)));
  return missing.map((field) => `no error at ${field}, only at ${answer.fields.join(', ')}`);
}
