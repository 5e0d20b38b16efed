// The check of what a rollback relies on.

import { listAll } from '@kopiur/controller/kube';
import { settingsOf } from '../../cluster/operator.ts';
import { fail, type Patient, type Symptom } from './check.ts';

/** Rights can be copied into a cluster without the rest of the chart, and then the first rollback would fail. */
export async function fenceInstalled({ cluster, controller }: Patient): Promise<Symptom[]> {
  if (!settingsOf(await controller()).features.stopApps) return [];
  for (const kind of ['ValidatingAdmissionPolicy', 'ValidatingAdmissionPolicyBinding'] as const) {
    const ours = await listAll(cluster.api, kind, { labelSelector: 'app.kubernetes.io/name=kopiur' });
    if (ours.some(({ metadata }) => metadata.name.endsWith('-rollback-fence'))) continue;
    return fail(
      `features.stopApps is on, but the ${kind} that keeps pods off a claim is missing, so no rollback can run.`,
      'Apply the chart again.',
    );
  }
  return [];
}
