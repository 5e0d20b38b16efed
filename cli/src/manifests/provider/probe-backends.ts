import type { AnyRepository, Backend } from '@kopiur/shared/api';
import { backendTargetKey } from '@kopiur/shared/backend';
import { Path } from '@kopiur/shared/path';
import { normalizeRef } from '@kopiur/shared/repository-key';
import type { Subject, World } from '../check/world.ts';

/** One backend to connect to. */
export interface Probed {
  label: string;
  at: Path;
  backend: Backend;
  /** It supplies the password and the mover's settings. */
  repository: AnyRepository;
  namespace: string;
  /** Whether storage without a repository is as it should be, because the operator will fill it. */
  mayBeEmpty: boolean;
}

/** A repository's own backend and the mirror that seeds it, or the destination of a replication. */
export async function backendsOf(subject: Subject, world: World): Promise<Probed[]> {
  const { kind, metadata } = subject.object;
  const probed = (repository: AnyRepository, backend: Backend, at: Path, mayBeEmpty: boolean): Probed => {
    const namespace = metadata.namespace ?? world.homeOf(repository);
    return { label: `${kind} ${metadata.name} ${at}`, at, backend, repository, namespace, mayBeEmpty };
  };
  if (kind === 'RepositoryReplication') {
    const spec = world.parse(kind, subject.object)?.spec;
    const ref = spec && normalizeRef(spec.sourceRef, metadata.namespace);
    const source = ref && (await world.find(ref.kind, ref.name, ref.namespace));
    if (!spec || !source)
      throw new Error(
        `RepositoryReplication ${metadata.name} cannot be probed without its source repository. Add that to the inputs.`,
      );
    return [probed({ ...source, status: undefined }, spec.destination, Path.spec.key('destination'), true)];
  }
  const written = kind === 'Repository' || kind === 'ClusterRepository' ? world.parse(kind, subject.object) : undefined;
  if (!written) return [];

  // A repository that the operator has opened before must still be that one, and is never created again.
  const stored = await world.stored(written.kind, metadata.name, metadata.namespace);
  const old = stored && world.parse(written.kind, stored);
  const { backend, create, seed, mode } = written.spec;
  const uniqueId = old?.status?.uniqueId;
  const repository = { ...written, status: undefined };
  const known = uniqueId && old && backendTargetKey(old.spec.backend) === backendTargetKey(backend);
  const willBeFilled = !uniqueId && mode !== 'ReadOnly' && (create?.enabled !== false || seed !== undefined);
  const own = probed(
    known ? { ...written, status: { uniqueId } } : repository,
    backend,
    Path.spec.key('backend'),
    willBeFilled,
  );
  if (uniqueId || !seed || !('backend' in seed.from)) return [own];
  return [own, probed(repository, seed.from.backend, Path.spec.key('seed', 'from', 'backend'), false)];
}
