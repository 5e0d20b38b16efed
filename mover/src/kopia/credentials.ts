import {
  type Connection,
  credentialKeys,
  PASSWORD_KEY,
  PROXY_KEYS,
  previousKey,
} from '@kopiur/shared/mover/connection';
import { CONNECT_STEP } from '@kopiur/shared/mover/failure';
import type { Environment } from '../base/environment.ts';
import { MoverError } from '../base/failure.ts';

export interface Credentials {
  password: string;
  previousPassword: string | undefined;
  /** By their names in the Secret. Blank ones are left out. */
  keys: Readonly<Record<string, string>>;
}

type Side = Pick<Connection, 'backend' | 'envPrefix'>;

export function readCredentials(side: Side, env: Environment): Credentials {
  const password = env[side.envPrefix + PASSWORD_KEY];
  if (!password?.trim()) {
    const message = "The repository's password is blank. Put it into the Secret of encryption.passwordSecretRef.";
    throw new MoverError('AuthFailure', message, { op: CONNECT_STEP });
  }
  const previousPassword = env[side.envPrefix + previousKey(PASSWORD_KEY)];
  return { password, previousPassword, keys: readBackendKeys(side, env) };
}

/** A blank key is refused, because kopia would go on to ask the cloud's metadata service for one. */
export function readBackendKeys({ backend, envPrefix }: Side, env: Environment): Credentials['keys'] {
  const { required, optional, anyOf } = credentialKeys(backend);
  const keys: Record<string, string> = {};
  for (const key of [...required, ...optional, ...anyOf]) {
    const value = env[envPrefix + key]?.trim();
    if (value) keys[key] = value;
  }
  const missing = required.filter((key) => !keys[key]);
  if (anyOf.length > 0 && !anyOf.some((key) => keys[key])) missing.push(anyOf.join(' or '));
  if (missing.length > 0) {
    const message = `The backend's Secret has no value for ${missing.join(' and ')}. Add it there.`;
    throw new MoverError('AccessDenied', message, { op: CONNECT_STEP });
  }
  return keys;
}

export function readProxy({ envPrefix }: Side, env: Environment): Environment {
  return Object.fromEntries(
    PROXY_KEYS.map((key) => [key, env[envPrefix + key]?.trim()]).filter(([, value]) => Boolean(value)),
  );
}

/** The password in a proxy's address. */
export function proxySecrets(proxy: Environment): string[] {
  return Object.values(proxy).flatMap(
    (address) => /^(?:\w+:\/\/)?[^:@/]*:(?!\/\/)(.+)@/.exec(address ?? '')?.[1] ?? [],
  );
}
