import type { Connection } from '@kopiur/shared/mover/connection';
import { labels } from '@kopiur/shared/names';
import type { EnvVar, Secret, Volume } from '../../kube/objects.ts';
import type { Target } from '../../pass/actions.ts';

export interface Mount {
  path: string;
  volume: Omit<Volume, 'name'>;
  readOnly?: boolean | undefined;
}

export interface Copy {
  name: string;
  namespace: string;
  source: Secret;
  owner: Target;
  /** The copy of an earlier run, if it is still there. */
  existing: Secret | undefined;
}

/** On each copy, and on each Job that loads one. */
export const PROJECTED = { [labels.credsScope]: 'cr' };

export interface Credentials {
  env: EnvVar[];
  copies: Copy[];
  /** The Secrets that are read, the password's first. Their resourceVersions tell when credentials change. */
  secrets: Secret[];
}

export interface Access extends Credentials {
  /** For the order. */
  connection: Connection;
  mounts: Mount[];
  /** Set for workload identity. */
  serviceAccountName: string | undefined;
  podLabels: Record<string, string>;
}
