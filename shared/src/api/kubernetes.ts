// The parts of Kubernetes' own types that the API embeds.
import * as v from 'valibot';
import {
  bool,
  type Infer,
  int,
  list,
  map,
  object,
  oneOf,
  openEnum,
  optional,
  optionals,
  required,
  type Schema,
  string,
  withTraits,
} from './build.ts';

export const LabelSelector = object({
  matchLabels: optional(map(string)),
  matchExpressions: optional(list(object({ key: string, operator: string, values: optional(list(string)) }))),
});
export type LabelSelector = Infer<typeof LabelSelector>;

const profile = object({ type: string, localhostProfile: optional(string) });

const commonSecurity = {
  ...optionals(int, 'runAsUser', 'runAsGroup'),
  runAsNonRoot: optional(bool),
  ...optionals(profile, 'seccompProfile', 'appArmorProfile'),
  seLinuxOptions: optional(object(optionals(string, 'level', 'role', 'type', 'user'))),
  windowsOptions: optional(
    object({
      ...optionals(string, 'gmsaCredentialSpec', 'gmsaCredentialSpecName', 'runAsUserName'),
      hostProcess: optional(bool),
    }),
  ),
};

export const SecurityContext = object({
  ...commonSecurity,
  ...optionals(bool, 'allowPrivilegeEscalation', 'privileged', 'readOnlyRootFilesystem'),
  capabilities: optional(object(optionals(list(string), 'add', 'drop'))),
  procMount: optional(string),
});
export type SecurityContext = Infer<typeof SecurityContext>;

export const PodSecurityContext = object({
  ...commonSecurity,
  fsGroup: optional(int),
  supplementalGroups: optional(list(int)),
  ...optionals(string, 'fsGroupChangePolicy', 'seLinuxChangePolicy', 'supplementalGroupsPolicy'),
  sysctls: optional(list(object({ name: string, value: string }))),
});
export type PodSecurityContext = Infer<typeof PodSecurityContext>;

const quantity: Schema<string | number> = withTraits(
  v.custom<string | number>(
    (value) => typeof value === 'string' || Number.isSafeInteger(value),
    'must be a quantity. Write a whole number or a string, such as "0.5" or 512Mi.',
  ),
  { openApi: { 'x-kubernetes-int-or-string': true } },
);

export const ResourceRequirements = object({
  ...optionals(map(quantity), 'requests', 'limits'),
  claims: optional(list(object({ name: string, request: optional(string) }))),
});
export type ResourceRequirements = Infer<typeof ResourceRequirements>;

export const Toleration = object({
  ...optionals(string, 'key', 'operator', 'value', 'effect'),
  tolerationSeconds: optional(int),
});

export const ACCESS_MODES = ['ReadWriteOnce', 'ReadOnlyMany', 'ReadWriteMany', 'ReadWriteOncePod'] as const;
export const AccessMode = openEnum(...ACCESS_MODES);

export const Condition = object({
  type: string,
  status: oneOf('True', 'False', 'Unknown'),
  reason: string,
  message: string,
  lastTransitionTime: required(string),
  observedGeneration: optional(int),
});
export type Condition = Infer<typeof Condition>;
