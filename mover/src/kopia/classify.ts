// Every error of kopia exits 1, so its words are all there is to go by. Whole phrases only: file names turn up too.
import type { ErrorClass } from '@kopiur/shared/mover/failure';
import { HALF_CHANGED } from '@kopiur/shared/mover/password';

export interface Diagnosis {
  errorClass: ErrorClass;
  /** What is wrong and what to do, to put in front of kopia's own words. */
  advice?: string;
}

const phrases = (...list: string[]): RegExp => new RegExp(list.join('|'));

/** The first match wins. */
const diagnoses: [RegExp, Diagnosis][] = [
  [
    /invalid repository password/,
    {
      errorClass: 'AuthFailure',
      advice: 'The password does not open this repository. Correct the Secret of encryption.passwordSecretRef.',
    },
  ],
  [
    phrases(HALF_CHANGED),
    {
      errorClass: 'Unknown',
      advice: 'A change of the password was cut off. It is finished by itself while the Secret holds both passwords.',
    },
  ],
  [
    /password changes are not supported/,
    {
      errorClass: 'InvalidSpec',
      advice:
        'A repository that kopia 0.8 or older made keeps its password. Put the previous one back, or seed a new repository.',
    },
  ],
  [
    phrases(
      'repository not initialized in the provided storage',
      'error getting kopia\\.repository blob: BLOB not found',
      'cannot access storage path: .*no such file or directory',
    ),
    {
      errorClass: 'RepositoryNotInitialized',
      advice: "The storage holds no repository. Check the backend's bucket, prefix, path or volume.",
    },
  ],
  [
    phrases('specified bucket does not exist', 'ContainerNotFound', "bucket doesn't exist", 'bucket not found'),
    {
      errorClass: 'NotFound',
      advice:
        'The bucket or container does not exist, or a proxy before the storage answers 404 in its place. If that ' +
        'lasts, create it, or correct its name.',
    },
  ],
  [
    /found existing data in storage location/,
    {
      errorClass: 'RepositoryMismatch',
      advice:
        'The storage holds data, but no kopia.repository blob, so nothing is created over it. If that is a damaged ' +
        'repository, put the blob back; otherwise choose an empty prefix or path.',
    },
  ],
  [
    /destination repository (contains incompatible data|does not have a format blob)/,
    {
      errorClass: 'RepositoryMismatch',
      advice: 'The destination is no mirror of this repository, so it was left alone. A new one needs empty storage.',
    },
  ],
  [
    /cannot write data to file .*(no space left on device|disk quota exceeded)|error restoring.*(no space left on device|disk quota exceeded)/,
    { errorClass: 'TargetFull', advice: 'The volume that is restored into is full. Restore into a larger one.' },
  ],
  [
    /PutBlob.*(no space left on device|disk quota exceeded|SSH_FX_NO_SPACE|minimum free drive threshold|[Qq]uota exceeded|: 507\b)/,
    { errorClass: 'RepositoryFull', advice: "The repository's storage is full. Enlarge it, or raise its quota." },
  ],
  [
    phrases('blob-retention: unsupported put-blob option', 'missing Object ?Lock ?Configuration'),
    {
      errorClass: 'InvalidSpec',
      advice:
        'The repository is set to lock what it writes, and this storage has no object lock. Turn that on, or set ' +
        "the repository's parameters.blobRetention.disabled.",
    },
  ],
  [
    /knownhosts: key (mismatch|is unknown)/,
    { errorClass: 'AccessDenied', advice: "The SFTP server's host key is not in KOPIA_SFTP_KNOWN_HOSTS." },
  ],
  [
    phrases(
      'Access Denied',
      'request signature',
      'Access Key Id',
      'token has expired',
      'security token included in the request is',
      'AuthenticationFailed',
      'AuthorizationFailure',
      'AuthorizationPermissionMismatch',
      'Error 40[13]',
      'unable to authenticate',
      'ssh: (no key found|this private key is passphrase protected)',
      ': 40[13]\\b',
    ),
    {
      errorClass: 'AccessDenied',
      advice: "The storage refused the credentials. Check the backend's Secret and what its keys may do.",
    },
  ],
  [
    /x509: /,
    {
      errorClass: 'RepositoryUnavailable',
      advice: "The storage's certificate is not trusted. For S3 with a private CA, set tls.caBundleRef.",
    },
  ],
  [
    phrases(
      'dial tcp',
      'no such host',
      'i/o timeout',
      'connection (refused|reset|lost)',
      'broken pipe',
      'TLS handshake timeout',
      'timeout awaiting response headers',
      'server gave HTTP response to HTTPS client',
      'HTTP request to an HTTPS server',
      'Service Unavailable|Bad Gateway|Gateway Time-?out|reduce your request rate',
      'stale (NFS )?file handle',
      'timed out waiting for rclone',
    ),
    {
      errorClass: 'RepositoryUnavailable',
      advice: "The storage cannot be reached. Check the backend's address and the network.",
    },
  ],
  [/permission denied|operation not permitted|read-only file system/, { errorClass: 'PermissionDenied' }],
  [/repository upgrade in progress|maintenance is already in progress/, { errorClass: 'Locked' }],
  [
    phrases('^kopia: error: ', 'Endpoint url cannot have', 'does not follow ip address or domain name standards'),
    { errorClass: 'InvalidSpec', advice: 'kopia does not accept a setting.' },
  ],
  // kopia's own words around whatever a server or a proxy has said.
  [
    phrases('cannot open storage', "can't connect to storage", 'error listing blobs', 'despite \\d+ retries'),
    {
      errorClass: 'RepositoryUnavailable',
      advice: 'The storage, or a proxy before it, does not answer as it should. If that lasts, check the backend.',
    },
  ],
];

export function diagnose(error: string): Diagnosis {
  return diagnoses.find(([pattern]) => pattern.test(error))?.[1] ?? { errorClass: 'Unknown' };
}

/** The error comes last, but may run over many lines: Azure's does, and so does a web page that a proxy answered with. */
export function lastError(messages: readonly string[]): string {
  const response = messages.findLastIndex((line) => line.startsWith('RESPONSE '));
  if (response >= 0) return withoutPage(messages.slice(Math.max(0, response - 2)).join(' '));
  const last = messages.at(-1) ?? '';
  // kopia cuts a long page short, and ends it with three dots.
  if (!/(>|\.\.\.)\s*$/.test(last)) return withoutPage(last);
  const start = messages.findLastIndex((line) => PAGE_IN_ERROR.test(line));
  return withoutPage(messages.slice(start).join(' '));
}

const PAGE_IN_ERROR = /: <(!doctype|html|head|body|\?xml)\b/i;

/** Puts a web page's title in its place, or else its text. */
function withoutPage(error: string): string {
  const start = error.search(/<\/?(!doctype|html|head|body)\b/i);
  if (start < 0) return error;
  const page = error.slice(start);
  const text = /<title>([^<]+)</i.exec(page)?.[1] ?? page.replace(/<[^>]*>?/g, ' ');
  return `${error.slice(0, start)}${text.replace(/\s+/g, ' ').trim() || 'a web page without text'}`;
}
