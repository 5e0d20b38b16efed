// The gauges of what is lost, held back or in doubt.
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { statedOrigin } from '@kopiur/shared/origin';
import type { KopiurObject, SnapshotPolicy } from '../kube/objects.ts';
import { policyNameOf } from '../model/references.ts';
import { conditionOf } from '../pass/conditions.ts';
import type { Round } from '../pass/round.ts';
import { gauges, type Sample } from './families.ts';
import { conditionNotices, lostSnapshots } from './notices.ts';

export function holdGauges({ view }: Round): Sample[] {
  const objects = KOPIUR_KINDS.flatMap((kind): readonly KopiurObject[] => view.all(kind));
  return [
    ...view.all('SnapshotPolicy').flatMap(policyHolds),
    ...lossGauges(objects),
    ...conditionNotices(objects).flatMap(({ object, condition, reason }) => attention(object, condition, reason)),
    // A Restore that refuses to go on is not Failed, and its app waits unseen.
    ...view.all('Restore').flatMap((restore) => (restore.status?.phase === 'Failed' ? [] : stall(restore))),
    ...view.all('RepositoryReplication').flatMap(stall),
  ];
}

function policyHolds({ metadata: { namespace, name }, status }: SnapshotPolicy): Sample[] {
  return [...groupBy(status?.holds ?? [], ({ reason }) => reason)].flatMap(([reason, holds]) =>
    gauges(
      { namespace, policy: name, reason },
      {
        policy_held_backups: holds.reduce((sum, { count }) => sum + count, 0),
        policy_held_bytes: holds.reduce((sum, { sizeBytes }) => sum + sizeBytes, 0),
      },
    ),
  );
}

function lossGauges(objects: readonly KopiurObject[]): Sample[] {
  const each = lostSnapshots(objects).map((lost) => ({
    namespace: lost.metadata.namespace,
    policy: policyNameOf(lost),
    origin: statedOrigin(lost),
  }));
  return [...groupBy(each, (labels) => JSON.stringify(labels)).values()].flatMap((alike) =>
    gauges({ ...alike[0] }, { snapshots_lost: alike.length }),
  );
}

function stall(object: KopiurObject): Sample[] {
  const stalled = conditionOf(object, 'Stalled');
  return stalled?.status === 'True' ? attention(object, 'Stalled', stalled.reason) : [];
}

function attention(object: KopiurObject, condition: string, reason: string): Sample[] {
  const { kind, metadata } = object;
  const policy = object.kind === 'Snapshot' ? policyNameOf(object) : undefined;
  return gauges({ kind, namespace: metadata.namespace, name: metadata.name, policy, condition, reason }, { notice: 1 });
}
