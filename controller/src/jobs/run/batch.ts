// A batch is one Job that works for many objects. Its own planner launches and retires it; the members only look.
import { bytesInOrder, MAX_ORDER_BYTES, type Operation } from '@kopiur/shared/mover/protocol';
import type { Job } from '../../kube/objects.ts';
import { Plan } from '../../pass/plan.ts';
import type { Round } from '../../pass/round.ts';
import type { Access } from '../pod/access.ts';
import { follow, type JobStage } from './follow.ts';

const MAX_BATCH = 1000;

/** The first items, as many as fit one order beside its connection. */
export function cutToFit<Item>(items: readonly Item[], { connection }: Access): Item[] {
  let room = MAX_ORDER_BYTES - bytesInOrder(connection) - 1024;
  return items.slice(0, MAX_BATCH).filter((item, index) => {
    room -= bytesInOrder(item);
    return room >= 0 || index === 0;
  });
}

export function followBatch<Op extends Operation>(plan: Plan, { metadata }: Job, op: Op): Promise<JobStage<Op>> {
  return follow(plan, { op, name: metadata.name, namespace: metadata.namespace });
}

const peeked = new WeakMap<Job, Promise<JobStage<Operation>>>();

/** Where a batch stands, read once for all of its members. */
export function peekAtBatch<Op extends Operation>(round: Round, job: Job, op: Op): Promise<JobStage<Op>> {
  const stage = peeked.get(job) ?? followBatch<Operation>(new Plan(round), job, op);
  peeked.set(job, stage);
  // A Job has one operation, so whoever asks names the same.
  return stage as Promise<JobStage<Op>>;
}
