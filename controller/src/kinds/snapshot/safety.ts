// How a rollback's safety backup differs from any other. It passes its gates while the app still runs, so that no
// app is stopped for a backup that cannot start, and so that the mover can inherit the app's user.

import { DEFAULT_IGNORE_RULES } from '@kopiur/shared/api';
import { failed } from '../../flows/undo/ending.ts';
import type { Snapshot, SnapshotPolicy } from '../../kube/objects.ts';
import { isSafetyBackup, isSafetyOf, rollbacksIn } from '../../model/claims/rollbacks.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import type { Draft } from '../../pass/draft.ts';

/** A stopped app answers no hook. And the rollback deletes what the snapshot lacks, so nothing may be left out. */
export function asRunBy(snapshot: Snapshot, policy: SnapshotPolicy): SnapshotPolicy {
  if (!isSafetyBackup(snapshot)) return policy;
  const { hooks: _hooks, errorHandling: _errors, extraArgs: _args, upload, ...spec } = policy.spec;
  const files = { ignoreRules: DEFAULT_IGNORE_RULES.filter((rule) => isLeftOut(rule, policy)) };
  return { ...policy, spec: { ...spec, files, upload: { maxParallelFileReads: upload?.maxParallelFileReads } } };
}

/** A policy's own rules replace the default ones, so it may back such a folder up. Only root can read `lost+found`. */
function isLeftOut(rule: string, { spec }: SnapshotPolicy): boolean {
  const own = spec.files?.ignoreRules ?? DEFAULT_IGNORE_RULES;
  return rule === '/lost+found' || own.some((each) => !each.startsWith('!') && each.split('/').includes(rule));
}

export function awaitStoppedApp(draft: Draft<Snapshot>): Outcome | undefined {
  const { round, object, namespace } = draft;
  if (!isSafetyBackup(object)) return undefined;
  const rollback = rollbacksIn(round, namespace).find((each) => isSafetyOf(object, each));
  const stage = rollback?.status?.rollback?.stage;
  if (stage === 'Saving') return undefined;
  if (stage !== 'Preparing' && stage !== 'Stopping')
    return failed('Cancelled', 'The rollback that asked for this safety backup has ended.');
  return waiting('StoppingApp', `Waiting for Restore ${rollback?.metadata.name} to stop the app.`);
}
