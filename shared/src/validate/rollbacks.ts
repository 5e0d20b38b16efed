// The rules of a Restore that rolls back.

import type { RestoreSpec } from '../api/index.ts';
import type { Finding } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { refuseIf } from './rule.ts';

/** The value of each option with which the volume would not end up as the snapshot. */
const INEXACT = {
  enableFileDeletion: false,
  ignoreErrors: true,
  skipExisting: true,
  overwriteFiles: false,
  overwriteDirectories: false,
  overwriteSymlinks: false,
};

export function rollback(spec: RestoreSpec): Finding[] {
  if (!spec.rollback) return [];
  const rule = 'restore-rollback';
  const inexact = 'cannot be used with spec.rollback, which makes the whole volume exactly the snapshot. Remove it.';
  const options: Record<string, unknown> = spec.options ?? {};
  return [
    ...refuseIf(
      !('pvcRef' in spec.target),
      rule,
      Path.spec.key('target'),
      'must be pvcRef with spec.rollback: only a claim that exists can be rolled back.',
    ),
    ...refuseIf(spec.selection, rule, Path.spec.key('selection'), inexact),
    ...Object.entries(INEXACT).flatMap(([name, value]) =>
      refuseIf(options[name] === value, rule, Path.spec.key('options', name), inexact),
    ),
    ...refuseIf(
      spec.policy?.onMissingSnapshot === 'Continue',
      rule,
      Path.spec.key('policy', 'onMissingSnapshot'),
      'cannot be Continue with spec.rollback, which needs a snapshot to go back to. Remove it.',
    ),
    ...refuseIf(
      'workloadSelector' in (spec.mover?.inheritSecurityContextFrom ?? {}),
      rule,
      Path.spec.key('mover', 'inheritSecurityContextFrom', 'workloadSelector'),
      'would find no pod, as spec.rollback stops the app. Remove it, or set mover.securityContext.runAsUser.',
    ),
  ];
}
