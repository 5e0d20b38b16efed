// The cache and scratch volumes of a Job become claims too, and could bind a volume that is not ours.
import { labels } from '@kopiur/shared/names';
import type { Job, Volume } from '../kube/objects.ts';
import type { Action } from '../pass/actions.ts';
import type { Round } from '../pass/round.ts';
import { avoidStrangers } from './strangers.ts';

/** The action, with the claims of a Job that it creates shaped so that no free volume fits them. */
export async function withFreshVolumes(round: Round, action: Action): Promise<Action> {
  if (action.type !== 'create' || action.target.kind !== 'Job') return action;
  // The kind says so.
  const { spec } = action.target as Job;
  const pod = spec?.template.spec;
  if (!spec || !pod?.volumes?.some(({ ephemeral }) => ephemeral)) return action;
  const volumes = await Promise.all(pod.volumes.map((volume) => freshVolume(round, volume)));
  const target = { ...action.target, spec: { ...spec, template: { ...spec.template, spec: { ...pod, volumes } } } };
  return { ...action, target };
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
function ownTemplate({ ephemeral }: Volume): NonNullable<Volume['ephemeral']>['volumeClaimTemplate'] {
  const template = ephemeral?.volumeClaimTemplate;
  return template?.metadata?.labels?.[labels.managedBy] === 'kopiur' ? template : undefined;
}
