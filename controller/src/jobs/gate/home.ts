// Batch work on a whole repository runs in its home namespace, on the original Secrets.

import { bytesInOrder, MAX_ORDER_BYTES } from '@kopiur/shared/mover/protocol';
import type { AnyRepository } from '../../kube/objects.ts';
import type { Outcome } from '../../pass/conditions.ts';
import { Plan } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';
import { isOutcome } from '../../pass/steps.ts';
import type { Access } from '../pod/access.ts';
import type { Mover } from '../pod/mover.ts';
import { openRepository } from './access.ts';
import { prepareMover } from './mover.ts';
import { homeNamespace } from './tenancy.ts';

export interface HomeJob {
  namespace: string;
  mover: Mover;
  access: Access;
}

/** What such a Job needs, or why none can start. The hold is for the batch's members to show, and blocks none of their conditions. */
export async function prepareHomeJob(
  round: Round,
  repository: AnyRepository,
  mode: 'read' | 'write',
): Promise<HomeJob | Outcome> {
  const request = { repository, namespace: homeNamespace(round, repository) };
  const mover = await prepareMover(new Plan(round), request);
  if (isOutcome(mover)) return { ...mover, blocks: undefined };
  const access = await openRepository(new Plan(round), { ...request, mover, readOnly: mode === 'read' });
  return isOutcome(access) ? { ...access, blocks: undefined } : { namespace: request.namespace, mover, access };
}

const MAX_BATCH = 1000;

/** The first items, as many as fit one order beside its connection. */
export function cutToFit<Item>(items: readonly Item[], { connection }: Access): Item[] {
  let room = MAX_ORDER_BYTES - bytesInOrder(connection) - 1024;
  return items.slice(0, MAX_BATCH).filter((item, index) => {
    room -= bytesInOrder(item);
    return room >= 0 || index === 0;
  });
}
