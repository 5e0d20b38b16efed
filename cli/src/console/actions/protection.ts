// A policy and a schedule for a volume that has none. They belong in Git, so they are only written out.
import type { RepositoryRef } from '@kopiur/shared/api';
import { cap } from '@kopiur/shared/hash';
import { messageOf } from '@kopiur/shared/log';
import type { KubeObject } from '@kopiur/shared/reader';
import { API_VERSION } from '@kopiur/shared/resources';
import { admit } from '@kopiur/shared/validate/admit';
import { writeYaml } from '../../base/yaml.ts';
import type { Cluster } from '../../cluster/connect.ts';
import { findController, settingsOf } from '../../cluster/operator.ts';
import { forecast } from '../../insight/plan/forecast.ts';

export interface Draft {
  yaml: string;
  /** What the rules say against it. */
  findings: string[];
  /** What the next pass would do about it, or why that is not known. */
  preview: string[];
}

export async function draftProtection(cluster: Cluster, claim: string, repository: RepositoryRef): Promise<Draft> {
  const metadata = { name: cap(claim), namespace: cluster.namespace };
  const object = (kind: string, spec: object): KubeObject => ({
    apiVersion: API_VERSION,
    kind,
    metadata: { ...metadata },
    spec,
  });
  const objects = [
    object('SnapshotPolicy', {
      repository: { kind: repository.kind, name: repository.name },
      sources: [{ pvc: { name: claim } }],
      retention: { keepDaily: 14, keepWeekly: 8, keepMonthly: 6 },
    }),
    object('SnapshotSchedule', {
      policyRef: { name: metadata.name },
      schedule: { cron: 'H 2 * * *', runOnCreate: true },
    }),
  ];
  const verdicts = await Promise.all(objects.map((each) => admit({ object: each })));
  // Tenancy needs lookups. The preview makes them.
  const findings = verdicts.flatMap((each) => each.findings).filter(({ code }) => code !== 'tenancy');
  const isTaken = await cluster.api.get({ kind: 'SnapshotPolicy', ...metadata });
  return {
    yaml: objects.map((each) => writeYaml(each)).join('---\n'),
    findings: [
      ...findings.map(({ field, message }) => `${field}: ${message}`),
      ...(isTaken ? [`Policy ${metadata.name} exists, and this would replace it. Choose another name.`] : []),
    ],
    preview: await previewOf(cluster, objects).catch((failure) => [`No preview: ${messageOf(failure)}`]),
  };
}

async function previewOf(cluster: Cluster, objects: KubeObject[]): Promise<string[]> {
  const { actions, errors } = await forecast(
    cluster.api,
    settingsOf(await findController(cluster)),
    objects,
    cluster.namespace,
  );
  return [...errors, ...actions].filter((line) => line.includes(`/${cluster.namespace}/${objects[0]?.metadata.name}`));
}
