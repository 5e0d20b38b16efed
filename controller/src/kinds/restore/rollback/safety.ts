// The Snapshot that saves the volume before a rollback. It has no owner, so that it outlives the Restore.

import { fanOut, membersOf } from '@kopiur/shared/fan-out';
import { capJob, h8 } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import type { KubeObject } from '@kopiur/shared/reader';
import { repositoryKey } from '@kopiur/shared/repository-key';
import { API_VERSION } from '@kopiur/shared/resources';
import type { PersistentVolumeClaim, Restore, Snapshot, SnapshotPolicy } from '../../../kube/objects.ts';
import { isSafetyOf } from '../../../model/claims/rollbacks.ts';
import { policyNameOf } from '../../../model/references.ts';
import { type Outcome, stalled } from '../../../pass/conditions.ts';
import { isOutcome } from '../../../pass/steps.ts';
import type { RestoreDraft } from '../fill.ts';

/** A Restore that is created again under its name must not take the last one's for its own. */
export function nameFor({ metadata }: Restore, role: 'safety' | 'put-back'): string {
  return capJob(`${metadata.name}-${role}-${h8(metadata.uid)}`);
}

export async function safetyOf({ round, object, namespace }: RestoreDraft): Promise<Snapshot | undefined> {
  const snapshot = await round.view.snapshot(nameFor(object, 'safety'), namespace);
  return snapshot && isSafetyOf(snapshot, object) ? snapshot : undefined;
}

/** Of a policy's several repositories it takes the one that is restored from, which is known to be Ready. */
export async function buildSafety(draft: RestoreDraft, claim: PersistentVolumeClaim): Promise<KubeObject | Outcome> {
  const { object, namespace, status } = draft;
  const policy = await choosePolicy(draft, claim);
  if (isOutcome(policy)) return policy;
  const name = nameFor(object, 'safety');
  const run = fanOut(policy, [claim], name);
  if ('refused' in run) return stalled('NoSafetyPolicy', run.message);
  const own = run.children.filter(({ spec }) => !spec.source || spec.source.target.pvc.name === claim.metadata.name);
  const source = status.resolved?.repository && repositoryKey(status.resolved.repository);
  const child = own.find(({ spec }) => spec.repository && repositoryKey(spec.repository) === source) ?? own[0];
  return {
    apiVersion: API_VERSION,
    kind: 'Snapshot',
    metadata: {
      name,
      namespace,
      labels: { ...child?.labels, [labels.origin]: 'manual', [labels.safetyFor]: object.metadata.uid },
    },
    spec: { ...child?.spec, pin: true, description: `Before rollback ${object.metadata.name}` },
  };
}

async function choosePolicy(draft: RestoreDraft, claim: PersistentVolumeClaim): Promise<SnapshotPolicy | Outcome> {
  const { name } = claim.metadata;
  const covering = draft.round.view
    .all('SnapshotPolicy')
    .filter(({ metadata }) => metadata.namespace === draft.namespace && !metadata.deletionTimestamp)
    .filter((policy) => membersOf(policy, [claim]).some((member) => member.claim === name));
  const given = draft.object.spec.rollback?.safetyPolicy;
  const wanted = given ?? (await policyOfSource(draft));
  const only = given === undefined && covering.length === 1 ? covering[0] : undefined;
  const fix =
    covering.length === 0
      ? `No policy in this namespace backs up claim ${name}, so no safety backup can be taken. Create one.`
      : `Set spec.rollback.safetyPolicy to a policy that backs up claim ${name}: ${covering.map(({ metadata }) => metadata.name).join(', ')}.`;
  return covering.find(({ metadata }) => metadata.name === wanted) ?? only ?? stalled('NoSafetyPolicy', fix);
}

async function policyOfSource({ round, object, namespace }: RestoreDraft): Promise<string | undefined> {
  const { source } = object.spec;
  if ('identity' in source) return undefined;
  if ('fromPolicy' in source) return source.fromPolicy.name;
  const snapshot = await round.view.snapshot(source.snapshotRef.name, source.snapshotRef.namespace || namespace);
  return snapshot && policyNameOf(snapshot);
}
