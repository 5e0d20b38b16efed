// What the chart tells a hosted console.
import { parseDuration } from '@kopiur/shared/duration';
import * as v from 'valibot';

const SETTINGS_ENV = 'KOPIUR_UI_SETTINGS';
const TOKEN_ENV = 'KOPIUR_UI_PROXY_TOKEN';

const text = (fallback = '') => v.optional(v.string(), fallback);
const header = v.optional(v.pipe(v.string(), v.toLowerCase()), '');
const names = v.optional(v.array(v.string()), []);
const flag = v.optional(v.boolean(), false);
const count = (fallback: number) => v.optional(v.pipe(v.number(), v.integer(), v.minValue(1)), fallback);
const seconds = (fallback: string) =>
  v.optional(
    v.pipe(v.string(), v.transform(parseDuration), v.number('must be a duration, such as 15m'), v.minValue(1)),
    fallback,
  );

const Auth = v.object({
  userHeader: header,
  groupsHeader: header,
  emailHeader: header,
  groupsFormat: v.optional(v.picklist(['delimited', 'json', 'base64Json']), 'delimited'),
  groupsSeparator: text(','),
  allowedGroups: names,
  impersonateExtraKeys: names,
  acknowledgeNoProxySecret: flag,
  anonymous: v.optional(v.object({ enabled: flag, user: text(), groups: names, fallback: flag }), {}),
});
export type Auth = v.InferOutput<typeof Auth> & { proxyToken?: string | undefined };

/** Durations are in seconds. */
const Limits = v.object({
  ttl: seconds('15m'),
  readyTimeout: seconds('300s'),
  maxStarts: count(4),
  maxExecPerIdentity: count(4),
  maxExecGlobal: count(64),
  maxBytes: count(2 ** 30),
  chunkTimeout: seconds('60s'),
  maxManifestBytes: count(64 * 2 ** 20),
  snapshotListCap: count(5000),
});
export type Limits = v.InferOutput<typeof Limits>;

/** On one's own machine, nobody else needs protecting. */
export const LOCAL_LIMITS: Limits = {
  ...v.parse(Limits, {}),
  maxBytes: Number.POSITIVE_INFINITY,
  snapshotListCap: Number.POSITIVE_INFINITY,
};

const Settings = v.object({
  /** The operator's. */
  namespace: v.string(),
  port: v.number(),
  opsPort: v.optional(v.number()),
  address: v.optional(v.string()),
  tls: v.optional(v.object({ cert: v.string(), key: v.string() })),
  logging: v.optional(v.object({ level: text(), format: text() }), {}),
  auth: Auth,
  limits: v.optional(Limits, {}),
});
export type Settings = v.InferOutput<typeof Settings> & { auth: Auth };

/** The chart refuses the same mistakes, but cannot look into the Secret. */
export function readSettings(env: NodeJS.ProcessEnv): Settings {
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), Settings), env[SETTINGS_ENV]);
  if (!parsed.success) {
    const [issue] = parsed.issues;
    throw new Error(`${SETTINGS_ENV} is wrong at ${v.getDotPath(issue) ?? 'its start'}: ${issue.message}`);
  }
  const { auth } = parsed.output;
  const { anonymous, userHeader } = auth;
  const proxyToken = env[TOKEN_ENV]?.trim();
  if (proxyToken === '') throw new Error('The proxy secret is empty. Put a long random value into it.');
  if (!userHeader && !anonymous.enabled) throw new Error('Set ui.auth.userHeader, or ui.auth.anonymous.enabled.');
  if ((anonymous.enabled || anonymous.fallback) && !anonymous.user) throw new Error('Set ui.auth.anonymous.user.');
  if (userHeader && !proxyToken && !auth.acknowledgeNoProxySecret)
    throw new Error('Set ui.auth.proxySecret.existingSecret, or whoever reaches the port can be any user.');
  return { ...parsed.output, auth: { ...auth, proxyToken } };
}
