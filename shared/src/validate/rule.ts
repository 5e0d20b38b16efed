// What every rule is made of.
import { error, type Finding, warning } from '../base/finding.ts';
import type { Path } from '../base/path.ts';
import type { Lookups } from './lookups.ts';

/** The `code` of each rule's findings. They are a contract, and docs/rules.md explains each. */
export const RULE_IDS = [
  ...['cron', 'timezone', 'jitter-syntax', 'jitter-max', 'starting-deadline', 'schedule-target', 'warn-sub-hourly'],
  ...['run-annotations', 'numeric-min', 'throttle', 'failure-policy', 'resources', 'mover-inherit', 'access-modes'],
  ...['cache-budget', 'cache-capacity', 'nfs-volume', 'dns1123-name', 'repository-ref', 'tenancy', 'not-supported'],
  ...['backend-auth', 'azure-storage-account', 'backend-tls', 'rclone-startup-timeout', 'gdrive-folder'],
  ...['warn-nfs-fsgroup', 'warn-tls-skip-verify', 'allowed-namespaces-all', 'repository-maintenance'],
  ...['catalog-bounds', 'foreign-snapshots', 'epoch-parameters', 'blob-retention', 'repository-health', 'server'],
  ...['pod-metadata', 'create-immutable', 'seed-mountable', 'seed-writable', 'seed-tuning', 'seed-distinct-storage'],
  ...['seed-create-inert', 'seed-secret-namespace', 'seed-not-self', 'policy-repositories', 'source'],
  ...['policy-hooks-single-repository', 'live-mutation', 'clone-group', 'snapshot-class-nfs', 'staging'],
  ...['retention-keeps-something', 'verification', 'success-expr', 'preflight', 'hook', 'hook-headers', 'extra-args'],
  ...['warn-mover-read-access', 'identity-component', 'source-path', 'cluster-name', 'identity-expr'],
  ...['identity-collision', 'source-path-fork', 'identity-fork', 'identity-fork-multi', 'warn-repository-removed'],
  'warn-claim-renamed',
  ...['repository-identity-change', 'snapshot-origin', 'snapshot-deletion-policy', 'snapshot-on-schedule-delete'],
  ...['snapshot-tags', 'snapshot-selector-source', 'snapshot-repository-pin', 'snapshot-mover-cache'],
  ...['restore-identity-repository', 'restore-source-selector', 'restore-wait-timeout', 'restore-target-pvc'],
  ...['restore-selection', 'restore-policy-repository', 'warn-restore-ownership', 'owner-aliases'],
  ...['replication-distinct-storage', 'mount-collision', 'auth-pair', 'replication-secret-namespace'],
  ...['replication-self-ref', 'identity-matcher', 'replication-retention', 'replication-overlap'],
  ...['notify', 'drill'],
  'restore-rollback',
  ...['stream', 'kopia-args'],
  'restore-hooks',
  ...['must-fit', 'warn-long-name', 'warn-late-thaw', 'warn-never-fires'],
  'warn-no-effect',
] as const;
export type RuleId = (typeof RULE_IDS)[number];

export function refuse(rule: RuleId, at: Path, message: string): Finding[] {
  return [error(rule, at, message)];
}

export function refuseIf(broken: unknown, rule: RuleId, at: Path, message: string): Finding[] {
  return broken ? refuse(rule, at, message) : [];
}

export function warn(rule: RuleId, at: Path, message: string): Finding[] {
  return [warning(rule, at, message)];
}

/** One admission request. */
export interface Review<Subject> {
  object: Subject;
  /** The stored object of an update, if it could be read. */
  old: Subject | undefined;
  creating: boolean;
  /** Undefined without any access to a cluster. */
  lookups: Lookups | undefined;
}

type Stage<Subject> = (review: Review<Subject>) => Finding[] | Promise<Finding[]>;

/** The rules of one kind. */
export interface KindRules<Subject> {
  /** For admission and the controller alike. A new rule about an old field must not go here: it would stop backups. */
  shared: (object: Subject) => Finding[] | Promise<Finding[]>;
  /** For admission only, and reported together with the shared ones. */
  admission: (review: Review<Subject>) => Finding[];
  /** For admission only, in order, once all of the above pass. The first to find an error ends the request. */
  later: Stage<Subject>[];
}
