// One ClusterRepository for all the apps of a Component, from the template of their Secrets.
import type { Backend } from '@kopiur/shared/api';
import { PASSWORD_KEY } from '@kopiur/shared/mover/connection';
import { isRecord } from '@kopiur/shared/record';
import { valueAt } from '../manifests/input/steps.ts';
import { kopiaBackend, resticBackend } from './backends.ts';
import type { Fields } from './fields.ts';
import { keysFor, valuesOf, withSecret } from './repository.ts';
import { type Output, ours } from './translate.ts';

const PLACEHOLDER = /\$\{(?:[^{}]|\{[^{}]*\})*\}/g;
const TEMPLATE = ['spec', 'target', 'template'];

/** `${APP}-volsync-secret` gives `volsync`. */
export function sharedName(secretName: string): string {
  return (
    secretName
      .replace(PLACEHOLDER, '')
      .replace(/-secret$/, '')
      .replace(/^-+|-+$|-(?=-)/g, '') || 'volsync'
  );
}

/** The app whose Secret this is, if its name fits the template. */
export function appOf(template: string, name: string): string | undefined {
  const [before = '', after = ''] = template.split(PLACEHOLDER);
  const fits = template.includes('${') && name.startsWith(before) && name.endsWith(after);
  return (fits && name.slice(before.length, name.length - after.length)) || undefined;
}

/**
 * `secrets` holds the Component's Secret or ExternalSecret, and those of single apps. If one repository cannot serve
 * them all, the result says why.
 */
export function translateShared(
  name: string,
  secrets: unknown[],
  fields: Fields,
  namespace: string,
): Output[] | string {
  const external = secrets.find((each) => valueAt(each, ['kind']) === 'ExternalSecret');
  const plain = secrets.filter((each) => valueAt(each, ['kind']) === 'Secret' && !valueAt(each, ['sops']));
  const template = external && { stringData: valueAt(external, [...TEMPLATE, 'data']) };
  const backends = (plain.length > 0 ? plain : template ? [template] : []).map((each) => backendOf(each, name, fields));
  const [backend] = backends;
  if (!backend || JSON.stringify(backend).includes('{{')) {
    return "git does not say where its repository is. Pass one app's Secret, decrypted, with --secrets, or use --repository.";
  }
  const get = valuesOf(valueAt(template, ['stringData']) ? template : plain[0]);
  const passwordKey = fields.mover === 'kopia' ? PASSWORD_KEY : 'RESTIC_PASSWORD';
  const password = get(passwordKey);
  if (!password) return `Secret ${name} has no ${passwordKey}.`;
  const own = new Set(name.match(PLACEHOLDER));
  const source = JSON.stringify([
    backend,
    password,
    valueAt(external, ['spec', 'dataFrom']),
    valueAt(external, ['spec', 'data']),
  ]);
  const places = new Set(backends.map((each) => JSON.stringify(each)));
  const passwords = new Set(plain.map((each) => valuesOf(each)(passwordKey)));
  if (places.size > 1 || passwords.size > 1 || [...own].some((each) => source.includes(each))) {
    return 'each app has a repository or a password of its own, so one ClusterRepository cannot serve them. Translate them one by one with --var, or use --repository.';
  }

  const secret = `${sharedName(name)}-kopiur`;
  const keys = keysFor(backend, get, fields);
  const data = { ...keys, [PASSWORD_KEY]: password };
  fields.remark(
    'The apps get the Secret by projection. Install the chart with features.credentialProjection.enabled: true.',
  );
  fields.remark(
    fields.mover === 'kopia'
      ? "The repository is adopted in place. Stop VolSync's maintenance of it."
      : "The new repository has restic's password. Keep a copy outside the cluster.",
  );
  const metadata = { name: secret, namespace };
  return [
    isRecord(external) && isRecord(external.spec) && valueAt(template, ['stringData'])
      ? {
          apiVersion: String(external.apiVersion),
          kind: 'ExternalSecret',
          metadata,
          spec: { ...external.spec, target: { name: secret, template: { data } } },
        }
      : { apiVersion: 'v1', kind: 'Secret', metadata, stringData: data },
    ours('ClusterRepository', sharedName(name), undefined, {
      allowedNamespaces: { all: true },
      backend: Object.keys(keys).length > 0 ? withSecret(backend, secret, namespace) : backend,
      encryption: { passwordSecretRef: { ...metadata, key: PASSWORD_KEY } },
      credentialProjection: { allowed: true },
      create: { enabled: fields.mover !== 'kopia' },
    }),
  ];
}

/** restic has a repository for each app. The new one lies beside them all. */
function backendOf(secret: unknown, name: string, fields: Fields): Backend | undefined {
  const get = valuesOf(secret);
  if (get('KOPIA_REPOSITORY', 'RESTIC_REPOSITORY')?.startsWith('{{')) return undefined;
  if (fields.mover === 'kopia') return kopiaBackend(get, fields);
  const app = appOf(name, String(valueAt(secret, ['metadata', 'name']))) ?? name.match(PLACEHOLDER)?.[0];
  const common = get('RESTIC_REPOSITORY')?.replace(/\/$/, '');
  const url = common?.endsWith(`/${app}`) ? common.slice(0, -`/${app}`.length) : common;
  return resticBackend((...keys) => (keys[0] === 'RESTIC_REPOSITORY' ? url : get(...keys)), fields);
}
