// A ReplicationSource becomes a policy and a schedule, and a ReplicationDestination a Restore.
import type { RepositoryRef } from '@kopiur/shared/api';
import { API_VERSION } from '@kopiur/shared/resources';
import { unlessEmpty } from '../base/values.ts';
import { type Fields, REPLACE_ME } from './fields.ts';

export type Output = {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace: string | undefined };
} & Record<string, unknown>;

const SOURCE_PATH = '/data';
const NAMELESS = 'volsync-default';

export function ours(kind: string, name: string, namespace: string | undefined, spec: object): Output {
  return { apiVersion: API_VERSION, kind, metadata: { name, namespace }, spec };
}

/** As VolSync's kopia mover derives it. A placeholder stays, since its value is not known yet. */
export function defaultUsername(name: string): string {
  if (name.includes('${')) return name;
  return (
    name
      .replace(/[^\w-]/g, '')
      .replace(/^[-_]+|[-_]+$/g, '')
      .slice(0, 50) || NAMELESS
  );
}

export function defaultHostname(namespace: string): string {
  if (namespace.includes('${')) return namespace;
  return (
    namespace
      .replaceAll('_', '-')
      .replace(/[^A-Za-z0-9.-]/g, '')
      .replace(/^[-.]+|[-.]+$/g, '') || NAMELESS
  );
}

export function translateSource(fields: Fields, repository: RepositoryRef): Output[] {
  const { name, namespace } = fields.object;
  const claim = fields.takeText('sourcePVC', 'sources[0].pvc.name');
  if (!claim) throw new Error('it has no spec.sourcePVC. Set it.');
  const isKopia = fields.mover === 'kopia';
  const sourcePathOverride = isKopia
    ? (fields.takeText('.sourcePathOverride', 'sources[0].sourcePathOverride') ?? SOURCE_PATH)
    : undefined;
  const policy = ours('SnapshotPolicy', name, namespace, {
    repository,
    identity: isKopia ? identityOfSource(fields) : undefined,
    sources: [{ pvc: { name: claim }, sourcePathOverride }],
    ...capture(fields),
    retention: retention(fields),
    compression: unlessEmpty({ compressor: fields.take('.compression', 'compression.compressor') }),
    upload: unlessEmpty({ maxParallelFileReads: fields.take('.parallelism', 'upload.maxParallelFileReads') }),
    extraArgs: fields.take('.additionalArgs', 'extraArgs'),
    mover: mover(fields),
  });
  fields.ignore("the repository's maintenance does that", '.pruneIntervalDays', '.unlock');
  fields.ignore('run one with kopiur snapshot now', 'trigger.manual');

  const cron = fields.take('trigger.schedule', 'SnapshotSchedule schedule.cron');
  if (cron === undefined) {
    fields.ignore('there is no schedule to suspend', 'paused');
    fields.remark('It has no trigger.schedule, so no SnapshotSchedule runs the policy.');
    return [policy];
  }
  const schedule = { cron, suspend: fields.take('paused', 'SnapshotSchedule schedule.suspend') };
  return [policy, ours('SnapshotSchedule', name, namespace, { policyRef: { name }, schedule })];
}

function identityOfSource(fields: Fields): object {
  const { name, namespace } = fields.object;
  const hostname = fields.takeText('.hostname', 'identity.hostname') ?? (namespace && defaultHostname(namespace));
  if (!hostname && name.includes('${')) {
    fields.remark(
      "identity.hostname is left to its default, each app's namespace. Give the repository no identityDefaults: they would start a new history.",
    );
  } else if (!hostname) {
    fields.remark(
      "Its namespace is not known, so identity.hostname is left to its default, the policy's namespace. Pass -n to pin it: a repository's identityDefaults would start a new history.",
    );
  }
  const username = fields.takeText('.username', 'identity.username');
  if (!username && name.includes('${')) {
    fields.remark(
      'identity.username keeps the placeholder. VolSync drops dots from a name and cuts it at 50 characters; for such a name, pass --var.',
    );
  }
  return { username: username ?? defaultUsername(name), hostname };
}

function capture(fields: Fields): object {
  const method = fields.take('.copyMethod', 'copyMethod');
  if (method === 'None' || method === 'Direct') {
    fields.ignore(
      'the live volume is read',
      '.volumeSnapshotClassName',
      '.storageClassName',
      '.accessModes',
      '.capacity',
    );
    return { copyMethod: 'Direct' };
  }
  return {
    copyMethod: method,
    volumeSnapshotClassName: fields.take('.volumeSnapshotClassName', 'volumeSnapshotClassName'),
    staging: unlessEmpty({
      storageClassName: fields.take('.storageClassName', 'staging.storageClassName'),
      accessModes: fields.take('.accessModes', 'staging.accessModes'),
    }),
  };
}

