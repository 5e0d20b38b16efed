import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import path from 'node:path';

/** The named file, else those in `KUBECONFIG` that exist, else the home folder's if it does. */
export function kubeconfigPaths(explicit: string | undefined): string[] {
  if (explicit) return [explicit];
  const listed = process.env.KUBECONFIG || path.join(homedir(), '.kube', 'config');
  return listed.split(path.delimiter).filter((file) => existsSync(file));
}
