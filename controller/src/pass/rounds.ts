import pMap from 'p-map';
import { addressOf } from '../kube/api.ts';
import { applyActions, StalePlan, type Writer } from './apply.ts';
import { clearFault, reportFault, toFault } from './faults.ts';
import { LeaseLost } from './lease.ts';
import type { Planned } from './plan.ts';
import type { Planner, Task } from './planner.ts';
import type { Round } from './round.ts';
import type { Setbacks } from './setbacks.ts';

export type TaskResult = { task: Task; planned: Planned } | { task: Task; error: unknown };

const SIDE_BY_SIDE = 8;

/** Plans every task against one view, and writes nothing. */
export function planRound(
  round: Round,
  planners: readonly Planner[],
  skip: (task: Task) => boolean = () => false,
  beforeEach?: () => Promise<void>,
): Promise<TaskResult[]> {
  const tasks = planners.flatMap((planner, index) => tasksOf(planner, round, index)).filter((task) => !skip(task));
  async function plan(task: Task): Promise<TaskResult> {
    await beforeEach?.();
    return task.plan().then(
      (planned) => ({ task, planned }),
      (error: unknown) => ({ task, error }),
    );
  }
  return pMap(tasks, plan, { concurrency: SIDE_BY_SIDE });
}

function tasksOf(planner: Planner, round: Round, index: number): Task[] {
  try {
    return planner(round);
  } catch (error) {
    return [{ name: `planner ${index + 1}`, plan: () => Promise.reject(error) }];
  }
}

/**
 * Applies the plans side by side, and returns how many it left out because it had to stop. A task that fails harms
 * only itself; only a lost Lease stops them all.
 */
export async function applyRound(
  writer: Writer,
  results: readonly TaskResult[],
  setbacks: Setbacks,
  mustStop: () => boolean,
): Promise<number> {
  let begun = 0;
  async function apply(result: TaskResult): Promise<void> {
    begun += 1;
    const { task } = result;
    try {
      if ('error' in result) throw result.error;
      await applyActions(writer, actionsOf(result));
      setbacks.applied(task.name);
    } catch (error) {
      if (error instanceof LeaseLost) throw error;
      if (error instanceof StalePlan && setbacks.mayPlanAgain(task.name)) return;
      await recordFault(writer, task, error, setbacks);
    }
  }
  for (const result of results) if ('planned' in result) setbacks.planned(result.task.name, result.planned);
  const work = results.filter((result) => 'error' in result || actionsOf(result).length > 0);
  await pMap(work, (result) => (mustStop() ? undefined : apply(result)), { concurrency: SIDE_BY_SIDE });
  return work.length - begun;
}

/** A fault is cleared once its object has nothing left to write: by then, what failed has worked. */
export function actionsOf({ task, planned }: Extract<TaskResult, { planned: Planned }>): Planned['actions'] {
  return planned.actions.length === 0 && task.subject ? clearFault(task.subject) : planned.actions;
}

async function recordFault(writer: Writer, task: Task, error: unknown, setbacks: Setbacks): Promise<void> {
  const fault = toFault(task.name, task.subject, error);
  setbacks.failed(fault, writer.clock.now());
  writer.log.error('a task failed', { task: task.name, reason: fault.reason, error: fault.message });
  if (error instanceof Error && fault.reason === 'InvariantViolated') writer.log.debug(error.stack ?? '');
  if (!task.subject || fault.transient) return;
  try {
    // The plan may have changed the object before it failed.
    const current = await writer.api.get(addressOf(task.subject));
    if (!current || current.metadata.uid !== task.subject.metadata.uid) return;
    await applyActions(writer, reportFault(current, fault, writer.clock.now()));
  } catch (second) {
    if (second instanceof LeaseLost) throw second;
    writer.log.warn('the fault could not be shown on its object', { task: task.name, error: String(second) });
  }
}
