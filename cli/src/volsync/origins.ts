// Where VolSync's objects and Secrets come from: files, or the cluster.

import { hasStatus } from '@kopiur/controller/kube';
import * as v from 'valibot';
import type { RepositoryFlags } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import type { Cluster } from '../cluster/connect.ts';
import { textAt } from '../manifests/input/manifest.ts';
import { readVariables } from '../manifests/input/variables.ts';
import { readManifestsOrFail } from '../manifests/review.ts';
import type { VolsyncObject } from './fields.ts';
import { appOf } from './shared-repository.ts';

export interface VolsyncFlags extends RepositoryFlags {
  resolveSecrets?: boolean;
  name?: string;
  includeDestinations?: boolean;
  strict?: boolean;
  apply?: boolean;
  filename?: string[];
  secrets?: string[];
  fromClusterSecrets?: boolean;
  var?: string[];
  varsFile?: string[];
  outDir?: string;
  force?: boolean;
}

export interface Origins {
  objects: VolsyncObject[];
  /** Of files only: their claims, whether they are a Component, and the Secrets that a name with a placeholder means. */
  files?: { claims: unknown[]; isComponent: boolean; secretsLike(name: string): unknown[] };
  findSecret(name: string, namespace: string | undefined): Promise<unknown>;
}

const GROUP = 'volsync.backube';
const PLURALS = { ReplicationSource: 'replicationsources', ReplicationDestination: 'replicationdestinations' } as const;
const KINDS = ['ReplicationSource', 'ReplicationDestination'] as const;

const Stored = v.object({ metadata: v.object({ name: v.string(), namespace: v.string() }), spec: v.unknown() });
const StoredList = v.object({ items: v.array(Stored) });

export async function fromFiles(flags: VolsyncFlags, io: Io, cluster: Cluster | undefined): Promise<Origins> {
  const substitutes = flags.var !== undefined || flags.varsFile !== undefined;
  const variables = substitutes ? await readVariables(flags.varsFile ?? [], flags.var ?? [], io) : undefined;
  const manifests = await readManifestsOrFail(flags.filename ?? [], io, variables);
  const all = [...manifests, ...(await readManifestsOrFail(flags.secrets ?? [], io, variables))];
  const secrets = all.filter(({ value }) => value.kind === 'Secret');
  const objects = manifests.flatMap((manifest): VolsyncObject[] => {
    const kind = KINDS.find((each) => each === manifest.value.kind);
    if (!kind || !textAt(manifest, 'apiVersion')?.startsWith(`${GROUP}/`)) return [];
    const name = textAt(manifest, 'metadata', 'name');
    if (!name)
      throw new Error(`The ${kind} at ${manifest.document.source.name}:${manifest.document.line} has no name.`);
    return [
      {
        kind,
        name,
        namespace: textAt(manifest, 'metadata', 'namespace') ?? flags.namespace,
        spec: manifest.value.spec,
      },
    ];
  });
  const amongFiles: Origins['findSecret'] = async (name, namespace) =>
    secrets.findLast((each) => {
      const own = textAt(each, 'metadata', 'namespace');
      return textAt(each, 'metadata', 'name') === name && (!own || !namespace || own === namespace);
    })?.value;
  const secretsLike = (name: string): unknown[] =>
    all.flatMap((each) => {
      const made = textAt(each, 'spec', 'target', 'name') ?? textAt(each, 'metadata', 'name') ?? '';
      return /^(External)?Secret$/.test(String(each.value.kind)) && appOf(name, made) ? [each.value] : [];
    });
  const claims = manifests.map(({ value }) => value).filter(({ kind }) => kind === 'PersistentVolumeClaim');
  const files = { claims, isComponent: manifests.some(({ value }) => value.kind === 'Component'), secretsLike };
  return { objects, files, findSecret: cluster ? secretsOf(cluster) : amongFiles };
}

export async function fromCluster(cluster: Cluster, { includeDestinations }: VolsyncFlags): Promise<Origins> {
  const objects: VolsyncObject[] = [];
  for (const kind of includeDestinations ? KINDS : KINDS.slice(0, 1)) {
    const path = `/apis/${GROUP}/v1alpha1/namespaces/${encodeURIComponent(cluster.namespace)}/${PLURALS[kind]}`;
    const list = await cluster.transport.json({ path }).catch((failure) => {
      throw hasStatus(failure, 404)
        ? new Error("The cluster does not have VolSync's CRDs. To translate files, pass -f.")
        : failure;
    });
    objects.push(...v.parse(StoredList, list).items.map(({ metadata, spec }) => ({ kind, ...metadata, spec })));
  }
  return { objects, findSecret: secretsOf(cluster) };
}

function secretsOf(cluster: Cluster): Origins['findSecret'] {
  return (name, namespace) => cluster.api.get({ kind: 'Secret', name, namespace: namespace ?? cluster.namespace });
}
