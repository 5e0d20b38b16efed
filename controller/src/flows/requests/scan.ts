import { annotations } from '@kopiur/shared/names';
import { keyOfRepository } from '@kopiur/shared/repository-key';
import { takeTurn } from '../../jobs/gate/turns.ts';
import type { AnyRepository } from '../../kube/objects.ts';
import { LAST_CONNECT } from '../../model/connect.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import { recall } from '../../pass/draft.ts';
import type { Plan } from '../../pass/plan.ts';

/** The request that no scan has answered yet. Its value is opaque. */
export function pendingScan({ metadata, status }: AnyRepository): string | undefined {
  const token = metadata.annotations?.[annotations.catalogScanRequestedAt];
  return token && token !== status?.catalog?.scanRequestHonored ? token : undefined;
}

/** All who ask in one round share one scan. Returns the value that it will answer. */
export function requestScan(plan: Plan, repository: AnyRepository): string {
  const { round } = plan;
  const token = new Date(round.now).toISOString();
  const isNew = repository.metadata.annotations?.[annotations.catalogScanRequestedAt] !== token;
  if (isNew && takeTurn(round, { key: `scan ${repository.metadata.uid}` })) {
    plan.annotate(repository, annotations.catalogScanRequestedAt, token);
  }
  return token;
}

export function scanCommand({ kind, metadata: { name, namespace } }: AnyRepository): string {
  const target = `${namespace ? `-n ${namespace} ` : ''}annotate ${kind.toLowerCase()}/${name}`;
  return `kubectl ${target} ${annotations.catalogScanRequestedAt}="$(date -u +%FT%TZ)" --overwrite`;
}

/** Nothing is erased in a repository whose spec changed, or whose records are in doubt, until it has been listed. */
export function awaitListing(repository: AnyRepository): Outcome | undefined {
  const last = recall(repository, LAST_CONNECT);
  const isStale = last !== undefined && last.scannedGeneration !== repository.metadata.generation;
  if (!isStale && !pendingScan(repository)) return undefined;
  return waiting(
    'AwaitingScan',
    `Nothing is erased in ${keyOfRepository(repository)} until it has been listed again, which starts by itself. If this lasts, its conditions Ready and CatalogScanned say why.`,
  );
}
