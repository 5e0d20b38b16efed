// scan, and password change.
import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { outputOf, type RepositoryFlags } from '../base/flags.ts';
import { type Io, UsageError } from '../base/io.ts';
import { startPass } from '../cluster/operator.ts';
import { repositoryRefOf } from '../cluster/read.ts';
import { carryOutPasswordChange, planPasswordChange, standingOfPasswordChange } from '../life-cycle/password.ts';
import { chooseRepository, readAgain } from '../life-cycle/repositories.ts';
import { lookAtScan, requestScan, SCAN_EFFECTS } from '../life-cycle/scan.ts';
import { OBJECT_FORMATS } from '../report/print.ts';
import { type ConsentFlags, hasConsent, printEffects } from './consent.ts';
import type { Invocation } from './flags/on-cluster.ts';
import type { WaitFlags } from './flags/options.ts';
import { announce, printObjects } from './output.ts';
import { awaitRuns, type Standing } from './wait.ts';

export async function scan(invocation: Invocation<RepositoryFlags & WaitFlags>): Promise<void> {
  const { cluster, flags, io } = invocation;
  const format = outputOf(flags, OBJECT_FORMATS);
  const repository = await chooseRepository(cluster, repositoryRefOf(flags));
  printEffects(invocation, SCAN_EFFECTS);
  const token = await requestScan(cluster, repository);
  announce(invocation, repository, 'scan requested');
  await startPass(cluster, io);
  if (flags.wait) await awaitRuns(invocation, [{ label: 'scan', look: () => lookAtScan(cluster, repository, token) }]);
  printObjects(io, format, [await readAgain(cluster, repository)]);
}

export async function passwordChange(
  invocation: Invocation<RepositoryFlags & WaitFlags & ConsentFlags & { fromFile?: string }>,
): Promise<void> {
  const { cluster, flags, io } = invocation;
  const format = outputOf(flags, OBJECT_FORMATS);
  const password = flags.fromFile === undefined ? undefined : await readPassword(flags.fromFile, io);
  const repository = await chooseRepository(cluster, repositoryRefOf(flags));
  const change = await planPasswordChange(cluster, repository, password);
  printEffects(invocation, change.effects);
  if (!(await hasConsent(invocation))) return;
  const token = await carryOutPasswordChange(cluster, change);
  announce(invocation, repository, 'password change requested');
  await startPass(cluster, io);
  const look = async (): Promise<Standing> =>
    standingOfPasswordChange(await readAgain(cluster, repository), change, token);
  if (flags.wait) await awaitRuns(invocation, [{ label: 'password change', look }]);
  printObjects(io, format, [await readAgain(cluster, repository)]);
}

/** The name is not repeated, in case it is the password itself. */
async function readPassword(file: string, io: Io): Promise<string> {
  if (file === '-') return text(io.stdin);
  return readFile(file, 'utf8').catch(() => Promise.reject(new UsageError('The file of --from-file cannot be read.')));
}
