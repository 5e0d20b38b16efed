// k3s's default storage gives every new claim an empty folder, whatever its data source. The pass can tell only afterwards.

import type { SnapshotPolicy } from '@kopiur/shared/api';
import { type Finding, quote, warning } from '@kopiur/shared/finding';
import { Path } from '@kopiur/shared/path';
import type { KubeObject } from '@kopiur/shared/reader';
import { valueAt } from '../input/steps.ts';
import { namesRestore } from './pairs.ts';
import type { World } from './world.ts';

/** Its own manifests and k3s call it `rancher.io/local-path`, and its chart `cluster.local/RELEASE-local-path-provisioner`. */
const PROVISIONER = /local-path(-provisioner)?$/;
const USUAL_CLASS = 'local-path';
const IS_DEFAULT = 'storageclass.kubernetes.io/is-default-class';

export async function checkCopyable(policy: SnapshotPolicy, world: World): Promise<Finding[]> {
  const { copyMethod, sources = [] } = policy.spec;
  if (copyMethod === 'Direct') return [];
  for (const name of sources.flatMap(({ pvc }) => pvc?.name ?? [])) {
    const claim = await world.get('PersistentVolumeClaim', name, policy.metadata.namespace, policy).catch(() => {});
    if (!claim || !(await isOnLocalPath(claim, world))) continue;
    const message = `Claim ${quote(name)} is on local-path, which can make no copy, so every backup would fail. Set copyMethod: Direct.`;
    return [warning('local-path-copy', Path.spec.key('copyMethod'), message)];
  }
  return [];
}

export async function checkFillable(claim: KubeObject, world: World): Promise<Finding[]> {
  if (!namesRestore(claim) || valueAt(claim.spec, ['selector']) || valueAt(claim.spec, ['volumeName'])) return [];
  if (!(await isOnLocalPath(claim, world))) return [];
  const message =
    'local-path ignores this, so a new claim would be empty and not hold its backup. ' +
    'Add selector: {matchLabels: {filled-by: kopiur}} before the claim is next created. One that exists cannot be changed.';
  return [warning('local-path-unfilled', Path.spec.key('dataSourceRef'), message)];
}

/** A class that is not in sight is judged by its name. */
async function isOnLocalPath(claim: KubeObject, world: World): Promise<boolean> {
  const wanted = valueAt(claim.spec, ['storageClassName']) ?? undefined;
  const classes = await world.reader.list('StorageClass').catch(() => []);
  const candidates = classes.filter(({ metadata }) =>
    wanted === undefined ? metadata.annotations?.[IS_DEFAULT] === 'true' : metadata.name === wanted,
  );
  if (candidates.length === 0) return wanted === USUAL_CLASS;
  return candidates.every((each) => PROVISIONER.test(String(valueAt(each, ['provisioner']))));
}
