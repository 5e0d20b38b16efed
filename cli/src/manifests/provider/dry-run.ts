// Asks the API server about each object, without storing it.

import { hasStatus } from '@kopiur/controller/kube';
import { error, type Finding, warning } from '@kopiur/shared/finding';
import { messageOf } from '@kopiur/shared/log';
import { Path } from '@kopiur/shared/path';
import type { Resource } from '@kopiur/shared/resources';
import { groupOf } from '@kopiur/shared/resources';
import type { Cluster } from '../../cluster/connect.ts';
import { findResource } from '../../cluster/discovery.ts';
import { dryRunCreate, refusalOf, serverSideApply } from '../../cluster/write.ts';
import { UNCHECKED } from '../check/references.ts';
import type { Subject, World } from '../check/world.ts';
import { isOurs } from '../input/manifest.ts';
import { valueAt } from '../input/steps.ts';
import { inputsNamedBy } from './order.ts';

export interface DryRun {
  cluster: Cluster;
  world: World;
  force: boolean;
  /** For `apply`, a dry run that cannot be made is an error too. */
  mustRun: boolean;
}

export async function dryRun(subject: Subject, run: DryRun): Promise<Finding[]> {
  const { object, manifest } = subject;
  const unchecked = (why: string): Finding[] => [
    (run.mustRun ? error : warning)(UNCHECKED, Path.root.key('kind'), `No dry run was made: ${why}`),
  ];
  if (manifest.unknown.length > 0) return unchecked('a placeholder has no value. Pass --var or --vars-file.');
  try {
    const resource = await findResource(run.cluster, object);
    if (resource) await send(subject, resource, run);
    if (resource || isDefinedByInput(subject, run.world)) return [];
    const fix = isOurs(manifest) ? 'Install the CRDs.' : 'Correct them, install the CRD, or leave this object out.';
    return [error('dry-run', Path.root.key('kind'), `The cluster does not serve this kind in this apiVersion. ${fix}`)];
  } catch (failure) {
    const message = messageOf(failure);
    if (hasStatus(failure, 0, 401) || / is forbidden: User /.test(message)) return unchecked(message);
    if (awaitsOtherInputs(subject, message, run.world)) return [];
    const fix = hasStatus(failure, 409) && !run.force ? ' To take those fields over, pass --force-conflicts.' : '';
    const shown = refusalOf(object, message);
    const field = /(?:is invalid: \[?|\s\.)((?:spec|metadata)(?:\.[\w-]+|\[\d+\])+)/.exec(shown)?.[1] ?? '';
    return [{ ...error('dry-run', Path.root, `The API server refuses it: ${shown}${fix}`), field }];
  }
}

async function send({ object }: Subject, resource: Resource, { cluster, world, force }: DryRun): Promise<void> {
  try {
    if (object.metadata.name) await serverSideApply(cluster, resource, object, { force, dryRun: 'All' });
    else await dryRunCreate(cluster, resource, object);
  } catch (failure) {
    const isNew = world.inputsNamed('Namespace', object.metadata.namespace ?? '').length > 0;
    if (!isNew || !hasStatus(failure, 404)) throw failure;
    // Its namespace is still to be created. Another one can judge its form, though not its admission.
    const moved = { ...object, metadata: { ...object.metadata, namespace: 'default' } };
    await dryRunCreate(cluster, resource, moved).catch((refusal) => {
      if (hasStatus(refusal, 0, 400, 422) && !/denied (the )?request/.test(refusal.message)) throw refusal;
    });
  }
}

function isDefinedByInput({ object }: Subject, world: World): boolean {
  return world
    .inputsOf('CustomResourceDefinition')
    .some(
      ({ object: { spec } }) =>
        valueAt(spec, ['group']) === groupOf(object.apiVersion) && valueAt(spec, ['names', 'kind']) === object.kind,
    );
}

/** Our webhook cannot see inputs that are not applied yet. Its rules have already run here with them in view. */
function awaitsOtherInputs(subject: Subject, message: string, world: World): boolean {
  if (!/^admission webhook "[^"]*kopiur[^"]*" denied/.test(message)) return false;
  return (
    inputsNamedBy(subject, world).length > 0 ||
    world.inputsNamed('Namespace', subject.object.metadata.namespace ?? '').length > 0
  );
}
