// The cache and scratch volumes of a Job become claims too, and could bind a volume that is not ours.

import { labels } from '@kopiur/shared/names';
import type { Job, Unsaved, Volume } from '../kube/objects.ts';
import type { Round } from '../pass/round.ts';
import { avoidStrangers } from './strangers.ts';

/** The Job, with its claims shaped so that no free volume fits them. */
export async function withFreshVolumes(round: Round, job: Unsaved<Job>): Promise<Unsaved<Job>> {
  const { spec } = job;
  const pod = spec?.template.spec;
  if (!spec || !pod?.volumes) return job;
  const volumes = await Promise.all(pod.volumes.map((volume) => freshVolume(round, volume)));
  return { ...job, spec: { ...spec, template: { ...spec.template, spec: { ...pod, volumes } } } };
}

/** No cache stops a mover, so where no claim is safe the node's disk serves. */
async function freshVolume(round: Round, volume: Volume): Promise<Volume> {
  const template = ownTemplate(volume);
  if (!template) return volume;
  const claim = await avoidStrangers(round, { metadata: { name: volume.name }, spec: template.spec });
  if ('reason' in claim) return withoutClaim(volume);
  return { ...volume, ephemeral: { volumeClaimTemplate: { ...template, spec: claim.spec } } };
}

/** An emptyDir of the same size in place of a cache or scratch claim. Any other volume stays as it is. */
export function withoutClaim(volume: Volume): Volume {
  const template = ownTemplate(volume);
  return template ? { name: volume.name, emptyDir: { sizeLimit: template.spec.resources?.requests?.storage } } : volume;
}

/** The volumes of a user's hook are the user's choice. */
export function ownTemplate({ ephemeral }: Volume): NonNullable<Volume['ephemeral']>['volumeClaimTemplate'] {
  const template = ephemeral?.volumeClaimTemplate;
  return template?.metadata?.labels?.[labels.managedBy] === 'kopiur' ? template : undefined;
}
