import type { AnyRepository } from '@kopiur/shared/api';
import { PASSWORD_KEY } from '@kopiur/shared/mover/connection';
import type { Secret } from '../../kube/objects.ts';

export function passwordKey(repository: AnyRepository): string {
  return repository.spec.encryption.passwordSecretRef.key || PASSWORD_KEY;
}

export function secretValue(secret: Secret | undefined, key: string): string | undefined {
  const encoded = secret?.data && Object.hasOwn(secret.data, key) ? secret.data[key] : undefined;
  return encoded === undefined ? undefined : Buffer.from(encoded, 'base64').toString();
}
