import type { Reason } from '@kopiur/shared/api/reason';
import { h8 } from '@kopiur/shared/hash';
import type { KubeObject } from '@kopiur/shared/reader';
import { byteLength, firstBytes } from '@kopiur/shared/text';
import type { EventAction } from './actions.ts';
import { microTime } from './lease.ts';
import { managedObject } from './plan.ts';

/** The API server refuses a longer note. */
const MAX_NOTE_BYTES = 1024;

/** What the reader should look at first, by the Event's reason. */
const HINTS: Partial<Record<Reason, string>> = {
  AccessDenied: 'CheckCredentials',
  AuthFailure: 'CheckCredentials',
  MissingCredentialsSecret: 'CheckCredentials',
  BackendUnreachable: 'CheckBackend',
  RepositoryUnavailable: 'CheckBackend',
  RepositoryVanished: 'CheckBackend',
  BlockedOnGrant: 'CheckPermissions',
  InvalidSpec: 'FixSpec',
};

export function buildEvent({ target, severity, reason, note }: EventAction, now: number, instance: string): KubeObject {
  const { name, namespace, uid } = target.metadata;
  const stem = name.slice(0, 200).replace(/[.-]+$/, '');
  // Kubernetes keeps the Events of cluster-scoped objects in `default`.
  const metadata = { name: `${stem}.${now.toString(16)}${h8(reason + note)}`, namespace: namespace ?? 'default' };
  const event = {
    ...managedObject('Event', metadata),
    eventTime: microTime(now),
    type: severity,
    reason,
    action: HINTS[reason] ?? 'Reconcile',
    note: clip(note),
    regarding: { apiVersion: target.apiVersion, kind: target.kind, name, namespace, uid },
    reportingController: 'kopiur-controller',
    reportingInstance: instance.slice(0, 128),
  };
  return event;
}

function clip(note: string): string {
  return byteLength(note) <= MAX_NOTE_BYTES ? note : `${firstBytes(note, MAX_NOTE_BYTES - 3)}...`;
}
