import type { Command } from 'commander';
import type { GlobalFlags } from '../../base/flags.ts';
import { type Io, UsageError } from '../../base/io.ts';
import type { Cluster } from '../../cluster/connect.ts';

/** All that a command gets: its flags, its arguments, and the cluster. */
export interface Invocation<Flags extends GlobalFlags> {
  cluster: Cluster;
  flags: Flags;
  args: string[];
  io: Io;
}

export function onCluster<Flags extends GlobalFlags>(...parts: Parameters<typeof clusterAction<Flags>>): void {
  parts[0].action(clusterAction(...parts));
}

/** A command's action, whose code and whose client are loaded only when it runs. */
export function clusterAction<Flags extends GlobalFlags>(
  command: Command,
  io: Io,
  load: () => Promise<(invocation: Invocation<Flags>) => Promise<void>>,
  { lists = false } = {},
): () => Promise<void> {
  return async () => {
    const flags = command.optsWithGlobals<Flags>();
    if (flags.allNamespaces && !lists) throw new UsageError('-A is only for commands that list. Use -n.');
    if (flags.allNamespaces && flags.namespace) throw new UsageError('-A and -n exclude each other. Use one of them.');
    const [{ withCluster }, act] = await Promise.all([import('../../cluster/connect.ts'), load()]);
    await withCluster(flags, io, (cluster) => act({ cluster, flags, args: command.args, io }));
  };
}
