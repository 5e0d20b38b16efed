import type { Failure } from '@kopiur/shared/api';
import { error, type Finding } from '@kopiur/shared/finding';
import type { ErrorClass } from '@kopiur/shared/mover/failure';
import { Path } from '@kopiur/shared/path';
import type { Probed } from './probe-backends.ts';

const MEANINGS: Partial<Record<ErrorClass, [code: string, message: string]>> = {
  AccessDenied: [
    'probe-credentials',
    'The storage refuses the credentials. Correct the keys in the Secret, or grant them access.',
  ],
  AuthFailure: [
    'probe-password',
    'The storage holds a repository, but the password does not open it. Correct the password in the Secret.',
  ],
  NotFound: [
    'probe-bucket-missing',
    'The storage answers, but this bucket or path does not exist. Create it, or correct the name.',
  ],
  PermissionDenied: [
    'probe-permissions',
    "The mover's user may not read the repository's files. Set moverDefaults.securityContext, or change the files' owner.",
  ],
  RepositoryUnavailable: [
    'probe-unreachable',
    'The storage cannot be reached from the cluster. Check the endpoint, TLS and the network, or try again after the outage.',
  ],
  RepositoryNotInitialized: [
    'probe-no-repository',
    'The storage answers and holds no repository, and the operator would not create one. Correct the prefix or path; for a new repository, set spec.create.enabled: true.',
  ],
  RepositoryMismatch: [
    'probe-other-repository',
    'The storage holds something other than this repository. Correct the prefix or path.',
  ],
};

/** What a failed connect means for the manifest. */
export function findingsOf(probed: Probed, failure: Failure, timedOut: boolean, seconds: number): Finding[] {
  if (timedOut) {
    return [
      error(
        'probe-unreachable',
        probed.at,
        `The storage did not answer within ${seconds} seconds. Check the endpoint and the network, or raise --probe-timeout.`,
      ),
    ];
  }
  if (failure.kopiaErrorClass === 'RepositoryNotInitialized' && probed.mayBeEmpty) return [];
  const [, meaning] = Object.entries(MEANINGS).find(([errorClass]) => errorClass === failure.kopiaErrorClass) ?? [];
  const [code, message] = meaning ?? ['probe-failed', 'The repository cannot be opened.'];
  const aboutPassword = code === 'probe-password' && String(probed.at) === 'spec.backend';
  const at = aboutPassword ? Path.spec.key('encryption', 'passwordSecretRef') : probed.at;
  return [error(code, at, `${message} The mover said: ${failure.message}`)];
}
