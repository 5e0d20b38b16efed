import { writeAppRecord } from '@kopiur/shared/app-record';
import { schedulesOf } from '@kopiur/shared/overdue';
import { indexOf, type Round } from '../../pass/round.ts';
import type { Admission } from './admission.ts';

const schedulesIn = indexOf(
  ({ view }) => view.all('SnapshotSchedule'),
  ({ metadata }) => metadata.namespace,
);

/** What the backup stores of its app. The claim is the user's own, and never the stage. */
export function appRecordOf(round: Round, { policy: asRun, claim }: Admission): string {
  const { name, namespace } = asRun.metadata;
  // A safety backup runs with fewer rules, and a recovery must bring back the user's.
  const policy = round.view.find('SnapshotPolicy', name, namespace) ?? asRun;
  return writeAppRecord({
    policy,
    schedules: schedulesOf(policy, schedulesIn(round, namespace)),
    claim: claim && {
      name: claim.metadata.name,
      size: claim.spec?.resources?.requests?.storage,
      storageClassName: claim.spec?.storageClassName,
      accessModes: claim.spec?.accessModes,
      labels: claim.metadata.labels,
    },
  });
}
