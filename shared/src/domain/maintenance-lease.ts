// These strings are stored in repositories. If they differed from the Rust operator's, a repository that changes
// operator would yield its maintenance for ever.
import type { AnyRepository } from '../api/index.ts';

const MAINTENANCE_USER = 'kopiur';

export interface MaintenanceLease {
  owner: string;
  /** Earlier leases of the same repository, which are ours too. */
  ownerAliases: string[];
}

/** The lease of the Maintenance that the operator keeps for a repository. */
export function managedLease({ kind, metadata, spec }: AnyRepository): MaintenanceLease {
  const path = `${kind === 'ClusterRepository' ? 'clusterrepository' : metadata.namespace}/${metadata.name}`;
  const cluster = spec.identityDefaults?.cluster;
  const plain = `kopiur/${path}`;
  return cluster ? { owner: `kopiur/${cluster}/${path}`, ownerAliases: [plain] } : { owner: plain, ownerAliases: [] };
}

/** The host part of the kopia owner that a lease stands for. */
function leaseHostname(lease: string): string {
  const segments = lease.split('/');
  const hostname =
    segments.length === 4 && segments[0] === 'kopiur'
      ? segments.map(clean).join('.').slice(0, 253)
      : clean(lease).slice(0, 63);
  return hostname.replace(/[-.]+$/, '');
}

/**
 * The `user@host` that kopia stores for a lease.
 *
 * @example
 * kopiaOwner('kopiur/media/nas'); // 'kopiur@kopiur-media-nas'
 */
export function kopiaOwner(lease: string): string {
  return `${MAINTENANCE_USER}@${leaseHostname(lease)}`;
}

function clean(text: string): string {
  return text
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-|-$/g, '');
}
