// Objects that are of no use without a partner: a policy and its schedule, a claim and its Restore.

import type { Restore, SnapshotPolicy, SnapshotSchedule } from '@kopiur/shared/api';
import { type Finding, quote, warning } from '@kopiur/shared/finding';
import { groupBy } from '@kopiur/shared/group';
import { Path } from '@kopiur/shared/path';
import type { KubeObject } from '@kopiur/shared/reader';
import { GROUP } from '@kopiur/shared/resources';
import { matchesSelector } from '@kopiur/shared/selector';
import { valueAt } from '../input/steps.ts';
import { type Name, Names } from './names.ts';
import { lookUp } from './references.ts';
import type { Subject, World } from './world.ts';

const DATA_SOURCE = Path.spec.key('dataSourceRef');

interface Schedules {
  named: Names;
  /** Those with a selector, by namespace. `*` stands for one that is not known. */
  selecting: Map<string, SnapshotSchedule[]>;
}

/** Namesakes too, which a list would hide. A list that fails gives `undefined`, since it proves no absence. */
async function everyOf(
  kind: 'SnapshotSchedule' | 'PersistentVolumeClaim',
  world: World,
): Promise<KubeObject[] | undefined> {
  const listed = await world.reader.list(kind).catch(() => undefined);
  return listed && [...new Set([...listed, ...world.inputsOf(kind).map(({ object }) => object)])];
}

async function indexSchedules(world: World): Promise<Schedules | undefined> {
  const all = await everyOf('SnapshotSchedule', world);
  if (!all) return undefined;
  // Read as written, so that a schedule with a mistake elsewhere still counts.
  const named = all.flatMap((schedule) => namedIn(schedule, 'policyRef', world));
  const selecting = all.flatMap((each) =>
    valueAt(each.spec, ['policySelector']) ? (world.parse('SnapshotSchedule', each) ?? []) : [],
  );
  return { named: new Names(named), selecting: groupBy(selecting, (each) => world.knownNamespace(each) ?? '*') };
}

function namedIn(object: KubeObject, field: string, world: World): Name[] {
  const [name, namespace] = ['name', 'namespace'].map((key) => valueAt(object.spec, [field, key]));
  if (typeof name !== 'string') return [];
  return [{ name, namespace: world.knownNamespace(object, typeof namespace === 'string' ? namespace : undefined) }];
}

function maySelect(schedule: SnapshotSchedule, policy: Pick<KubeObject, 'metadata'>, world: World): boolean {
  const unsure = world.isUnknown(schedule, 'spec', 'policySelector') || world.isUnknown(policy, 'metadata', 'labels');
  return unsure || matchesSelector(schedule.spec.policySelector ?? {}, policy.metadata.labels);
}

export async function checkScheduled(policy: SnapshotPolicy, world: World): Promise<Finding[]> {
  const schedules = await world.once('schedules', () => indexSchedules(world));
  const namespace = world.knownNamespace(policy);
  if (!schedules || policy.spec.suspend || schedules.named.mayHave({ name: policy.metadata.name, namespace }))
    return [];
  const where = namespace ? [namespace, '*'] : [...schedules.selecting.keys()];
  if (where.some((each) => schedules.selecting.get(each)?.some((schedule) => maySelect(schedule, policy, world))))
    return [];
  const message = `No SnapshotSchedule ${world.among} runs this policy, and a policy alone takes no backups. Add one whose policyRef names it.`;
  return [warning('policy-unscheduled', Path.root.key('kind'), message)];
}

export async function checkSelects(schedule: SnapshotSchedule, world: World): Promise<Finding[]> {
  if (!schedule.spec.policySelector) return [];
  const policies = await world.reader.list('SnapshotPolicy', world.knownNamespace(schedule)).catch(() => undefined);
  if (!policies || policies.some((policy) => maySelect(schedule, policy, world))) return [];
  const unplaced = world.once('unplaced policies', () =>
    world.inputsOf('SnapshotPolicy').filter(({ object }) => !world.knownNamespace(object)),
  );
  if (unplaced.some(({ object }) => maySelect(schedule, object, world))) return [];
  const message = `matches no SnapshotPolicy of this namespace ${world.among}, so nothing would be backed up. Correct the selector, or label a policy.`;
  return [warning('reference-dangling', Path.spec.key('policySelector'), message)];
}

function namesRestore({ spec }: KubeObject): boolean {
  return (
    valueAt(spec, ['dataSourceRef', 'apiGroup']) === GROUP && valueAt(spec, ['dataSourceRef', 'kind']) === 'Restore'
  );
}

export async function checkClaimed(restore: Restore, world: World): Promise<Finding[]> {
  if (!('populator' in restore.spec.target)) return [];
  const claimed = await world.once('claimed', async () => {
    const claims = await everyOf('PersistentVolumeClaim', world);
    return claims && new Names(claims.filter(namesRestore).flatMap((claim) => namedIn(claim, 'dataSourceRef', world)));
  });
  if (!claimed || claimed.mayHave({ name: restore.metadata.name, namespace: world.knownNamespace(restore) })) return [];
  const message = `No claim ${world.among} names this Restore, so it would restore nothing. Give the claim a dataSourceRef with apiGroup ${GROUP}, kind Restore and name ${restore.metadata.name}.`;
  return [warning('restore-unclaimed', Path.spec.key('target', 'populator'), message)];
}

/** The one check of an object that is not ours. */
export async function checkClaim(subject: Subject, world: World): Promise<Finding[]> {
  const claim = subject.object;
  const [ref] = namesRestore(claim) ? namedIn(claim, 'dataSourceRef', world) : [];
  if (!ref) return [];
  const at = DATA_SOURCE.key('name');
  const { found, missing } = await lookUp({ at, kind: 'Restore', name: ref.name }, claim, world);
  if (missing) return [{ ...missing, message: `A claim stays Pending without its Restore. ${missing.message}` }];
  const restore = found && (await world.find('Restore', ref.name, claim.metadata.namespace, subject));
  if (!restore || 'populator' in restore.spec.target || world.isUnknown(restore, 'spec', 'target', 'populator'))
    return [];
  const message = `Restore ${quote(ref.name)} has another target, so this claim would stay Pending. Set spec.target.populator: {} there.`;
  return [warning('restore-not-populator', at, message)];
}
