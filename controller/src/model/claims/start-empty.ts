// A person's word that a volume needs no restore. It names the object's UID, so it cannot outlive it in git.
import { GROUP } from '@kopiur/shared/resources';
import type { PersistentVolumeClaim, Restore } from '../../kube/objects.ts';

const START_EMPTY = `${GROUP}/start-empty`;

/** A populator's claim, or a direct Restore. */
type Subject = PersistentVolumeClaim | Restore;

export function startsEmpty({ metadata: { uid, annotations } }: Subject): boolean {
  return uid !== undefined && annotations?.[START_EMPTY] === uid;
}

export function startEmptyCommand({ kind, metadata: { name, namespace, uid } }: Subject): string {
  const resource = kind === 'Restore' ? 'kopiarestore' : 'pvc';
  return `kubectl annotate ${resource} ${name} -n ${namespace} --overwrite ${START_EMPTY}=${uid}`;
}
