// Which backup a name means: that of a Snapshot, or the one of a policy that a Restore would choose.

import {
  policyNameOf,
  repositoryKeyOfSnapshot,
  repositoryRefOfSnapshot,
  type Snapshot,
  type SnapshotPolicy,
} from '@kopiur/controller/kube';
import { decideDeletion } from '@kopiur/controller/plan';
import type { RepositoryRef, ResolvedIdentity } from '@kopiur/shared/api';
import { hasSelector } from '@kopiur/shared/fan-out';
import { groupBy } from '@kopiur/shared/group';
import { formatIdentity, resolveIdentity, sourcePathOf } from '@kopiur/shared/identity';
import { Answer } from '@kopiur/shared/mover/resolve';
import { Backups } from '@kopiur/shared/mover/session';
import type { SnapshotLocator } from '@kopiur/shared/mover/stored';
import { keyOfRepository, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import type { RepositoryFlags } from '../base/flags.ts';
import { UsageError } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import { findObject, listKind, onStatus, repositoryRefOf, requireObject } from '../cluster/read.ts';
import type { Origin } from './origin.ts';
import { type Read, readJson } from './read.ts';

/** Any of these says that the name is a policy's. */
export interface Choice extends Pick<RepositoryFlags, 'repository' | 'repositoryKind'> {
  offset?: number | undefined;
  asOf?: string | undefined;
  sourcePath?: string | undefined;
}

export interface PolicySource extends Origin {
  policy: SnapshotPolicy;
  /** Without a path. */
  identity: ResolvedIdentity;
  leaving: Leaving[];
}

/** A backup that is about to be erased. */
interface Leaving {
  id: string;
  /** By retention, which takes that back if its successors are lost. So it may still be the latest. */
  isPruned: boolean;
}

export type Source = (Origin & { locator: SnapshotLocator }) | PolicySource;

/** As many ids as leave room in a request. */
const MAX_LEAVING = 120;

export async function sourceOf(cluster: Cluster, name: string, choice: Choice = {}): Promise<Source> {
  const { offset, asOf, sourcePath } = choice;
  if ([offset, asOf, sourcePath, repositoryRefOf(choice)].some((flag) => flag !== undefined))
    return policySource(cluster, await requireObject(cluster, 'SnapshotPolicy', name), choice);
  const snapshot = await findObject(cluster, 'Snapshot', name);
  if (snapshot) return snapshotSource(cluster, snapshot);
  const policy = await findObject(cluster, 'SnapshotPolicy', name);
  if (policy) return policySource(cluster, policy, choice);
  throw new Error(
    `There is no Snapshot "${name}" in namespace ${cluster.namespace}, and no policy. Check the name, or pass -n.`,
  );
}

export async function snapshotSource(
  cluster: Cluster,
  snapshot: Snapshot,
): Promise<Origin & { locator: SnapshotLocator }> {
  const { metadata, status } = snapshot;
  const ref = repositoryRefOfSnapshot(snapshot);
  if (!ref || !status?.snapshot) {
    throw new Error(
      `Snapshot ${metadata.name} is ${status?.phase ?? 'new'} and has no kopia snapshot. Choose one that has succeeded.`,
    );
  }
  const { kopiaSnapshotID: id, identity } = status.snapshot;
  return {
    repository: await requireObject(cluster, ref.kind, ref.name, ref.namespace),
    namespace: metadata.namespace,
    // One whose own Job ran with no projection had the Secrets beside it.
    projected: status.resolved?.credentialProjection?.enabled ?? (status.job ? false : undefined),
    locator: { id, identity, startTime: status.timing?.startTime },
  };
}

export async function policySource(cluster: Cluster, policy: SnapshotPolicy, choice: Choice): Promise<PolicySource> {
  const ref = chooseRepository(policy, choice);
  const repository = await requireObject(cluster, ref.kind, ref.name, ref.namespace);
  const resolved = await resolveIdentity(policy, repository.spec.identityDefaults);
  if ('problem' in resolved) throw new Error(resolved.problem);
  const { username, hostname } = resolved.identity;
  return {
    repository,
    namespace: policy.metadata.namespace,
    projected: policy.spec.credentialProjection?.enabled ?? false,
    policy,
    identity: { username, hostname },
    leaving: await leavingBackups(cluster, policy, keyOfRepository(repository)),
  };
}

function chooseRepository(policy: SnapshotPolicy, { repository, repositoryKind }: Choice): RepositoryRef {
  const all = policyRepositories(policy);
  const [ref, another] = all.filter(
    ({ name, kind }) => (repository ?? name) === name && (repositoryKind ?? kind) === kind,
  );
  if (ref && !another) return ref;
  const listed = all.map((each) => repositoryKey(each)).join(', ');
  throw new UsageError(`Pass --repository with one of the repositories of policy ${policy.metadata.name}: ${listed}.`);
}

/** A pass asks this of every namespace. A user may read only their own, which is where a policy's Snapshots are. */
async function leavingBackups(cluster: Cluster, policy: SnapshotPolicy, repository: string): Promise<Leaving[]> {
  const { name, namespace } = policy.metadata;
  const leaving: Leaving[] = [];
  for (const snapshot of (await listKind(cluster, 'Snapshot', namespace)).objects) {
    const { metadata, status } = snapshot;
    if (!metadata.deletionTimestamp || !status?.snapshot) continue;
    if (policyNameOf(snapshot) !== name || repositoryKeyOfSnapshot(snapshot) !== repository) continue;
    const owner = metadata.ownerReferences?.find(({ kind }) => kind === 'SnapshotSchedule');
    const schedule =
      owner &&
      (await cluster.api
        .get({ ...owner, kind: 'SnapshotSchedule', namespace })
        .catch(onStatus([403], { metadata: owner })));
    const around = {
      namespaceTerminating: false,
      onNamespaceDelete: undefined,
      scheduleGone: schedule?.metadata.uid !== owner?.uid,
    };
    const decision = decideDeletion(snapshot, around);
    if (decision.outcome === 'erase')
      leaving.push({ id: status.snapshot.kopiaSnapshotID, isPruned: !decision.external });
  }
  // Names end in their time, and the newest matter most.
  return leaving.slice(-MAX_LEAVING);
}

/** By path, the backups of each of the policy's volumes that a Restore would count. */
export async function historiesOf(
  read: Read,
  source: PolicySource,
  sourcePath?: string,
): Promise<Map<string, Backups>> {
  const { identity, leaving } = source;
  const paths = sourcePath === undefined ? pathsOf(source.policy) : [sourcePath];
  const requests = paths?.map((each) => ({ ...identity, sourcePath: each })) ?? [identity];
  const backups: Backups[] = [];
  for (const history of requests) backups.push(await readJson(read, { history }, Backups));
  const staying = backups.flat().filter(({ snapshot }) => !leaving.some(({ id }) => id === snapshot.id));
  if (staying.length === 0)
    throw new Error(`The repository holds no backup of ${requests.map(formatIdentity).join(' or ')}.`);
  return groupBy(staying, ({ snapshot }) => snapshot.identity.sourcePath);
}

/** Not known for a selector, whose claims may be gone. */
function pathsOf(policy: SnapshotPolicy): string[] | undefined {
  return hasSelector(policy)
    ? undefined
    : [...new Set(policy.spec.sources?.flatMap((each) => sourcePathOf(each) ?? []))];
}

export type Chosen = Extract<Answer, { outcome: 'found' }>;

/** The mover answers with the code that answers a Restore. */
export async function chooseBackup(read: Read, source: PolicySource, choice: Choice = {}): Promise<Chosen> {
  const { policy } = source;
  const { offset, asOf } = choice;
  const leaving = source.leaving.filter(({ isPruned }) => !isPruned || asOf || offset).map(({ id }) => id);
  const identity = { ...source.identity, sourcePath: choice.sourcePath ?? (await onlyPath(read, source)) };
  const question = { key: '', identity, offset, asOf, leaving, passOverEmpty: policy.spec.collapseGuard !== false };
  const answer = await readJson(read, { question }, Answer);
  if (answer.outcome === 'found') return answer;
  if (answer.outcome === 'error') throw new Error(answer.message);
  const [history = []] = (await historiesOf(read, source, identity.sourcePath)).values();
  const span = `${history.length} backup(s), from ${history.at(-1)?.snapshot.endTime} to ${history[0]?.snapshot.endTime}`;
  throw new Error(`${formatIdentity(identity)} has ${span}, and none fits. Correct --offset or --as-of.`);
}

/** It never guesses a volume. */
async function onlyPath(read: Read, source: PolicySource): Promise<string> {
  const paths = pathsOf(source.policy) ?? [...(await historiesOf(read, source)).keys()];
  const [only, another] = paths;
  if (only !== undefined && another === undefined) return only;
  const { name } = source.policy.metadata;
  throw new UsageError(`Policy ${name} has several volumes. Pass --source-path with one of ${paths.join(', ')}.`);
}
