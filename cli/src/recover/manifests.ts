// The objects that bring one app back on this cluster, under the identity that its backups have.

import { mergeMover, privilegesOf } from '@kopiur/controller/pods';
import type { SnapshotPolicy } from '@kopiur/shared/api';
import { parseInput } from '@kopiur/shared/api/parse';
import { referencesOf } from '@kopiur/shared/api/references';
import type { RecordedClaim } from '@kopiur/shared/app-record';
import { credentialSecret } from '@kopiur/shared/backend';
import { quote } from '@kopiur/shared/finding';
import { cap } from '@kopiur/shared/hash';
import { resolveIdentity } from '@kopiur/shared/identity';
import { annotations } from '@kopiur/shared/names';
import { formatBytes, parseQuantity } from '@kopiur/shared/quantity';
import type { KubeObject } from '@kopiur/shared/reader';
import { GROUP, type ResourceKind, resources } from '@kopiur/shared/resources';
import { admitsNamespace } from '@kopiur/shared/tenancy';
import { unlessEmpty } from '../base/values.ts';
import { valueAt } from '../manifests/input/steps.ts';
import { type App, pathOf, roomFor, type Volume } from './apps.ts';
import type { Recipe } from './recipe.ts';
import type { Site } from './site.ts';

export interface Writing {
  app: App;
  recipe: Recipe;
  site: Site;
  /** What is written for the namespace's other apps. */
  taken: readonly KubeObject[];
  /** Takes the cluster for empty. */
  includeExisting: boolean;
  /** Collects what the user must know or do. */
  notes: string[];
}

/** No volume has this label, so only the populator can give the claim one. */
const ONLY_FILLED = { matchLabels: { 'filled-by': 'kopiur' } };

export async function manifestsOf(writing: Writing): Promise<KubeObject[]> {
  const { app, recipe, notes } = writing;
  const namespace = await namespaceOf(writing);
  const policy = await policyOf(writing);
  const volumes: KubeObject[] = [];
  // What is backed up without having been restored may be empty, and would become the newest backup.
  const unfilled = recipe.policy.sources.flatMap(({ nfs }) => (nfs ? `The NFS export ${quote(nfs.path)}` : []));
  for (const { claim, volume } of recipe.claims) {
    const existing = await writing.site.get('PersistentVolumeClaim', claim.name, app.namespace);
    if (existing && !writing.includeExisting) unfilled.push(`Claim ${claim.name} exists, and`);
    else if (isTaken(writing, 'PersistentVolumeClaim', claim.name))
      unfilled.push(`Claim ${claim.name} is filled from a newer history, and`);
    else volumes.push(...(await volumeOf(writing, await fit(writing, claim, volume), volume)));
  }
  for (const what of unfilled)
    notes.push(
      `${what} is not restored from these backups. Schedules are suspended: resume them once it holds its data.`,
    );
  const schedules = recipe.schedules.map(async ({ name, spec }) =>
    object('SnapshotSchedule', app, await freeName(writing, 'SnapshotSchedule', name), {
      policyRef: { name: app.name },
      ...spec,
      schedule: { ...spec.schedule, ...(unfilled.length > 0 && { suspend: true }) },
    }),
  );
  // As JSON, which drops what is undefined.
  return JSON.parse(JSON.stringify([...namespace, policy, ...volumes, ...(await Promise.all(schedules))]));
}

function object(kind: ResourceKind, { namespace }: App, name: string, spec: object, labels?: object): KubeObject {
  return {
    apiVersion: resources[kind].apiVersion,
    kind,
    metadata: { name, namespace, ...(labels && { labels: { ...labels } }) },
    spec,
  };
}

function isTaken({ taken }: Writing, kind: ResourceKind, name: string): boolean {
  return taken.some((each) => each.kind === kind && each.metadata.name === name);
}

/** The name may have passed to an object of another policy, which must not be written over. */
async function freeName(writing: Writing, kind: 'SnapshotSchedule' | 'Restore', name: string): Promise<string> {
  const { app, site } = writing;
  const found = await site.get(kind, name, app.namespace);
  const ref = kind === 'Restore' ? ['source', 'fromPolicy', 'name'] : ['policyRef', 'name'];
  const isAnothers = typeof found === 'object' && valueAt(found.spec, ref) !== app.name;
  return isAnothers || isTaken(writing, kind, name) ? cap(`${app.name}-${name}`) : name;
}

