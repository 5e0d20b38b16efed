// A Component that many apps share: its claim fills itself from a populator Restore, and all use one repository.

import type { RepositoryRef } from '@kopiur/shared/api';
import { isRecord } from '@kopiur/shared/record';
import { GROUP } from '@kopiur/shared/resources';
import { recordOf } from '../base/values.ts';
import { valueAt } from '../manifests/input/steps.ts';
import type { Fields } from './fields.ts';
import { type Output, ours, restoreSettings } from './translate.ts';

const LEAVE_ALONE = 'kustomize.toolkit.fluxcd.io/ssa';

export function isTemplate({ object }: Fields): boolean {
  return object.name.includes('${');
}

/** The claims that this destination fills. */
export function claimsOf({ object }: Fields, claims: readonly unknown[]): Record<string, unknown>[] {
  return claims.filter(isRecord).filter((claim) => {
    const [kind, name] = ['kind', 'name'].map((key) => valueAt(claim, ['spec', 'dataSourceRef', key]));
    const namespace = valueAt(claim, ['metadata', 'namespace']) ?? object.namespace;
    return kind === object.kind && name === object.name && namespace === object.namespace;
  });
}

/** A Restore that reads the backups of `source`, and the claims that name it. Without any, the source's is written. */
export function translatePopulator(fields: Fields, source: Fields, claims: Record<string, unknown>[]): Output[] {
  const { name, namespace } = source.object;
  fields.take('.repository', 'source.fromPolicy.name');
  fields.ignore("the Restore reads its own policy's history", '.sourceIdentity', '.username', '.hostname');
  fields.ignore(
    'a populator fills each claim that names it',
    'trigger',
    '.copyMethod',
    '.volumeSnapshotClassName',
    '.cleanupTempPVC',
  );
  const moment = {
    asOf: fields.take('.restoreAsOf', 'source.fromPolicy.asOf'),
    offset: fields.take('.previous', 'source.fromPolicy.offset'),
  };
  const restore = ours('Restore', name, namespace, {
    source: { fromPolicy: { name, ...moment } },
    target: { populator: {} },
    policy: { onMissingSnapshot: 'Continue' },
    ...restoreSettings(fields),
  });
  if (claims.length > 0) fields.ignore('the claim says that', '.capacity', '.storageClassName', '.accessModes');
  return [restore, ...(claims.length > 0 ? claims : [claimFor(fields, source)]).map((claim) => repointed(claim, name))];
}

function claimFor(fields: Fields, source: Fields): Record<string, unknown> {
  fields.remark(
    'No claim among the inputs names it, so one is written from its settings. Compare that with the claim that you have.',
  );
  return {
    metadata: { name: source.peek('sourcePVC'), namespace: source.object.namespace },
    spec: {
      accessModes: fields.take('.accessModes', 'claim accessModes') ?? ['ReadWriteOnce'],
      resources: { requests: { storage: fields.take('.capacity', 'claim resources.requests.storage') } },
      storageClassName: fields.take('.storageClassName', 'claim storageClassName'),
    },
  };
}

/** The label keeps Flux from editing a claim that exists, which would fail or, under `force`, delete it. */
function repointed({ metadata, spec }: Record<string, unknown>, restore: string): Output {
  const namespace = valueAt(metadata, ['namespace']);
  const named = {
    ...recordOf(metadata),
    name: String(valueAt(metadata, ['name'])),
    namespace: typeof namespace === 'string' ? namespace : undefined,
    labels: { ...recordOf(valueAt(metadata, ['labels'])), [LEAVE_ALONE]: 'IfNotPresent' },
  };
  const dataSourceRef = { apiGroup: GROUP, kind: 'Restore', name: restore };
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: named,
    spec: { ...recordOf(spec), dataSource: undefined, dataSourceRef },
  };
}

/** Their namespaces have no copy of the repository's Secret. */
export function withProjection(output: Output): Output {
  if (output.kind !== 'SnapshotPolicy' && output.kind !== 'Restore') return output;
  return { ...output, spec: { ...recordOf(output.spec), credentialProjection: { enabled: true } } };
}

export function swapOrder({ kind, name }: RepositoryRef): string[] {
  return [
    `Stop VolSync's maintenance of a kopia repository. Apply ${kind} ${name} once, outside the Component, and wait until it is Ready.`,
    `In one app's Kustomization, put this Component in place of VolSync's, in one commit. The claim keeps its name, and its label ${LEAVE_ALONE} makes Flux leave it as it is.`,
    'Take a backup, and look into it: kopiur snapshot now --policy APP --wait. The app is now protected, and the rest can wait.',
    'To swap the claim, suspend the Kustomization, stop the app, and take another backup. Go on only if it succeeded.',
    "Set persistentVolumeReclaimPolicy: Retain on the claim's volume, and delete the claim.",
    'Resume the Kustomization. Check that the Restore did not end with NoSnapshotContinue and that the app has its data, then delete the old volume.',
    'When every app is swapped, remove that label, so that claims can grow again, and remove VolSync.',
  ];
}
