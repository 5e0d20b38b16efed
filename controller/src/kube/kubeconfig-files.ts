// Finds and merges kubeconfig files as kubectl does. client-node lets the last file win, which means another cluster.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { load } from 'js-yaml';
import * as v from 'valibot';
import { kubeconfigPaths } from './kubeconfig-paths.ts';

/** kubectl takes an empty value for none. */
const text = v.pipe(
  v.nullish(v.string(), ''),
  v.transform((value) => value || undefined),
);
const flag = v.nullish(v.boolean(), false);
const list = <Item extends v.GenericSchema>(item: Item) => v.nullish(v.array(item), []);
const Extensions = list(v.object({ name: text, extension: v.optional(v.unknown()) }));

const Cluster = v.object({
  server: text,
  'certificate-authority': text,
  'certificate-authority-data': text,
  'insecure-skip-tls-verify': flag,
  'tls-server-name': text,
  'proxy-url': text,
  extensions: Extensions,
});
export type ClusterEntry = v.InferOutput<typeof Cluster>;

const Exec = v.object({
  apiVersion: text,
  command: text,
  args: list(v.string()),
  env: list(v.object({ name: v.string(), value: text })),
  installHint: text,
  interactiveMode: text,
  provideClusterInfo: flag,
});
export type ExecEntry = v.InferOutput<typeof Exec>;

export const User = v.object({
  'client-certificate': text,
  'client-certificate-data': text,
  'client-key': text,
  'client-key-data': text,
  token: text,
  tokenFile: text,
  username: text,
  password: text,
  as: text,
  'as-uid': text,
  'as-groups': list(v.string()),
  'as-user-extra': v.nullish(v.record(v.string(), v.array(v.string())), {}),
  'auth-provider': v.nullish(v.unknown()),
  exec: v.nullish(Exec),
});
export type UserEntry = v.InferOutput<typeof User>;

const Context = v.object({ cluster: text, user: text, namespace: text });
const name = v.nullish(v.string(), '');

const File = v.nullish(
  v.object({
    'current-context': text,
    clusters: list(v.object({ name, cluster: v.nullish(Cluster, {}) })),
    users: list(v.object({ name, user: v.nullish(User, {}) })),
    contexts: list(v.object({ name, context: v.nullish(Context, {}) })),
  }),
  {},
);
export type Entries = v.InferOutput<typeof File>;

/** The entries of all files, in the order of the files. The first of a name is the one that counts. */
export function readKubeconfigs(explicit: string | undefined): Entries {
  const files = kubeconfigPaths(explicit).map(readFile);
  return {
    'current-context': files.map((file) => file['current-context']).find(Boolean),
    clusters: files.flatMap(({ clusters }) => clusters),
    users: files.flatMap(({ users }) => users),
    contexts: files.flatMap(({ contexts }) => contexts),
  };
}

/** Paths count from the file that holds them. */
function readFile(file: string): Entries {
  const parsed = v.safeParse(File, load(readFileSync(file, 'utf8')));
  // The value is not quoted: it may be a credential.
  if (!parsed.success) throw new Error(`${file} has a wrong value at ${v.getDotPath(parsed.issues[0]) ?? 'its top'}.`);
  const beside = (named: string | undefined): string | undefined => named && path.resolve(path.dirname(file), named);
  for (const { cluster } of parsed.output.clusters) {
    cluster['certificate-authority'] = beside(cluster['certificate-authority']);
  }
  for (const { user } of parsed.output.users) {
    for (const key of ['client-certificate', 'client-key', 'tokenFile'] as const) user[key] = beside(user[key]);
    // A bare name is looked up on PATH.
    const { exec } = user;
    if (exec?.command && exec.command !== path.basename(exec.command)) exec.command = beside(exec.command);
  }
  return parsed.output;
}
