import { outputOf } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import { startPass } from '../cluster/operator.ts';
import {
  carryOutRenaming,
  followRenaming,
  planRenaming,
  readForRenaming,
  requireRenamable,
} from '../life-cycle/rename.ts';
import { OBJECT_FORMATS } from '../report/print.ts';
import { type ConsentFlags, hasConsent, printEffects } from './consent.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { announce, printObjects } from './output.ts';
import { awaitRuns } from './wait.ts';

interface RenameFlags extends ConsentFlags, WaitFlags {
  toNamespace?: string;
  claim?: string[];
}

export async function rename(invocation: Invocation<RenameFlags>): Promise<void> {
  const { cluster, flags, io } = invocation;
  const format = outputOf(flags, OBJECT_FORMATS);
  const [old = '', name = old] = invocation.args;
  const to = { name, namespace: flags.toNamespace ?? cluster.namespace, claims: new Map(flags.claim?.map(pairOf)) };
  const renaming = await planRenaming(await readForRenaming(cluster, old), to);
  if (!flags.dryRun) await requireRenamable(cluster, renaming);
  printEffects(invocation, renaming.effects);
  printObjects(io, format, renaming.manifests);
  if (!(await hasConsent(invocation))) return;
  await carryOutRenaming(cluster, renaming);
  for (const manifest of renaming.manifests) announce(invocation, manifest, 'applied');
  if (renaming.replaces) announce(invocation, renaming.policy, 'deleted');
  await startPass(cluster, io);
  if (flags.wait) await awaitRuns(invocation, [{ label: 'rename', look: followRenaming(cluster, renaming) }]);
}

function pairOf(text: string): [string, string] {
  const [, old, name] = /^([^=]+)=([^=]+)$/.exec(text) ?? [];
  if (!old || !name) throw new UsageError(`--claim "${text}" is no pair of names. Write old=new.`);
  return [old, name];
}
