import { diagnose, type Result } from '../../insight/doctor/diagnose.ts';
import type { Visit } from '../request/visit.ts';
import { DAY_MS } from './history.ts';

/** With the defaults of `kopiur doctor`. It sends a dry run and looks for Secrets, so only its own page asks. */
export function examine({ cluster, namespace, now }: Visit): Promise<Result[]> {
  return diagnose(cluster, { namespace, now, stuckMs: 3_600_000, lookbackMs: DAY_MS });
}
