import type { Level } from '@kopiur/controller/kube';
import type { Cluster } from '../../cluster/connect.ts';
import type { Inventory } from '../../cluster/inventory.ts';
import type { CronJob } from '../../cluster/operator.ts';

export interface Symptom {
  /** A note leaves its check `ok`. */
  level: Level;
  why: string;
  fix: string;
}

/** What the checks look at. The two functions reject if they cannot read, and then so does the check. */
export interface Patient {
  cluster: Cluster;
  /** Undefined for the whole cluster. */
  namespace: string | undefined;
  now: number;
  stuckMs: number;
  lookbackMs: number;
  controller(): Promise<CronJob>;
  inventory(): Promise<Inventory>;
}

export type Check = (patient: Patient) => Promise<Symptom[]>;

export function fail(why: string, fix: string): Symptom[] {
  return [{ level: 'fail', why, fix }];
}

export function warn(why: string, fix: string): Symptom[] {
  return [{ level: 'warn', why, fix }];
}

/** The API server's message names the verb and the resource. */
export function notPermitted(message: string): Symptom[] {
  return warn(`Not checked: ${message}`, 'Get that grant, or check one namespace with -n.');
}
