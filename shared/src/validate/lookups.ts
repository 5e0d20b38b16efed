// How rules read other objects.

import type { AnyRepository, KopiurKind, ObjectOf, RepositoryRef } from '../api/index.ts';
import { type ParsedInput, parseInput, parseStored } from '../api/parse.ts';
import { remember } from '../base/remember.ts';
import { normalizeRef } from '../domain/repository-key.ts';
import type { ClusterReader, KubeObject } from '../kube/reader.ts';
import type { ResourceKind } from '../kube/resources.ts';

/** The lookups of one request, each made once. */
export class Lookups {
  readonly reader: ClusterReader;

  constructor(reader: ClusterReader) {
    const [objects, lists] = [once<KubeObject | undefined>(), once<readonly KubeObject[]>()];
    this.reader = {
      get: (kind, name, namespace) =>
        objects(`${kind} ${name.length} ${name}${placeOf(namespace)}`, async () => reader.get(kind, name, namespace)),
      list: (kind, namespace) => lists(kind + placeOf(namespace), async () => reader.list(kind, namespace)),
    };
  }

  /** Rejects if the lookup fails or the object cannot be understood. */
  async get<Kind extends KopiurKind>(
    kind: Kind,
    name: string,
    namespace?: string,
  ): Promise<ObjectOf<Kind> | undefined> {
    const stored = await this.reader.get(kind, name, namespace);
    if (!stored) return undefined;
    const parsed = readStored(kind, stored);
    if ('problem' in parsed) throw new Error(parsed.problem);
    return parsed.object;
  }

  /** For the rules that fail open, which are all but tenancy: a failed lookup finds nothing. */
  find<Kind extends KopiurKind>(kind: Kind, name: string, namespace?: string): Promise<ObjectOf<Kind> | undefined> {
    return this.get(kind, name, namespace).catch(() => undefined);
  }

  findRepository(ref: RepositoryRef, holderNamespace?: string): Promise<AnyRepository | undefined> {
    const { kind, name, namespace } = normalizeRef(ref, holderNamespace);
    return this.find(kind, name, namespace);
  }

  findAll(kind: ResourceKind, namespace?: string): Promise<readonly KubeObject[]> {
    return this.reader.list(kind, namespace).catch(() => NOTHING);
  }
}

const NOTHING: readonly KubeObject[] = [];

function placeOf(namespace: string | undefined): string {
  return namespace === undefined ? '' : `/${namespace}`;
}

function once<Result>(): (key: string, read: () => Promise<Result>) => Promise<Result> {
  const answers = new Map<string, Promise<Result>>();
  return (key, read) => remember(answers, key, read);
}

type Read<Kind extends KopiurKind> = ReturnType<typeof parseStored<Kind>>;

const alreadyRead = new WeakMap<KubeObject, unknown>();

/** An object whose status cannot be read still has a spec, which is what most rules ask about. Each is read once. */
export function readStored<Kind extends KopiurKind>(kind: Kind, stored: KubeObject): Read<Kind> {
  // An object is only ever read as its own kind.
  return remember(alreadyRead, stored, () => {
    const whole = parseStored(kind, stored);
    return 'problem' in whole && stored.status ? parseStored(kind, { ...stored, status: undefined }) : whole;
  }) as Read<Kind>;
}

/** `parseInput` for a manifest that lookups will also find, which then need not parse it again. */
export function readWritten(written: KubeObject): ParsedInput {
  const parsed = parseInput(written);
  if (parsed.object && parsed.findings.length === 0 && !written.status) {
    const { apiVersion, kind, spec } = parsed.object;
    alreadyRead.set(written, { object: { apiVersion, kind, metadata: written.metadata, spec, status: undefined } });
  }
  return parsed;
}

/** The objects of a list that can be understood. */
export function readable<Kind extends KopiurKind>(kind: Kind, list: readonly KubeObject[]): ObjectOf<Kind>[] {
  return list.flatMap((stored) => {
    const parsed = readStored(kind, stored);
    return 'object' in parsed ? [parsed.object] : [];
  });
}
