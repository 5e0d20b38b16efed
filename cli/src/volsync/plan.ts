// Translates a set of VolSync objects, and says what became of each field.
import type { RepositoryRef } from '@kopiur/shared/api';
import { messageOf } from '@kopiur/shared/log';
import { repositoryRefOf } from '../cluster/read.ts';
import type { VolsyncFlags } from '../commands/migrate.ts';
import { Fields, type Note } from './fields.ts';
import type { Origins } from './origins.ts';
import { repositoryName, translateSecret } from './repository.ts';
import { type Output, translateDestination, translateSource } from './translate.ts';

export interface Translation {
  /** By the name of the file that they go to. */
  files: Map<string, Output[]>;
  notes: { subject: string; notes: Note[] }[];
}

export const SHARED_FILE = '_shared';

export async function translateAll({ objects, findSecret }: Origins, flags: VolsyncFlags): Promise<Translation> {
  const all = objects.map((object) => new Fields(object));
  const sources = all.filter(
    ({ object }) => object.kind === 'ReplicationSource' && (flags.name ?? object.name) === object.name,
  );
  const sourcesOf = (fields: Fields): Fields[] =>
    sources.filter((source) => source.mover && secretKey(source) === secretKey(fields));
  const destinations = all.filter(
    (fields) =>
      flags.includeDestinations &&
      fields.object.kind === 'ReplicationDestination' &&
      (!flags.name || fields.object.name === flags.name || sourcesOf(fields).length > 0),
  );
  const translation: Translation = { files: new Map([[SHARED_FILE, []]]), notes: [] };
  const add = (file: string, outputs: Output[]): unknown =>
    translation.files.set(file, [...(translation.files.get(file) ?? []), ...outputs]);
  const given = repositoryRefOf(flags);
  const resolved = new Set<string>();

  function repositoryOf(fields: Fields, secret: unknown): RepositoryRef {
    const name = fields.takeText('.repository', 'repository');
    if (given) return given;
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
    if (kind === 'ReplicationSource') add(name, translateSource(fields, repositoryOf(fields, secret)));
    else
      add(policies.length === 1 ? String(policies[0]) : name, [
        translateDestination(fields, () => repositoryOf(fields, secret), policies),
      ]);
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
