import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const PROJECT_ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** Of the generated files, those that are missing under `root` or differ there. */
export function outdated(files: Map<string, string>, root: string): string[] {
  const current = (path: string): string | undefined => (existsSync(path) ? readFileSync(path, 'utf8') : undefined);
  return [...files].filter(([path, text]) => current(join(root, path)) !== text).map(([path]) => path);
}
