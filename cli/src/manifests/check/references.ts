// Does each object that a spec names exist? The schema declares which fields name one.
import { isKopiurKind, type KopiurObject } from '@kopiur/shared/api';
import { type ObjectReference, referencesOf } from '@kopiur/shared/api/references';
import { closest } from '@kopiur/shared/api/suggest';
import { type Finding, quote, warning } from '@kopiur/shared/finding';
import { messageOf } from '@kopiur/shared/log';
import { Path } from '@kopiur/shared/path';
import type { KubeObject } from '@kopiur/shared/reader';
import { type ResourceKind, resources } from '@kopiur/shared/resources';
import { isVague } from './stand-ins.ts';
import type { World } from './world.ts';

/** The codes of findings about what the cluster must provide. With `--live` they are errors. */
export const PROVIDER_CODES = new Set(['object-missing', 'key-missing']);
export const UNCHECKED = 'provider-unchecked';

/** Looking for a similar name among more would make a large input quadratic. */
const MAX_NAMES_TO_COMPARE = 200;

export async function checkReferences(object: KopiurObject, world: World): Promise<Finding[]> {
  const own = object.metadata.namespace;
  const references = referencesOf(object);
  if (own && world.isComplete && resources[object.kind].namespaced) {
    references.push({ at: Path.root.key('metadata', 'namespace'), kind: 'Namespace', name: own });
  }
  const findings: Finding[] = [];
  for (const reference of references.filter(({ kind }) => isExpected(kind, world))) {
    // The tenancy rule has spoken for these.
    if (reference.kind === 'ClusterRepository' && object.kind !== 'ClusterRepository' && object.kind !== 'Snapshot')
      continue;
    const { missing } = await lookUp(
      { ...reference, namespace: namespaceMeant(object, reference, world) },
      object,
      world,
    );
    if (missing) findings.push(missing);
  }
  return findings;
}

/** `undefined` for the object's own. A mover can load only what lies in the namespace where it runs. */
function namespaceMeant(
  object: KopiurObject,
  { at, kind, namespace }: ObjectReference,
  world: World,
): string | undefined {
  const isForMover = !isKopiurKind(kind) && kind !== 'ConfigMap';
  if (object.kind === 'Repository') return isForMover ? undefined : namespace;
  if (object.kind !== 'ClusterRepository') return namespace;
  if (String(at).startsWith('spec.server.')) return object.spec.server?.namespace;
  if (String(at).startsWith('spec.notify') && namespace) return namespace;
  return isForMover ? world.homeOf(object) : (namespace ?? world.operatorNamespace);
}

/** Secrets, claims and the like are often made elsewhere. Among files, one is missed only where there are others. */
export function isExpected(kind: ResourceKind, world: World): boolean {
  return world.isComplete || isKopiurKind(kind) || (resources[kind].namespaced && world.inputsOf(kind).length > 0);
}

export interface Lookup {
  found?: KubeObject;
  /** Absent too if the object may exist and there is no reason to doubt it. */
  missing?: Finding;
}

export async function lookUp(
  reference: ObjectReference,
  holder: Pick<KubeObject, 'metadata'>,
  world: World,
): Promise<Lookup> {
  const { at, kind, name } = reference;
  const { namespaced } = resources[kind];
  const namespace = namespaced ? reference.namespace || holder.metadata.namespace : undefined;
  if (!isExpected(kind, world)) return {};
  const subject = (): string =>
    `${kind} ${quote(name)}${namespace && !world.assumesNamespace(holder) ? ` of namespace ${namespace}` : ''}`;
  try {
    const found = await world.get(kind, name, namespace);
    if (found) return { found };
  } catch (failure) {
    return { missing: warning(UNCHECKED, at, `${subject()} was not checked: ${messageOf(failure)}`) };
  }
  // A whole repository has Secrets in most namespaces, so their company says nothing about one that is absent.
  if (world.setting.git && !isKopiurKind(kind) && kind !== 'PersistentVolumeClaim') return {};
  const known = namespaced ? world.knownNamespace(holder, reference.namespace) : undefined;
  if (isVague(name) || isVague(namespace) || world.mayProvide(kind, { name, namespace: known })) return {};
  const peers = world.isComplete && !isKopiurKind(kind) ? [] : await world.reader.list(kind, namespace).catch(() => []);
  if (!world.isComplete && !isKopiurKind(kind) && peers.length === 0) return {};

  const similar =
    peers.length > MAX_NAMES_TO_COMPARE
      ? undefined
      : closest(
          name,
          peers.map(({ metadata }) => metadata.name),
        );
  const problem = world.isComplete ? 'is neither among the inputs nor in the cluster' : 'is not among the inputs';
  const fix = world.isComplete
    ? 'Create it, or correct the name.'
    : world.setting.git
      ? 'Add it, or correct the name.'
      : 'Add it, correct the name, or pass --existing or --live.';
  const code = isKopiurKind(kind) ? 'reference-dangling' : 'object-missing';
  return { missing: warning(code, at, `${subject()} ${problem}. ${similar ? `Did you mean ${similar}?` : fix}`) };
}
