// Whether passes run. Without them, every status is out of date.
import { ApiError, hasStatus } from '@kopiur/controller/kube';
import { messageOf } from '@kopiur/shared/log';
import { annotations } from '@kopiur/shared/names';
import { findController } from '../../cluster/operator.ts';
import type { Symptom } from '../../insight/doctor/check.ts';
import { clocksAgree, lastPass, passesRun } from '../../insight/doctor/install.ts';
import type { Visit } from '../request/visit.ts';

export interface Passes {
  lastGood?: string | undefined;
  /** A warning means that it could not be told. */
  symptoms: Symptom[];
}

export function passesOf({ cluster, now, once }: Visit): Promise<Passes> {
  return once('passes', async () => {
    try {
      const cronJob = await findController(cluster);
      // The three checks read the same Lease.
      const api = {
        ...cluster.api,
        get: (address) => once('lease', () => cluster.api.get(address)),
      } satisfies typeof cluster.api;
      const install = { cluster: { ...cluster, api }, now, controller: async () => cronJob };
      const symptoms = [...(await passesRun(install, { ignoreFaults: true })), ...(await clocksAgree(install))];
      return { lastGood: (await lastPass(install))[annotations.lastGoodPass], symptoms };
    } catch (failure) {
      const why = `No controller can be seen to run: ${messageOf(failure)}`;
      // A read that failed does not show that passes have stopped.
      const level = failure instanceof ApiError ? 'warn' : 'fail';
      if (!hasStatus(failure, 403)) return { symptoms: [{ level, why, fix: 'Open the doctor.' }] };
      const fix = "Ask for the role that reads the operator's CronJob and Lease. The chart's ends in `-ui-doctor`.";
      return { symptoms: [{ level: 'warn', why, fix }] };
    }
  });
}
