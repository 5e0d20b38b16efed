// Gives a repository's Secret a new password and keeps the old one beside it. The controller does the rest.
import { type AnyRepository, addressOf, conditionOf, type ObjectOfKind } from '@kopiur/controller/kube';
import { passwordKey, secretValue } from '@kopiur/controller/plan';
import { messageOf } from '@kopiur/shared/log';
import { previousKey } from '@kopiur/shared/mover/connection';
import { annotations } from '@kopiur/shared/names';
import { keyOfRepository, repositoryKey } from '@kopiur/shared/repository-key';
import { UsageError } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import { findController } from '../cluster/operator.ts';
import { nameOf } from '../cluster/read.ts';
import { explain } from '../cluster/work.ts';
import { refusalOf } from '../cluster/write.ts';
import { managerOf } from './managers.ts';
import { listVisible, requireActive, requireWritable, storeOf, visibleRepositories } from './repositories.ts';
import { type Standing, standing } from './standing.ts';

type Secret = ObjectOfKind<'Secret'>;

export interface PasswordChange {
  repository: AnyRepository;
  effects: string[];
  /** Absent if the Secret holds both passwords already. It is kept in a function, so that a plan can be shown. */
  writeSecret: (() => Promise<void>) | undefined;
}

/** Without a password, the Secret must have been given both by whatever owns it. */
export async function planPasswordChange(
  cluster: Cluster,
  repository: AnyRepository,
  password: string | undefined,
): Promise<PasswordChange> {
  requireWritable(repository);
  requireActive(repository);
  const secret = await secretOf(cluster, repository);
  const key = passwordKey(repository);
  const [present, previous] = [key, previousKey(key)].map((each) => secretValue(secret, each)?.trim());
  const byHand = `put the new password under ${key} and the old one under ${previousKey(key)}, in one edit`;
  const others = (await visibleRepositories(cluster)).filter(
    (each) => keyOfRepository(each) !== keyOfRepository(repository),
  );
  const sharing = others.filter((each) => usesKey(each, secret, key));
  const effects = await effectsOn(cluster, repository, secret, { others, sharing });
  if (password === undefined || password.trim() === present) {
    if (previous && previous !== present) return { repository, effects, writeSecret: undefined };
    throw new UsageError(`There is no new password. Pass one with --from-file, or in ${nameOf(secret)} ${byHand}.`);
  }
  if (!/^[^\p{Cc}\ufffd]+$/u.test(password.trim())) throw new UsageError('The new password must be one line of text.');
  const manager =
    managerOf(secret) ?? ('immutable' in secret && secret.immutable ? 'whoever made it immutable' : undefined);
  if (manager)
    throw new Error(
      `${nameOf(secret)} belongs to ${manager}. At its source, ${byHand}. Then run this without --from-file.`,
    );
  if (repository.status?.phase !== 'Ready')
    throw new Error(`${nameOf(repository)} is not Ready: ${explain(repository)}`);
  if (previous) requireProven(repository, sharing, secret);
  const data = { [key]: Buffer.from(password.trim()).toString('base64'), [previousKey(key)]: secret.data?.[key] };
  const writeSecret = async (): Promise<void> => {
    const patch = { metadata: { resourceVersion: secret.metadata.resourceVersion }, data };
    await cluster.api.patch(addressOf(secret), patch).catch((failure: unknown) => {
      throw new Error(`${nameOf(secret)} was not seen to change: ${refusalOf(secret, messageOf(failure))}`);
    });
  };
  return { repository, effects, writeSecret };
}

async function secretOf(cluster: Cluster, { metadata, spec }: AnyRepository): Promise<Secret> {
  const { name, namespace: stated } = spec.encryption.passwordSecretRef;
  const namespace = metadata.namespace ?? (stated || (await findController(cluster)).metadata.namespace);
  const secret = await cluster.api.get({ kind: 'Secret', name, namespace });
  if (!secret) throw new Error(`There is no Secret "${name}" in namespace ${namespace}. Create it.`);
  // The API server has validated it.
  return secret as Secret;
}

function usesKey(repository: AnyRepository, { metadata }: Secret, key: string): boolean {
  const { name, namespace } = repository.spec.encryption.passwordSecretRef;
  const home = repository.metadata.namespace ?? (namespace || metadata.namespace);
  return name === metadata.name && home === metadata.namespace && passwordKey(repository) === key;
}

