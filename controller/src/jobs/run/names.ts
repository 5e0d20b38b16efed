// A Job's name is how a pass finds a run again, so one that an earlier release gave is looked for first.

import { cap, capJob } from '@kopiur/shared/hash';
import type { View } from '../../pass/view.ts';

export interface JobName {
  name: string;
  /** The longer name of earlier releases. A pod may still work under it, although its Job is gone. */
  formerName?: string | undefined;
}

/** `wanted` may be of any length. */
export function nameJob(view: View, wanted: string, namespace: string): JobName {
  const [name, formerName] = [capJob(wanted), cap(wanted)];
  return name === formerName || view.job(formerName, namespace) ? { name: formerName } : { name, formerName };
}
