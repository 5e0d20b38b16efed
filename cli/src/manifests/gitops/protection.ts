// Which volumes a cluster's policies back up, and into which histories.

import { backendTargetKey } from '@kopiur/shared/backend';
import { neverFires } from '@kopiur/shared/cron';
import { membersOf } from '@kopiur/shared/fan-out';
import { formatIdentity, resolveIdentity } from '@kopiur/shared/identity';
import { policyRepositories, repositoryKey } from '@kopiur/shared/repository-key';
import { schedulesOf } from '../check/pairs.ts';
import type { Resource } from './resource.ts';
import type { Parsed, View } from './view.ts';

export interface History {
  identity: string;
  /** As a message names it. */
  repository: string;
  definition: Resource | undefined;
  /** Equal for one history, even if its repository object is renamed. */
  key: string;
}

/** One volume under one policy. */
export interface Protection {
  policy: Parsed<'SnapshotPolicy'>;
  namespace: string;
  /** A claim's name, or an export's path. */
  volume: string;
  state: 'scheduled' | 'unscheduled' | 'suspended';
  histories: History[];
}

export async function protectionsIn(view: View): Promise<Protection[]> {
  const { world } = view;
  const protections: Protection[] = [];
  for (const policy of view.all('SnapshotPolicy')) {
    const { object } = policy;
    const { namespace = '' } = object.metadata;
    const schedules = (await schedulesOf(object, world)).filter(({ spec }) => !neverFires(spec.schedule.cron));
    const isSuspended =
      object.spec.suspend || (schedules.length > 0 && schedules.every(({ spec }) => spec.schedule.suspend));
    const state = isSuspended ? 'suspended' : schedules.length > 0 ? 'scheduled' : 'unscheduled';
    for (const { claim, path } of membersOf(object, await world.reader.list('PersistentVolumeClaim', namespace))) {
      const histories: History[] = [];
      for (const ref of policyRepositories(object)) {
        const repository = await world.find(ref.kind, ref.name, ref.namespace);
        const resolved = await resolveIdentity(object, repository?.spec.identityDefaults, path);
        if ('problem' in resolved) continue;
        const identity = world.standIns.restore(formatIdentity(resolved.identity));
        const storage = repository ? backendTargetKey(repository.spec.backend) : repositoryKey(ref);
        const definition = view.find(ref.kind, ref.name, ref.namespace);
        const key = `${world.standIns.restore(storage)} ${identity}`;
        histories.push({ identity, repository: `${ref.kind} ${ref.name}`, definition, key });
      }
      const volume = claim ?? path ?? '';
      protections.push({ policy, namespace, volume: world.standIns.restore(volume), state, histories });
    }
  }
  return protections;
}
