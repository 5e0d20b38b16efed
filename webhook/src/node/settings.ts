import * as v from 'valibot';
import { commonVariables, readEnvironment, text } from '../environment.ts';

const NOT_A_PORT = 'must be a port number, from 0 to 65535';
const port = v.optional(
  v.pipe(v.string(), v.regex(/^\d+$/, NOT_A_PORT), v.transform(Number), v.maxValue(65_535, NOT_A_PORT)),
);

export const Variables = v.pipe(
  v.object({
    ...commonVariables,
    PORT: port,
    KOPIUR_LISTEN_ADDRESS: text,
    KOPIUR_TLS_CERT_FILE: text,
    KOPIUR_TLS_KEY_FILE: text,
    KOPIUR_API_TOKEN_FILE: text,
    KOPIUR_API_CA_FILE: text,
    KOPIUR_METRICS_PORT: port,
    KOPIUR_METRICS_CONFIGMAP: v.optional(v.string(), 'kopiur-metrics'),
    KOPIUR_LEASE: v.optional(v.string(), 'kopiur-controller'),
    KUBERNETES_SERVICE_HOST: v.optional(v.string()),
    KUBERNETES_SERVICE_PORT: v.optional(v.string(), '443'),
  }),
  v.check(
    (env) => !env.KOPIUR_TLS_CERT_FILE === !env.KOPIUR_TLS_KEY_FILE,
    'TLS needs both KOPIUR_TLS_CERT_FILE and KOPIUR_TLS_KEY_FILE. Set both, or neither',
  ),
);

export type Settings = v.InferOutput<typeof Variables>;

export function readSettings(env: NodeJS.ProcessEnv): Settings {
  return readEnvironment(Variables, env);
}

export const USAGE = `Usage: kopiur-webhook

Serves POST /validate, /healthz and /readyz. It is set up by the environment:

  PORT                      default: 8443 with TLS, else 8080
  KOPIUR_LISTEN_ADDRESS     default: every address
  KOPIUR_TLS_CERT_FILE      with KOPIUR_TLS_KEY_FILE, turns TLS on
  KOPIUR_WEBHOOK_TOKEN      a bearer token that callers must send
  KOPIUR_API_URL            the API server for lookups; default: the pod's
  KOPIUR_API_CA_FILE        its CA
  KOPIUR_API_TOKEN_FILE     a token for it (or KOPIUR_API_TOKEN)
  KOPIUR_SCOPE              cluster (default) or namespaced
  KOPIUR_NAMESPACE          the install's; default: kopiur-system
  KOPIUR_METRICS_PORT       serves /metrics; default: off
  KOPIUR_METRICS_CONFIGMAP  default: kopiur-metrics
  KOPIUR_LEASE              default: kopiur-controller
  KOPIUR_LOG_LEVEL          debug, info (default), warn or error
  KOPIUR_LOG_FORMAT         text (default) or json`;
