// Decides for each app of a repository whether it is brought back, and checks what is written for it.

import type { SnapshotPolicy } from '@kopiur/shared/api';
import { hasSelector } from '@kopiur/shared/fan-out';
import { formatIdentity, readHost, resolveIdentity } from '@kopiur/shared/identity';
import type { Holding } from '@kopiur/shared/mover/session';
import { type KubeObject, memoryReader } from '@kopiur/shared/reader';
import { keyOfRepository, policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { admit } from '@kopiur/shared/validate/admit';
import { UsageError } from '../base/io.ts';
import { type App, appsAmong, isFiledAt, isStream, pathOf } from './apps.ts';
import { manifestsOf } from './manifests.ts';
import { guessedRecipe, type Recipe, recordedRecipe } from './recipe.ts';
import type { Site } from './site.ts';

export interface Recovery {
  namespace: string;
  name: string;
  /** `user@host`, as kopia has it. */
  identity: string;
  /** Only the first two have manifests. */
  state: 'recorded' | 'guessed' | 'exists' | 'superseded' | 'foreign' | 'invalid';
  volumes: { sourcePath: string; claim: string | undefined; backups: number; lastBackup: string; sizeBytes: number }[];
  guessed: string[];
  notes: string[];
  /** A missing Namespace is among those of the first app that needs it. */
  manifests: KubeObject[];
}

export interface Wishes {
  /** Each a namespace, or `namespace/policy`. */
  only?: readonly string[] | undefined;
  includeExisting?: boolean | undefined;
}

type Verdict = Pick<Recovery, 'state'> & Partial<Pick<Recovery, 'notes' | 'manifests'>> & { recipe?: Recipe };

/** As long as a Restore takes a history for that of a running app. */
const RETIRED_AFTER_MS = 30 * 24 * 3600_000;

/** By namespace and name. */
export async function planRecovery(
  histories: readonly Holding[],
  site: Site,
  wishes: Wishes = {},
): Promise<Recovery[]> {
  const recoveries: Recovery[] = [];
  const lastOf = (holding: Holding | undefined): number => Date.parse(holding?.newest.endTime ?? '');
  for (const app of wanted(appsAmong(histories), wishes.only ?? [])) {
    const { state, recipe, notes = [], manifests = [] } = await decide(app, site, recoveries, wishes);
    if (recipe && lastOf(histories[0]) - lastOf(app.volumes[0]) > RETIRED_AFTER_MS)
      notes.push("Its last backup is over 30 days older than the repository's, so it may have been retired.");
    recoveries.push({
      namespace: app.namespace,
      name: app.name,
      identity: `${app.username}@${app.hostname}`,
      state,
      volumes: app.volumes.map((volume) => ({
        sourcePath: pathOf(volume),
        claim: (recipe?.claims.find((each) => each.volume === volume) ?? volume.record)?.claim?.name,
        backups: volume.count,
        lastBackup: volume.newest.endTime,
        sizeBytes: volume.sizeBytes,
      })),
      guessed: recipe?.guessed ?? [],
      notes,
      manifests,
    });
  }
  recoveries.sort((a, b) => a.namespace.localeCompare(b.namespace) || a.name.localeCompare(b.name));
  return recoveries.map((each, index) => {
    const isFirst = !recoveries
      .slice(0, index)
      .some(({ namespace, manifests }) => namespace === each.namespace && manifests.length > 0);
    return { ...each, manifests: each.manifests.filter(({ kind }) => isFirst || kind !== 'Namespace') };
  });
}

function wanted(apps: App[], only: readonly string[]): App[] {
  const isNamed = ({ namespace, name }: App, word: string): boolean =>
    word === namespace || word === `${namespace}/${name}`;
  const unknown = only.find((word) => !apps.some((app) => isNamed(app, word)));
  if (unknown !== undefined)
    throw new UsageError(
      `The repository holds nothing of "${unknown}". Name a namespace or namespace/policy of its list.`,
    );
  return apps.filter((app) => only.length === 0 || only.some((word) => isNamed(app, word)));
}

/** `earlier` are the apps that were written later than this one. */
async function decide(
  app: App,
  site: Site,
  earlier: Recovery[],
  { includeExisting = false }: Wishes,
): Promise<Verdict> {
  if (readHost(app.hostname, site.repository.spec.identityDefaults?.cluster).kind === 'foreign')
    return { state: 'foreign', notes: ["Another cluster wrote it, by the repository's identityDefaults.cluster."] };
  const neighbours = earlier.filter(({ namespace, state }) => namespace === app.namespace && state !== 'foreign');
  const newer = neighbours.find(({ name }) => name === app.name);
  if (newer) return { state: 'superseded', notes: [`A policy of this name wrote as ${newer.identity} later.`] };
  const existing = includeExisting ? undefined : await existingPolicy(app, site);
  if (existing) return { state: 'exists', notes: [existing] };

  if (app.volumes.some(isStream)) return { state: 'invalid', notes: [streamNote(app)] };

  const taken = neighbours.flatMap(({ manifests }) => manifests);
  const refused: string[] = [];
  for (const [state, recipe] of [
    ['recorded', recordedRecipe(app)],
    ['guessed', guessedRecipe(app)],
  ] as const) {
    if (!recipe) continue;
    const notes = [...refused, ...recipe.notes];
    const manifests = await manifestsOf({ app, recipe, site, taken, includeExisting, notes });
    const problem = await problemOf(manifests, taken, site);
    if (!problem) return { state, recipe, notes, manifests };
    refused.push(`What was ${state} cannot be used: ${problem}`);
  }
  return { state: 'invalid', notes: refused };
}

function streamNote({ volumes }: App): string {
  const identity = volumes.map(({ newest }) => formatIdentity(newest.identity)).join(', ');
  return (
    'It is a stream, and no backup records a command, so no manifests are written. Apply its policy again, start the ' +
    `database, and load it with a Restore that has target.streamExec. Its identity is ${identity}.`
  );
}

/** Applying over a live policy would take its hooks away, and a second one for its history would be refused. */
async function existingPolicy(app: App, site: Site): Promise<string | undefined> {
  for (const policy of await site.policiesNear(app.namespace)) {
    const { name, namespace } = policy.metadata;
    if (await continues(policy, app, site)) return `SnapshotPolicy ${namespace}/${name} continues this history.`;
  }
  const namesake = await site.get('SnapshotPolicy', app.name, app.namespace);
  return namesake && 'A SnapshotPolicy of this name exists, but does not write to this history.';
}

async function continues(policy: SnapshotPolicy, app: App, { repository }: Site): Promise<boolean> {
  if (!policyRepositories(policy).some((ref) => repositoryKey(ref) === keyOfRepository(repository))) return false;
  const resolved = await resolveIdentity(policy, repository.spec.identityDefaults);
  if ('problem' in resolved) return false;
  const { username, hostname } = resolved.identity;
  const sharesPath = app.volumes.some((volume) => policy.spec.sources?.some((source) => isFiledAt(volume, source)));
  return username === app.username && hostname === app.hostname && (sharesPath || hasSelector(policy));
}

/** The webhook's own verdict, as if every namespace were admitted: one that is not has a note. */
async function problemOf(
  manifests: KubeObject[],
  taken: KubeObject[],
  { repository }: Site,
): Promise<string | undefined> {
  const reader = memoryReader([
    {
      ...repository,
      spec: {
        ...repository.spec,
        ...(repository.kind === 'ClusterRepository' && { allowedNamespaces: { all: true } }),
      },
    },
    ...taken,
  ]);
  const names = new Set(taken.map(({ kind, metadata }) => `${kind} ${metadata.name}`));
  for (const object of manifests.filter(({ kind }) => kind !== 'Namespace')) {
    const name = `${object.kind} ${object.metadata.name}`;
    if (names.size === names.add(name).size) return `${name} would be written twice.`;
    const { allowed, findings } = await admit({ object }, reader);
    if (!allowed) return `${name}: ${findings[0]?.field} ${findings[0]?.message}`;
  }
  return undefined;
}
