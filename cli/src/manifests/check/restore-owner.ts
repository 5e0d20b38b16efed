import { idOf, MOVER_UID } from '@kopiur/controller/pods';
import type { AnyRepository, MoverSpec, Restore } from '@kopiur/shared/api';
import { type Finding, quote, warning } from '@kopiur/shared/finding';
import { Path } from '@kopiur/shared/path';
import { policyOf } from './repositories.ts';
import type { World } from './world.ts';

const CONTEXTS = ['securityContext', 'podSecurityContext'];

/** A mover that is not root writes every file as its own user, whoever owned it in the backup. */
export async function checkRestoreOwner(
  restore: Restore,
  repository: AnyRepository | undefined,
  world: World,
): Promise<Finding[]> {
  const policy = await policyOf(restore, world);
  if (!policy) return [];
  const unknown = CONTEXTS.some(
    (context) =>
      [restore, policy].some((each) => world.isUnknown(each, 'spec', 'mover', context, 'runAsUser')) ||
      world.isUnknown(repository, 'spec', 'moverDefaults', context, 'runAsUser'),
  );
  const fallback = idOf(repository?.spec.moverDefaults ?? {}, 'runAsUser') ?? MOVER_UID;
  const [reads, writes] = [uidOf(policy.spec.mover, fallback), uidOf(restore.spec.mover, undefined)];
  const keepsOwners = writes === 0 && restore.spec.mover?.privilegedMode;
  if (unknown || keepsOwners || reads === undefined || writes === undefined || reads === writes) return [];

  const setsBoth = [policy, restore].every(({ spec }) => idOf(spec.mover ?? {}, 'runAsUser') !== undefined);
  const caveat = repository || setsBoth ? '' : " (unless the repository's moverDefaults set a uid)";
  const context =
    restore.spec.mover?.podSecurityContext?.runAsUser === writes ? 'podSecurityContext' : 'securityContext';
  const message =
    `The restored files would belong to uid ${writes}, but SnapshotPolicy ${quote(policy.metadata.name)} backs them up as uid ${reads}${caveat}, ` +
    `so the app may be unable to use them. Set runAsUser: ${reads} here, or remove it to run as the user that the backup recorded.`;
  return [warning('restore-uid-differs', Path.spec.key('mover', context, 'runAsUser'), message)];
}

/** `undefined` if it is inherited or recorded, and so known only at run time. */
function uidOf(mover: MoverSpec = {}, fallback: number | undefined): number | undefined {
  return idOf(mover, 'runAsUser') ?? (mover.inheritSecurityContextFrom ? undefined : fallback);
}
