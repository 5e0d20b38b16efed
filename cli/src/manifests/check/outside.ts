import { type ClusterReader, type KubeObject, memoryReader } from '@kopiur/shared/reader';
import { isRecord } from '@kopiur/shared/record';
import { groupOf, isResourceKind, resources } from '@kopiur/shared/resources';
import { type Manifest, namespaceOf, textAt } from '../input/manifest.ts';

/** What there is beside the inputs: the objects of `--existing`, a live cluster, or nothing. */
export interface Outside extends ClusterReader {
  /** With `nothing`, an object that is not found may well exist. */
  extent: 'nothing' | 'file' | 'cluster';
  /** Like `get`, for any kind. The kind may be written `Kind.group`. */
  find(kind: string, name: string, namespace: string): Promise<unknown>;
}

/** Without manifests, nothing is known of the cluster. An empty list says that it is empty. */
export function outsideOf(existing: readonly Manifest[] | undefined, namespace: string): Outside {
  const find = manifestFinder(existing ?? [], namespace);
  return {
    ...memoryReader(
      (existing ?? []).map((manifest) => asObject(manifest.value, namespace, manifest)).filter(isAddressable),
    ),
    extent: existing ? 'file' : 'nothing',
    find: async (...address) => find(...address)?.value,
  };
}

/** A manifest's value as the API server would hand it to a webhook: in a namespace, if its kind has one. */
export function asObject(value: Record<string, unknown>, fallback: string, manifest: Manifest): KubeObject {
  const written = value.metadata ?? {};
  const namespace = namespaceOf({ ...manifest, value }, fallback);
  const metadata = isRecord(written) && (written.namespace ?? '') === '' ? { ...written, namespace } : written;
  // Nothing more is promised of it than of an object in a file, and `admit` reports what is wrong with it.
  return { ...value, apiVersion: value.apiVersion ?? '', metadata } as KubeObject;
}

/** Of a kind that lookups ask for, and not of another operator's kind with that name. */
export function isAddressable({ apiVersion, kind, metadata }: KubeObject): boolean {
  const named =
    isRecord(metadata) && typeof metadata.name === 'string' && typeof (metadata.namespace ?? '') === 'string';
  const typed = typeof kind === 'string' && typeof apiVersion === 'string' && isResourceKind(kind);
  return named && typed && groupOf(apiVersion) === groupOf(resources[kind].apiVersion);
}

export type Finder = (kind: string, name: string, namespace: string) => Manifest | undefined;

/** Finds manifests of any kind. The index is built on first use, which most runs never get to. */
export function manifestFinder(manifests: readonly Manifest[], fallback: string): Finder {
  let index: Map<string, Manifest> | undefined;
  const build = (): Map<string, Manifest> =>
    new Map(
      manifests.flatMap((manifest) => {
        const place = `${textAt(manifest, 'metadata', 'name')}/${namespaceOf(manifest, fallback) ?? ''}`;
        return kindNames(manifest).map((kind) => [`${kind}/${place}`, manifest] as const);
      }),
    );
  return (kind, name, namespace) => {
    index ??= build();
    return index.get(`${kind}/${name}/${namespace}`) ?? index.get(`${kind}/${name}/`);
  };
}

/** Another operator's `Repository` goes only by `Repository.<its group>`. */
function kindNames(manifest: Manifest): string[] {
  const [kind = '', apiVersion = ''] = [textAt(manifest, 'kind'), textAt(manifest, 'apiVersion')];
  const foreign = isResourceKind(kind) && groupOf(resources[kind].apiVersion) !== groupOf(apiVersion);
  return [`${kind}.${groupOf(apiVersion)}`, ...(foreign ? [] : [kind])];
}