function retention(fields: Fields): object | undefined {
  const count = (from: string, to: string): unknown => {
    const value = fields.take(`.retain.${from}`, `retention.${to}`);
    // restic's `last` is a string.
    return typeof value === 'string' && /^\d+$/.test(value) ? Number(value) : value;
  };
  return unlessEmpty({
    keepLatest: count('latest', 'keepLatest') ?? count('last', 'keepLatest'),
    keepHourly: count('hourly', 'keepHourly'),
    keepDaily: count('daily', 'keepDaily'),
    keepWeekly: count('weekly', 'keepWeekly'),
    keepMonthly: count('monthly', 'keepMonthly'),
    keepAnnual: count('yearly', 'keepAnnual'),
  });
}

function mover(fields: Fields): object | undefined {
  fields.ignore('the cache ends with each run', '.cleanupCachePVC');
  return unlessEmpty({
    podSecurityContext: fields.take('.moverSecurityContext', 'mover.podSecurityContext'),
    resources: fields.take('.moverResources', 'mover.resources'),
    cache: unlessEmpty({
      capacity: fields.take('.cacheCapacity', 'mover.cache.capacity'),
      storageClassName: fields.take('.cacheStorageClassName', 'mover.cache.storageClassName'),
      metadataCacheSizeMb: fields.take('.metadataCacheSizeLimitMB', 'mover.cache.metadataCacheSizeMb'),
      contentCacheSizeMb: fields.take('.contentCacheSizeLimitMB', 'mover.cache.contentCacheSizeMb'),
    }),
  });
}

/** `policies` names the translated sources that share this destination's Secret. */
export function translateDestination(
  fields: Fields,
  repository: () => RepositoryRef,
  policies: readonly string[],
): Output {
  const { name, namespace } = fields.object;
  const identity = identityOfDestination(fields);
  const which = identity ? 'identity' : 'fromPolicy';
  const moment = {
    asOf: fields.take('.restoreAsOf', `source.${which}.asOf`),
    offset: fields.take('.previous', `source.${which}.offset`),
  };
  fields.ignore('a Restore runs once, as soon as it is applied', 'trigger');
  fields.ignore(
    'a Restore writes straight into its target',
    '.copyMethod',
    '.volumeSnapshotClassName',
    '.cleanupTempPVC',
  );
  const source = identity
    ? { repository: repository(), source: { identity: { ...identity, ...moment } } }
    : {
        source: { fromPolicy: { name: onlyPolicy(fields, policies), ...moment } },
        policy: { onMissingSnapshot: 'Continue' },
      };
  return ours('Restore', name, namespace, {
    ...source,
    target: target(fields),
    ...restoreSettings(fields),
  });
}

export function restoreSettings(fields: Fields): object {
  return {
    options: unlessEmpty({ enableFileDeletion: fields.take('.enableFileDeletion', 'options.enableFileDeletion') }),
    mover: mover(fields),
  };
}

function onlyPolicy(fields: Fields, [policy, another]: readonly string[]): string {
  fields.take('.repository', 'source.fromPolicy.name');
  if (policy && !another) return policy;
  fields.remark(
    `${policy ? 'Several sources use' : 'No source uses'} its Secret. Put the policy's name in place of ${REPLACE_ME}-policy.`,
  );
  return `${REPLACE_ME}-policy`;
}

function identityOfDestination(fields: Fields): object | undefined {
  const explicit = fields.peek('.username') && fields.peek('.hostname');
  if (fields.mover !== 'kopia' || !(explicit || fields.peek('.sourceIdentity.sourceName'))) return undefined;
  const take = (field: string, to: string): string | undefined => fields.takeText(field, `source.identity.${to}`);
  const name = take('.sourceIdentity.sourceName', 'username') ?? '';
  const namespace = take('.sourceIdentity.sourceNamespace', 'hostname') ?? fields.object.namespace;
  const hostname = take('.hostname', 'hostname') ?? (namespace && defaultHostname(namespace));
  if (!hostname) fields.remark(`Its namespace is not known. Pass -n, or put it in place of ${REPLACE_ME}-namespace.`);
  fields.ignore('it is no part of the identity', '.sourceIdentity.sourcePVCName');
  return {
    username: take('.username', 'username') ?? defaultUsername(name),
    hostname: hostname ?? `${REPLACE_ME}-namespace`,
    sourcePath: take('.sourceIdentity.sourcePathOverride', 'sourcePath') ?? SOURCE_PATH,
  };
}

function target(fields: Fields): object {
  const existing = fields.takeText('.destinationPVC', 'target.pvcRef.name');
  if (existing) {
    fields.ignore('the claim exists', '.capacity', '.storageClassName', '.accessModes');
    fields.remark(`Applying this Restore overwrites the files of claim ${existing} at once.`);
    return { pvcRef: { name: existing } };
  }
  const capacity = fields.takeText('.capacity', 'target.pvc.capacity');
  if (!capacity)
    throw new Error('it has neither destinationPVC nor capacity, so a Restore would have no target. Set one.');
  return {
    pvc: {
      name: `${fields.object.name}-restored`,
      capacity,
      storageClassName: fields.take('.storageClassName', 'target.pvc.storageClassName'),
      accessModes: fields.take('.accessModes', 'target.pvc.accessModes'),
    },
  };
}
