// Names and values that go into a label, a Job's name or a mover's order must fit there.
import type { Hook, KopiurObject, MoverDefaults, SnapshotPolicy } from '../api/index.ts';
import { kopiaPolicyFields } from '../api/policy.ts';
import { type Finding, quote } from '../base/finding.ts';
import { MAX_JOB_NAME } from '../base/hash.ts';
import { Path } from '../base/path.ts';
import { bytesInOrder, MAX_ORDER_BYTES } from '../domain/order-size.ts';
import { originOf } from '../domain/origin.ts';
import { parseQuantity } from '../grammar/quantity.ts';
import { isLabelKey, isLabelValue, isObjectName, LABEL_RULE } from '../kube/labels.ts';
import { eachHook } from './hooks.ts';
import { type Review, refuse, refuseIf, warn } from './rule.ts';

const NAME = Path.root.key('metadata', 'name');
/** A dash and the slot's stamp. */
const STAMP_LENGTH = 15;
/** What every order takes for its identity and connection is between these two. A CA bundle comes on top. */
const REST_OF_ORDER = { least: 200, usual: 4096 };

/** What is stored already may stay, or nothing else in its object could be changed. */
export function fits({ object, old, creating }: Review<KopiurObject>): Finding[] {
  const known = new Set(old && misfits(old).map(({ field, message }) => field + message));
  return [
    ...misfits(object).filter(({ field, message }) => !known.has(field + message)),
    ...(creating ? longJobName(object) : []),
  ];
}

/** An error is something that cannot work, and a warning something that only may. */
function misfits(object: KopiurObject): Finding[] {
  switch (object.kind) {
    case 'SnapshotPolicy': {
      const deep = Path.spec.key('verification', 'deep');
      return [...backupMisfits(object), ...size(object.spec.verification?.deep?.capacity, deep.key('capacity'))];
    }
    case 'Snapshot': {
      const group = object.spec.source?.group?.volumeGroupSnapshotName;
      const at = Path.spec.key('source', 'group', 'volumeGroupSnapshotName');
      return group ? [...labelValue(group, at), ...objectName(group, at)] : [];
    }
    case 'Restore': {
      const [{ target }, at] = [object.spec, Path.spec.key('target', 'pvc')];
      const { name, capacity } = 'pvc' in target ? target.pvc : {};
      return [
        ...objectName(name, at.key('name')),
        ...size(capacity, at.key('capacity')),
        ...eachHook(object.spec.hooks, hookInOrder),
      ];
    }
    case 'Repository':
    case 'ClusterRepository':
      return [
        ...inOrder(object.spec.backend, Path.spec.key('backend')),
        ...podFields(object.spec.moverDefaults, Path.spec.key('moverDefaults')),
      ];
    case 'Maintenance':
      return inOrder(object.spec.ownership, Path.spec.key('ownership'));
    case 'RepositoryReplication':
      return inOrder(object.spec.destination, Path.spec.key('destination'));
    case 'SnapshotReplication':
      return inOrder(object.spec.selection, Path.spec.key('selection'));
    case 'SnapshotSchedule':
      return [];
  }
}

/** What stands in the way of every backup of the policy. */
export function backupMisfits({ metadata, spec }: SnapshotPolicy): Finding[] {
  return [
    ...refuseIf(
      metadata.name.length > 63,
      'must-fit',
      NAME,
      "is longer than 63 characters, so it cannot be the label of the policy's Snapshots. Shorten it.",
    ),
    ...policyInOrder(spec),
    ...eachHook(spec.hooks, hookInOrder),
  ];
}

/** The finding is about the largest of the fields that an order carries. */
function policyInOrder(spec: SnapshotPolicy['spec']): Finding[] {
  const carried = Object.entries(spec).filter(([key]) => key in kopiaPolicyFields || key === 'identity');
  const whole = Object.fromEntries(carried);
  if (inOrder(whole, Path.spec).length === 0) return [];
  const [largest = 'files'] =
    carried.toSorted(([, a], [, b]) => bytesInOrder(b ?? '') - bytesInOrder(a ?? ''))[0] ?? [];
  const fix = largest === 'files' ? 'Use wildcards, or move ignore rules to a .kopiaignore in the volume.' : undefined;
  return inOrder(whole, Path.spec.key(largest), fix);
}

function hookInOrder(hook: Hook, at: Path): Finding[] {
  return 'runJob' in hook ? [] : inOrder(hook, at);
}

function inOrder(value: unknown, at: Path, fix = 'Shorten it.'): Finding[] {
  const bytes = bytesInOrder(value ?? '');
  if (bytes <= MAX_ORDER_BYTES - REST_OF_ORDER.usual) return [];
  const report = bytes > MAX_ORDER_BYTES - REST_OF_ORDER.least ? refuse : warn;
  const problem = `takes ${Math.ceil(bytes / 1024)} KiB of the 128 KiB that a Job can be given, with the repository's settings to come`;
  return report('must-fit', at, `${problem}. ${fix}`);
}

function size(text: string | undefined, at: Path): Finding[] {
  if (!text || (parseQuantity(text) ?? 0) > 0) return [];
  return refuse('must-fit', at, `${quote(text)} is not a size, so no claim could be made. Write one such as 10Gi.`);
}

function podFields(defaults: MoverDefaults | undefined, at: Path): Finding[] {
  const keyFix = `After an optional domain and slash, use ${LABEL_RULE}.`;
  const maps = (['podLabels', 'nodeSelector', 'podAnnotations'] as const).flatMap((field) =>
    Object.entries(defaults?.[field] ?? {}).flatMap(([key, value]) => {
      const [entry, isLabel] = [at.key(field).entry(key), field !== 'podAnnotations'];
      return [
        ...refuseIf(
          !isLabelKey(isLabel ? key : key.toLowerCase()),
          'must-fit',
          entry,
          `is no key that a pod can have. ${keyFix}`,
        ),
        ...(isLabel ? labelValue(value, entry) : []),
      ];
    }),
  );
  return [...maps, ...size(defaults?.scratch?.capacity, at.key('scratch', 'capacity'))];
}

function objectName(name: string | undefined, at: Path): Finding[] {
  if (!name || isObjectName(name)) return [];
  return refuse(
    'must-fit',
    at,
    `${quote(name)} cannot be the name of an object. Use lower-case letters, digits and dashes.`,
  );
}

function labelValue(value: string, at: Path): Finding[] {
  return refuseIf(
    !isLabelValue(value),
    'must-fit',
    at,
    `${quote(value)} cannot be the value of a label. Use ${LABEL_RULE}.`,
  );
}

function longJobName(object: KopiurObject): Finding[] {
  const isRun = object.kind === 'Restore' || (object.kind === 'Snapshot' && originOf(object) === 'manual');
  const most = object.kind === 'SnapshotSchedule' ? MAX_JOB_NAME - STAMP_LENGTH : isRun ? MAX_JOB_NAME : Infinity;
  if (object.metadata.name.length <= most) return [];
  const message = `is longer than ${most} characters, so the names of its Jobs are cut and end in a hash. A shorter one makes them easier to find.`;
  return warn('warn-long-name', NAME, message);
}
