import { describe, expect, it } from 'vitest';
import type { AnyRepository } from '../api/index.ts';
import { kopiaOwner, managedLease } from './maintenance-lease.ts';

function repository(kind: string, cluster?: string) {
  const metadata = { name: 'nas', namespace: kind === 'Repository' ? 'media' : undefined };
  // The lease reads no other field.
  return { kind, metadata, spec: { identityDefaults: { cluster } } } as AnyRepository;
}

describe('the managed lease', () => {
  it.each([
    ['Repository', undefined, 'kopiur/media/nas', 'kopiur@kopiur-media-nas'],
    ['ClusterRepository', undefined, 'kopiur/clusterrepository/nas', 'kopiur@kopiur-clusterrepository-nas'],
    ['Repository', 'east', 'kopiur/east/media/nas', 'kopiur@kopiur.east.media.nas'],
    ['ClusterRepository', 'east', 'kopiur/east/clusterrepository/nas', 'kopiur@kopiur.east.clusterrepository.nas'],
  ])('of a %s in cluster %s', (kind, cluster, lease, owner) => {
    expect(managedLease(repository(kind, cluster)).owner).toBe(lease);
    expect(kopiaOwner(lease)).toBe(owner);
  });

  it('still owns the repository after the cluster gets a name', () => {
    expect(managedLease(repository('Repository', 'east')).ownerAliases).toEqual(['kopiur/media/nas']);
    expect(managedLease(repository('Repository')).ownerAliases).toEqual([]);
  });
});

describe('the kopia owner of any other lease', () => {
  it('is cleaned whole', () => {
    expect(kopiaOwner('--My Team/a.b/c/d!')).toBe('kopiur@my-team-a-b-c-d');
  });

  it('does not end in a separator after the cut', () => {
    expect(kopiaOwner(`${'a'.repeat(62)}/b`)).toBe(`kopiur@${'a'.repeat(62)}`);
    expect(kopiaOwner(`kopiur/c/${'n'.repeat(243)}/r`)).toBe(`kopiur@kopiur.c.${'n'.repeat(243)}`);
  });
});
