// Translates a set of VolSync objects, and says what became of each field.

import type { RepositoryRef } from '@kopiur/shared/api';
import { messageOf } from '@kopiur/shared/log';
import { remember } from '@kopiur/shared/remember';
import { repositoryRefOf } from '../cluster/read.ts';
import { claimsOf, isTemplate, swapOrder, translatePopulator, withProjection } from './component.ts';
import { Fields, type Note } from './fields.ts';
import type { Origins, VolsyncFlags } from './origins.ts';
import { repositoryName, translateSecret } from './repository.ts';
import { sharedName, translateShared } from './shared-repository.ts';
import { type Output, translateDestination, translateSource } from './translate.ts';

export interface Translation {
  /** By the name of the file that they go to. */
  files: Map<string, Output[]>;
  notes: { subject: string; notes: Note[] }[];
  /** What to do, in order, if claims have to be swapped. */
  steps: string[];
  isComponent: boolean;
}

export const SHARED_FILE = '_shared';

export async function translateAll({ objects, files, findSecret }: Origins, flags: VolsyncFlags): Promise<Translation> {
  const all = objects.map((object) => new Fields(object));
  const sources = all.filter(
    ({ object }) => object.kind === 'ReplicationSource' && (flags.name ?? object.name) === object.name,
  );
  const sourcesOf = (fields: Fields): Fields[] =>
    sources.filter((source) => source.mover && secretKey(source) === secretKey(fields));
  const filledBy = (fields: Fields): Record<string, unknown>[] => claimsOf(fields, files?.claims ?? []);
  const destinations = all.filter(
    (fields) =>
      (flags.includeDestinations || (files?.isComponent && filledBy(fields).length > 0)) &&
      fields.object.kind === 'ReplicationDestination' &&
      (!flags.name || fields.object.name === flags.name || sourcesOf(fields).length > 0),
  );
  const translation: Translation = {
    files: new Map([[SHARED_FILE, []]]),
    notes: [],
    steps: [],
    isComponent: files?.isComponent ?? false,
  };
  const add = (file: string, outputs: Output[]): unknown =>
    remember(translation.files, file, () => []).push(...outputs);
  const given = repositoryRefOf(flags);
  const resolved = new Set<string>();

  const repositories = new Map<Fields, RepositoryRef>();

  function repositoryOf(fields: Fields, secret: unknown): RepositoryRef {
    const name = fields.takeText('.repository', 'repository');
    if (given?.kind === 'Repository' && isTemplate(fields))
      fields.remark(
        'Each namespace then needs a Repository. For one that all share, pass --repository-kind cluster-repository.',
      );
    if (given) return given;
    const home = flags.operatorNamespace ?? 'kopiur-system';
    const shared = name?.includes('${')
      ? translateShared(name, files?.secretsLike(name) ?? [], fields, home)
      : undefined;
    if (name && Array.isArray(shared)) {
      if (!resolved.has(name)) add(SHARED_FILE, shared);
      resolved.add(name);
      return { kind: 'ClusterRepository', name: sharedName(name) };
    }
    // A Secret in the Component itself still gives each app a Repository of its own.
    if (typeof shared === 'string' && !secret) throw new Error(shared);
    if (!name || !secret)
      throw new Error(
        `its Secret ${name ?? '(not named)'} was not found. Pass --secrets or --from-cluster-secrets, or use --repository.`,
      );
    // Each object that uses it is translated, so that its own fields are accounted for.
    const outputs = translateSecret(name, secret, fields);
    if (!resolved.has(secretKey(fields))) add(SHARED_FILE, outputs);
    resolved.add(secretKey(fields));
    return { kind: 'Repository', name: repositoryName(name) };
  }

  async function translateOne(fields: Fields): Promise<void> {
    const { kind, name, namespace } = fields.object;
    const secretName = fields.peek('.repository');
    const secret =
      flags.resolveSecrets && typeof secretName === 'string' ? await findSecret(secretName, namespace) : undefined;
    const policies = sourcesOf(fields).map(({ object }) => object.name);
    const put = (file: string, outputs: Output[]): unknown =>
      add(file, resolved.has(String(secretName)) ? outputs.map(withProjection) : outputs);
    const source = populatedSource(fields);
    const repository = source && repositories.get(source);
    if (kind === 'ReplicationSource') {
      const own = repositoryOf(fields, secret);
      repositories.set(fields, own);
      put(name, translateSource(fields, own));
    } else if (source && repository) {
      put(source.object.name, translatePopulator(fields, source, filledBy(fields)));
      translation.steps = swapOrder(repository);
    } else {
      const restore = translateDestination(fields, () => repositoryOf(fields, secret), policies);
      put(policies.length === 1 ? String(policies[0]) : name, [restore]);
    }
  }

  /** The source whose claim a destination fills, if it fills one from that source's own history. */
  function populatedSource(destination: Fields): Fields | undefined {
    const [source, another] = sourcesOf(destination);
    const named = String(destination.peek('.sourceIdentity.sourceName') ?? source?.object.name);
    const isOwn =
      source &&
      !another &&
      (named === source.object.name ||
        named.includes(`=${source.object.name}}`) ||
        named.includes(`:-${source.object.name}}`));
    const fills =
      filledBy(destination).length > 0 ||
      (isTemplate(destination) && !files?.claims.length && destination.peek('.capacity'));
    return isOwn && fills && !destination.peek('.destinationPVC') ? source : undefined;
  }

  for (const fields of [...sources, ...destinations]) {
    const { kind, name, namespace } = fields.object;
    const subject = `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
    if (fields.mover)
      await translateOne(fields).catch((failure) =>
        Promise.reject(new Error(`${subject} cannot be translated: ${messageOf(failure)}`)),
      );
    else fields.remark('It has neither a restic nor a kopia mover, and is left out.');
    translation.notes.push({ subject, notes: fields.notes() });
  }
  if (resolved.size === 0) translation.files.delete(SHARED_FILE);
  return translation;
}

function secretKey(fields: Fields): string {
  return `${fields.object.namespace}/${fields.peek('.repository')}`;
}
