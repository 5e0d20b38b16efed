// Objects that are of no use without a partner: a policy and its schedule, a claim and its Restore.

import type { LabelSelector, Restore, SnapshotPolicy, SnapshotSchedule } from '@kopiur/shared/api';
import { type Finding, quote, warning } from '@kopiur/shared/finding';
import { groupBy } from '@kopiur/shared/group';
import { Path } from '@kopiur/shared/path';
import type { KubeObject } from '@kopiur/shared/reader';
import { GROUP } from '@kopiur/shared/resources';
import { matchesSelector } from '@kopiur/shared/selector';
import { valueAt } from '../input/steps.ts';
import { type Name, Names } from './names.ts';
import { lookUp } from './references.ts';
import { indexByLabels, indexBySelector } from './selectors.ts';
import type { World } from './world.ts';

const DATA_SOURCE = Path.spec.key('dataSourceRef');

interface Schedules {
  named: Names;
  /** Those with a selector, by namespace. `*` stands for one that is not known. */
  selecting: Map<
    string,
    { all: SnapshotSchedule[]; near: (labels: Record<string, string> | undefined) => SnapshotSchedule[][] }
  >;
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
  const indexed = [...groupBy(selecting, (each) => world.knownNamespace(each) ?? '*')].map(
    ([namespace, own]) =>
      [namespace, { all: own, near: indexBySelector(own, (each) => selectorOf(each, world)) }] as const,
  );
  return { named: new Names(named), selecting: new Map(indexed) };
}

/** One that is not known may match anything. */
function selectorOf(schedule: SnapshotSchedule, world: World): LabelSelector {
  return world.isUnknown(schedule, 'spec', 'policySelector') ? {} : (schedule.spec.policySelector ?? {});
}

/** The groups of schedules whose selector is worth trying on this policy. */
function candidatesFor(policy: SnapshotPolicy, { selecting }: Schedules, world: World): SnapshotSchedule[][] {
  const namespace = world.knownNamespace(policy);
  const isUnsure = world.isUnknown(policy, 'metadata', 'labels');
  return (namespace ? [namespace, '*'] : [...selecting.keys()])
    .flatMap((each) => selecting.get(each) ?? [])
    .flatMap(({ all, near }) => (isUnsure ? [all] : near(policy.metadata.labels)));
}

/** The schedules that run a policy, by name or by selector. */
export async function schedulesOf(policy: SnapshotPolicy, world: World): Promise<SnapshotSchedule[]> {
  const schedules = await world.once('schedules', () => indexSchedules(world));
  const byPolicy = world.once('schedules by policy', () =>
    groupBy(
      world.inputsOf('SnapshotSchedule').flatMap(({ object }) => world.parse('SnapshotSchedule', object) ?? []),
      ({ metadata, spec: { policyRef } }) =>
        policyRef && `${policyRef.namespace || metadata.namespace}/${policyRef.name}`,
    ),
  );
  const selecting = schedules ? candidatesFor(policy, schedules, world).flat() : [];
  return [
    ...(byPolicy.get(`${policy.metadata.namespace}/${policy.metadata.name}`) ?? []),
    ...selecting.filter((schedule) => maySelect(schedule, policy, world)),
  ];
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
  if (candidatesFor(policy, schedules, world).some((group) => group.some((each) => maySelect(each, policy, world))))
    return [];
  const message = `No SnapshotSchedule ${world.among} runs this policy, and a policy alone takes no backups. Add one whose policyRef names it.`;
  return [warning('policy-unscheduled', Path.root.key('kind'), message)];
}

export async function checkSelects(schedule: SnapshotSchedule, world: World): Promise<Finding[]> {
  if (!schedule.spec.policySelector) return [];
  const namespace = world.knownNamespace(schedule);
  const policies = await world.reader.list('SnapshotPolicy', namespace).catch(() => undefined);
  if (!policies) return [];
  const index = (all: readonly KubeObject[]) =>
    indexByLabels(all, (each) => (world.isUnknown(each, 'metadata', 'labels') ? 'unknown' : each.metadata.labels));
  const placed = world.once(`policies in ${namespace}`, () => index(policies));
  const unplaced = world.once('unplaced policies', () =>
    index(world.inputsOf('SnapshotPolicy').flatMap(({ object }) => (world.knownNamespace(object) ? [] : object))),
  );
  const candidates = [placed, unplaced].flatMap((near) => near(selectorOf(schedule, world)));
  if (candidates.some((group) => group.some((policy) => maySelect(schedule, policy, world)))) return [];
  const message = `matches no SnapshotPolicy of this namespace ${world.among}, so nothing would be backed up. Correct the selector, or label a policy.`;
  return [warning('reference-dangling', Path.spec.key('policySelector'), message)];
}

export function namesRestore({ spec }: KubeObject): boolean {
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

export async function checkClaim(claim: KubeObject, world: World): Promise<Finding[]> {
  const [ref] = namesRestore(claim) ? namedIn(claim, 'dataSourceRef', world) : [];
  if (!ref) return [];
  const at = DATA_SOURCE.key('name');
  const { found, missing } = await lookUp({ at, kind: 'Restore', name: ref.name }, claim, world);
  if (missing) return [{ ...missing, message: `A claim stays Pending without its Restore. ${missing.message}` }];
  const restore = found && (await world.find('Restore', ref.name, claim.metadata.namespace, claim));
  if (!restore || 'populator' in restore.spec.target || world.isUnknown(restore, 'spec', 'target', 'populator'))
    return [];
  const message = `Restore ${quote(ref.name)} has another target, so this claim would stay Pending. Set spec.target.populator: {} there.`;
  return [warning('restore-not-populator', at, message)];
}