/** Only one that is missing: applying it over one that exists could remove its labels. */
async function namespaceOf({ app: { namespace: name }, site, notes }: Writing): Promise<KubeObject[]> {
  const { repository } = site;
  const found = await site.get('Namespace', name);
  if ((site.confinedTo ?? name) !== name)
    notes.push(`This install manages only namespace ${site.confinedTo}. Move these objects there.`);
  if (found === 'unknown') return [];
  const allowed = repository.kind === 'ClusterRepository' ? repository.spec.allowedNamespaces : undefined;
  const labels = allowed && 'selector' in allowed ? allowed.selector.matchLabels : undefined;
  const fresh = { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
  if (repository.kind === 'ClusterRepository' && !admitsNamespace(repository, name, found ?? fresh))
    notes.push(`The repository does not admit namespace ${name}. First add it to spec.allowedNamespaces there.`);
  if (found && !found.metadata.deletionTimestamp) return [];
  if (labels) notes.push(`Namespace ${name} gets the labels by which the repository admits it.`);
  return [fresh];
}

async function policyOf(writing: Writing): Promise<KubeObject> {
  const { app, recipe, site, notes } = writing;
  const { kind, metadata, spec } = site.repository;
  const elsewhere = metadata.namespace === app.namespace ? undefined : metadata.namespace;
  const isAway = app.namespace !== site.home;
  if (isAway && !site.mayProject) notes.push(secretsNote(writing));
  const plain = object('SnapshotPolicy', app, app.name, {
    repository: { kind, name: metadata.name, namespace: elsewhere },
    identity: undefined,
    ...recipe.policy,
    credentialProjection: isAway && site.mayProject ? { enabled: true } : undefined,
  });
  const parsed = parseInput(JSON.parse(JSON.stringify(plain))).object;
  // What is wrong with it is told once all is written.
  if (parsed?.kind !== 'SnapshotPolicy') return plain;
  await noteNeeds(writing, parsed);
  const resolved = await resolveIdentity(parsed, spec.identityDefaults);
  const given = 'identity' in resolved ? resolved.identity : undefined;
  const identity = unlessEmpty({
    username: given?.username === app.username ? undefined : app.username,
    hostname: given?.hostname === app.hostname ? undefined : app.hostname,
  });
  return { ...plain, spec: Object.assign({}, plain.spec, { identity }) };
}

function secretsNote({ app, site }: Writing): string {
  const { backend, encryption } = site.repository.spec;
  const names = new Set([encryption.passwordSecretRef.name, credentialSecret(backend)?.ref.name ?? []].flat());
  return `Namespace ${app.namespace} needs a copy of Secret ${[...names].join(' and ')} from ${site.home}. The restore waits for it.`;
}

async function noteNeeds({ app, site, notes }: Writing, policy: SnapshotPolicy): Promise<void> {
  for (const { kind, name, at } of referencesOf(policy)) {
    if (kind.endsWith('Class') && /^[a-z0-9][a-z0-9.-]*$/.test(name) && !(await site.get(kind, name)))
      notes.push(`The policy's ${at} is ${name}, but there is no such ${kind}. Correct it.`);
  }
  const { security } = mergeMover({ repository: site.repository, recipes: [policy.spec.mover] });
  if (privilegesOf(security).length > 0 || app.volumes.some(({ newest }) => newest.recorded?.uid === 0)) {
    const command = `kubectl annotate namespace ${app.namespace} ${annotations.privilegedMovers}=true`;
    notes.push(`Its mover was privileged. If you trust that, run before the restore starts: ${command}`);
  }
}

/** The claim as this cluster can provide it. */
async function fit({ site, notes }: Writing, claim: RecordedClaim, volume: Volume): Promise<RecordedClaim> {
  const fitted = { ...claim };
  const { name, size, storageClassName } = claim;
  if (storageClassName === '' || (storageClassName && !(await site.get('StorageClass', storageClassName)))) {
    fitted.storageClassName = undefined;
    const had = storageClassName ? `class ${storageClassName}, which does not exist here` : 'a volume with no class';
    notes.push(`Claim ${name} had ${had}. It gets the default class.`);
  }
  if (volume.sizeBytes > (parseQuantity(size) ?? 0)) {
    fitted.size = roomFor(volume);
    notes.push(`Claim ${name} asked for ${size}, but held ${formatBytes(volume.sizeBytes)}. It gets ${fitted.size}.`);
  }
  return fitted;
}

async function volumeOf(writing: Writing, claim: RecordedClaim, volume: Volume): Promise<KubeObject[]> {
  const { app, recipe, site, notes } = writing;
  const { name, size, storageClassName, accessModes, volumeMode, labels } = claim;
  const restoreName = await freeName(writing, 'Restore', name);
  const isOnly = recipe.policy.sources.length === 1 && recipe.policy.sources[0]?.pvc !== undefined;
  const restore = (target: object): KubeObject =>
    object('Restore', app, restoreName, {
      source: { fromPolicy: { name: app.name, sourcePath: isOnly ? undefined : pathOf(volume) } },
      target,
      // There are backups, so an empty volume could only be a mistake.
      policy: { onMissingSnapshot: 'Fail' },
    });
  const spec = { accessModes, storageClassName, volumeMode, resources: { requests: { storage: size } } };
  if (site.confinedTo) {
    notes.push(
      `A namespaced install has no populator, so start the app only once Restore ${restoreName} is Completed.`,
    );
    return [restore({ pvcRef: { name } }), object('PersistentVolumeClaim', app, name, spec, labels)];
  }
  const filled = {
    ...spec,
    selector: ONLY_FILLED,
    dataSourceRef: { apiGroup: GROUP, kind: 'Restore', name: restoreName },
  };
  return [restore({ populator: {} }), object('PersistentVolumeClaim', app, name, filled, labels)];
}
