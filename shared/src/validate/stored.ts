// What the controller asks of stored objects, since the webhook may have been off when they were written.
import type { KopiurObject } from '../api/index.ts';
import type { Finding } from '../base/finding.ts';
import { rulesOf } from './kinds.ts';

export {
  findIdentityCollisions,
  type IdentityCollision,
  LOCKED_OUT,
  pathsOf,
  qualifiedName,
  userAtHost,
} from './collisions.ts';
export { backupMisfits } from './fit.ts';

/**
 * Runs only the rules that admission and the controller share, so a stricter release never stops a stored object.
 * Every finding is an error.
 *
 * @example
 * const parsed = parseStored('SnapshotPolicy', fromTheApiServer);
 * if ('object' in parsed) console.log(await checkStored(parsed.object));
 */
export async function checkStored(object: KopiurObject): Promise<Finding[]> {
  return (await rulesOf(object.kind).shared(object)).filter(({ severity }) => severity === 'error');
}
