// Where a repository's web UI runs, and what marks the objects that belong to it.
import { type RepositorySpec, type RepositoryStatus, type Variant, variantOf } from '@kopiur/shared/api';
import { cap } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import type { KubeObject } from '@kopiur/shared/reader';
import type { ResourceKind } from '@kopiur/shared/resources';
import type { AnyRepository } from '../../../kube/objects.ts';
import type { Seen } from '../../../pass/actions.ts';
import { type Outcome, stalled } from '../../../pass/conditions.ts';
import { isOwnedBy, managedObject } from '../../../pass/plan.ts';

type Server = NonNullable<RepositorySpec['server']>;

const DEFAULT_PORT = 51515;
const AUTH_MODES = { generate: 'Generate', secretRef: 'SecretRef', insecure: 'Insecure' };

export interface Site {
  repository: AnyRepository;
  server: Server;
  /** Of the Deployment and the Service. */
  name: string;
  namespace: string;
  port: number;
  readOnly: boolean;
  auth: Variant<NonNullable<Server['auth']>>;
}

export function siteOf(repository: AnyRepository): Site | undefined {
  const { server, mode } = repository.spec;
  if (!server) return undefined;
  const namespace =
    repository.kind === 'Repository' ? repository.metadata.namespace : repository.spec.server?.namespace;
  return {
    repository,
    server,
    // A Service's name may have no dot and must begin with a letter.
    name: cap(`${repository.metadata.name}-kopia-ui`.replaceAll('.', '-').replace(/^\d/, 'r-$&')),
    namespace: namespace ?? '',
    port: server.service?.port ?? DEFAULT_PORT,
    readOnly: server.readOnly === true || mode === 'ReadOnly',
    auth: variantOf(server.auth ?? { generate: {} }),
  };
}

export function generatedSecretName({ name }: Site): string {
  return `${name}-auth`;
}

export function statusOf(site: Site): NonNullable<RepositoryStatus['server']> {
  const { name, namespace, port, readOnly, auth } = site;
  return {
    endpoint: `${name}.${namespace}.svc:${port}`,
    namespace,
    authMode: AUTH_MODES[auth.type],
    readOnly,
    generatedSecretRef: auth.type === 'generate' ? { name: generatedSecretName(site), namespace } : undefined,
  };
}

export function selectorOf({ metadata }: AnyRepository): Record<string, string> {
  return {
    [labels.appName]: 'kopiur-server',
    [labels.appInstance]: cap(metadata.name),
    [labels.appComponent]: 'kopia-server',
  };
}

export function envelopeOf(
  { repository, namespace }: Site,
  kind: ResourceKind,
  name: string,
): KubeObject & { metadata: { namespace: string } } {
  const { metadata } = repository;
  const cluster = { [labels.clusterRepository]: cap(metadata.name), [labels.clusterRepositoryUid]: metadata.uid };
  const own = { ...selectorOf(repository), ...(repository.kind === 'ClusterRepository' && cluster) };
  return managedObject(kind, { name, namespace, labels: own }, repository);
}

/** The Rust operator marks a ClusterRepository's objects with a label alone. */
export function belongsTo(object: Seen, repository: AnyRepository): boolean {
  return (
    isOwnedBy(object, repository) || object.metadata.labels?.[labels.clusterRepositoryUid] === repository.metadata.uid
  );
}

export function nameTaken({ kind, metadata }: Seen): Outcome {
  const name = `${kind} ${metadata.namespace}/${metadata.name}`;
  return stalled('ServerNameTaken', `${name} belongs to something else, so it is left alone. Rename or delete it.`);
}