/** The previous password is overwritten, so it must not be the one that opens any repository of that Secret. */
function requireProven(repository: AnyRepository, sharing: readonly AnyRepository[], secret: Secret): void {
  const isProven = (each: AnyRepository): boolean =>
    conditionOf(each, 'PasswordChanged')?.status === 'True' &&
    each.status?.resolvedCredentialVersion === secret.metadata.resourceVersion;
  if (!isProven(repository))
    throw new Error('An earlier change is not known to be complete. Finish it first: run this without --from-file.');
  const behind = sharing.find((each) => storeOf(each) !== storeOf(repository) && !isProven(each));
  if (behind)
    throw new Error(
      `${nameOf(behind)} uses the same Secret, and may still need the previous password. Run this for it without --from-file, or give it a Secret of its own.`,
    );
}

async function effectsOn(
  cluster: Cluster,
  repository: AnyRepository,
  secret: Secret,
  { others, sharing }: Record<'others' | 'sharing', AnyRepository[]>,
): Promise<string[]> {
  const namesakes = others.filter((each) => storeOf(each) === storeOf(repository) && !sharing.includes(each));
  const mirrors = (await listVisible(cluster, 'RepositoryReplication')).objects.filter(
    ({ metadata, spec }) => repositoryKey(spec.sourceRef, metadata.namespace) === keyOfRepository(repository),
  );
  return [
    `${nameOf(repository)} gets a new password. No backup is rewritten or erased, and runs in flight end first.`,
    'Keep the new password outside the cluster. Other clusters, plain kopia and manifests in git will need it.',
    `${nameOf(secret)} keeps the old one under ${previousKey(passwordKey(repository))}, until you remove that.`,
    'The key that encrypts the data stays. Whoever has opened the repository before, and can reach the storage, can still read it.',
    ...sharing.map((each) =>
      each.spec.mode === 'ReadOnly' && storeOf(each) !== storeOf(repository)
        ? `${nameOf(each)} uses the same Secret, but is ReadOnly and KEEPS THE OLD PASSWORD. Give it a Secret of its own.`
        : `${nameOf(each)} uses the same Secret, so its password changes too. Keep the old one until it says PasswordChanged.`,
    ),
    ...namesakes.map(
      (each) => `${nameOf(each)} is the same repository. The change waits for its Secret to get both passwords.`,
    ),
    ...mirrors.map((each) =>
      each.spec.sync?.update === false
        ? `The mirror of ${nameOf(each)} KEEPS THE OLD PASSWORD, because of sync.update: false.`
        : `The mirror of ${nameOf(each)} keeps the old password until its next run.`,
    ),
  ];
}

/** Returns the request that a connect will answer. */
export async function carryOutPasswordChange(
  { api }: Cluster,
  { repository, writeSecret }: PasswordChange,
): Promise<string> {
  await writeSecret?.();
  const token = new Date().toISOString();
  await api.patch(addressOf(repository), { metadata: { annotations: { [annotations.reverifyRequestedAt]: token } } });
  return token;
}

/** What was said before a connect has answered `token` is about an earlier change. */
export function standingOfPasswordChange(repository: AnyRepository, change: PasswordChange, token: string): Standing {
  const { status, metadata } = repository;
  const answers = [token, metadata.annotations?.[annotations.reverifyRequestedAt] ?? token];
  if (!answers.includes(status?.lastReverifyAt ?? '')) return standing('running', 'Connecting');
  const { reason } = conditionOf(repository, 'PasswordChanged') ?? {};
  if (reason === 'PasswordChangeFailed') return standing('failed', explain(repository, 'PasswordChanged'));
  if (status?.phase === 'Failed') return standing('failed', explain(repository));
  if (!reason || status?.health?.consecutiveProbeFailures)
    return standing('running', 'No connect has used both passwords yet');
  const isNews = !change.writeSecret || status?.passwordChangedAt !== change.repository.status?.passwordChangedAt;
  if (reason === 'PasswordChanged' && !isNews) return standing('running', 'No connect has used the new password yet');
  return standing(reason === 'PasswordChanged' ? 'succeeded' : 'running', explain(repository, 'PasswordChanged'));
}
