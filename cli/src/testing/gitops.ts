// Planting a mistake in a repository, and reading where it is reported.
import { folderWith, kopiur } from './cli.ts';

export function edited(files: Record<string, string>, file: string, from: string, to: string): Record<string, string> {
  if (!files[file]?.includes(from)) throw new Error(`${file} does not have ${from}`);
  return { ...files, [file]: files[file].replace(from, () => to) };
}

/** `file:line` of the last line that holds `text`. */
export function lineOf(files: Record<string, string>, file: string, text: string): string {
  return `${file}:${(files[file] ?? '').split('\n').findLastIndex((line) => line.includes(text)) + 1}`;
}

/** The report on a folder, with `found` holding `severity code file:line` for each finding. */
export async function validateAt(at: (name?: string) => string, target = '', ...flags: string[]) {
  const result = await kopiur(['validate', '--gitops', at(target), '-o', 'json', ...flags], { env: process.env });
  if (!result.stdout) throw new Error(result.stderr);
  const report = JSON.parse(result.stdout);
  const found = report.findings.map(
    (each) => `${each.severity} ${each.code} ${each.file.replace(`${at()}/`, '')}:${each.line}`,
  );
  return { ...result, ...report, found };
}

export const validateFiles = (files, target = '', ...flags: string[]) =>
  validateAt(folderWith(files), target, ...flags);
