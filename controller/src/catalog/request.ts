import type { AnyRepository } from '@kopiur/shared/api';
import { annotations } from '@kopiur/shared/names';
import type { Plan } from '../pass/plan.ts';
import { perRound } from '../pass/round.ts';

/** The request that no scan has answered yet. Its value is opaque. */
export function pendingScan({ metadata, status }: AnyRepository): string | undefined {
  const token = metadata.annotations?.[annotations.catalogScanRequestedAt];
  return token && token !== status?.catalog?.scanRequestHonored ? token : undefined;
}

const asked = perRound(() => new Set<AnyRepository>());

/** All who ask in one round share one scan. Returns the value that it will answer. */
export function requestScan(plan: Plan, repository: AnyRepository): string {
  const { round } = plan;
  const token = new Date(round.now).toISOString();
  const isNew = repository.metadata.annotations?.[annotations.catalogScanRequestedAt] !== token;
  if (isNew && !asked(round).has(repository)) {
    asked(round).add(repository);
    plan.annotate(repository, annotations.catalogScanRequestedAt, token);
  }
  return token;
}
