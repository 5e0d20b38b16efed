// What each kind of user expression can see. A run passes its facts, and validation passes made-up ones.
import type { CelVariables } from '../grammar/cel.ts';
import type { ObjectMeta } from '../kube/reader.ts';

/** For `usernameExpr` and `hostnameExpr`, from a policy's metadata. */
export function identityScope(policy: ObjectMeta, cluster = ''): CelVariables {
  const { name: policyName, namespace = '', labels = {}, annotations = {} } = policy;
  return { namespace, policyName, cluster, labels, annotations };
}

/** For `successExpr`, from one snapshot that was verified. Only a deep run restores anything. */
export function successScope(
  tier: 'quick' | 'deep',
  { id, files, bytes }: { id: string; files: number; bytes: number },
): CelVariables & { restored: CelVariables } {
  return {
    tier,
    stats: { files, bytes: tier === 'deep' ? 0 : bytes, errors: 0 },
    snapshot: { id },
    restored: tier === 'deep' ? { files, checksumMatches: true } : {},
  };
}

/** A number is undefined while it is not known. Ages are in seconds. */
export interface PreflightFacts {
  phase: string;
  backendReachable: boolean;
  snapshotCount: number | undefined;
  indexBlobCount: number | undefined;
  sizeBytes: number | undefined;
  lastHealthyAge: number | undefined;
  lastReverifyAge: number | undefined;
  maintenanceAge: number | undefined;
}

/** So that a check such as `age < 3600` fails until the number is known. */
const UNKNOWN = 2n ** 63n - 1n;

/** For the checks of `preflight`. */
export function preflightScope(facts: PreflightFacts): CelVariables {
  const { phase, backendReachable, maintenanceAge } = facts;
  const known = (name: string, value: number | undefined, suffix = ''): CelVariables => ({
    [name + suffix]: value ?? UNKNOWN,
    [`${name}Known`]: value !== undefined,
  });
  return {
    repository: {
      phase,
      ready: phase === 'Ready',
      backendReachable,
      ...known('snapshotCount', facts.snapshotCount),
      ...known('indexBlobCount', facts.indexBlobCount),
      ...known('sizeBytes', facts.sizeBytes),
      ...known('lastHealthy', facts.lastHealthyAge, 'AgeSeconds'),
      ...known('lastReverify', facts.lastReverifyAge, 'AgeSeconds'),
    },
    maintenance: { hasRun: maintenanceAge !== undefined, lastSuccessAgeSeconds: maintenanceAge ?? UNKNOWN },
  };
}
