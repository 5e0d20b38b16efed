import * as v from 'valibot';

const count = v.pipe(v.number(), v.integer(), v.minValue(0));
const positive = v.pipe(v.number(), v.integer(), v.minValue(1));

/** What the install decides. The chart passes it as JSON in `KOPIUR_SETTINGS`. */
export const SettingsSchema = v.object({
  /** The operator's own namespace: home of the Lease, the hook Jobs and the metrics. */
  namespace: v.optional(v.string(), 'kopiur-system'),
  /** A `namespaced` install sees only its own namespace, and no cluster-scoped kind. */
  scope: v.optional(v.picklist(['cluster', 'namespaced']), 'cluster'),
  leaseName: v.optional(v.string(), 'kopiur-controller'),
  /** How long a pass may linger for work in flight. */
  budgetSeconds: v.optional(positive, 50),
  /** The time between two ticks of the CronJob. Shorter time limits get this much grace. */
  periodSeconds: v.optional(positive, 60),
  /** How long it may stay for the next pass, while it is warm or something is at stake. The budget applies if it is longer. */
  staySeconds: v.optional(count, 0),
  /** For how long passes are warm after an install, or after a person's change. With `standby` they always are. */
  warmSeconds: v.optional(count, 0),
  standby: v.optional(v.boolean(), false),
  mover: v.optional(
    v.object({
      /** Only a dry run can do without. */
      image: v.optional(v.string(), ''),
      imagePullPolicy: v.optional(v.string(), 'IfNotPresent'),
      imagePullSecrets: v.optional(v.array(v.object({ name: v.string() })), []),
      /** OpenShift assigns a pod's ids, and refuses the default `fsGroup`. */
      omitDefaultIds: v.optional(v.boolean()),
      extraVolumes: v.optional(v.array(v.looseObject({ name: v.string() })), []),
      extraVolumeMounts: v.optional(v.array(v.looseObject({ name: v.string(), mountPath: v.string() })), []),
    }),
    {},
  ),
  /** The one ServiceAccount that may exec into pods. Only `workloadExec` hooks run as it. */
  hookServiceAccount: v.optional(v.string(), 'kopiur-hook'),
  features: v.optional(
    v.object({
      credentialProjection: v.optional(v.boolean(), false),
      kopiaUi: v.optional(v.boolean(), false),
      stopApps: v.optional(v.boolean(), false),
    }),
    {},
  ),
  /** Cluster-wide caps. 0 means none. */
  maxConcurrentJobs: v.optional(count, 0),
  maxJobsPerNamespace: v.optional(count, 0),
  maxConcurrentDeleteJobs: v.optional(count, 0),
  logging: v.optional(
    v.object({
      level: v.optional(v.string(), 'info'),
      format: v.optional(v.string(), 'text'),
      /** Movers log what kopia prints. */
      kopia: v.optional(v.boolean()),
    }),
    {},
  ),
  /** Set when the pass issues the webhook's certificate. */
  webhookCertificate: v.optional(
    v.object({ secretName: v.string(), configurationName: v.string(), dnsNames: v.array(v.string()) }),
  ),
  metrics: v.optional(
    v.object({ configMapName: v.optional(v.string(), 'kopiur-metrics'), pushUrl: v.optional(v.string()) }),
    {},
  ),
});

export type Settings = v.InferOutput<typeof SettingsSchema>;

export const SETTINGS_ENV = 'KOPIUR_SETTINGS';
/** On a pass whose end someone waits for: how long it may stay merely because it is warm. */
export const WARM_LIMIT_ENV = 'KOPIUR_WARM_LIMIT_SECONDS';

/** The one namespace of an install that sees no other. */
export function managedNamespace({ scope, namespace }: Settings): string | undefined {
  return scope === 'namespaced' ? namespace : undefined;
}

export function parseSettings(json = '{}'): Settings {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), SettingsSchema), json);
  if (parsed.success) return parsed.output;
  const problems = parsed.issues.map((issue) => `${v.getDotPath(issue) ?? 'the value'}: ${issue.message}`);
  throw new Error(`${SETTINGS_ENV} is not valid (${problems.join('; ')}). Correct the chart value that it comes from.`);
}
