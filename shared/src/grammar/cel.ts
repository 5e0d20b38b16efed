// Users' CEL expressions. The engine takes 11 MB, so it is loaded on first use.

import { byteLength } from '../base/text.ts';

const MAX_EXPRESSION_BYTES = 1024;

/** Numbers must be whole: they become CEL ints. */
export type CelVariable = string | boolean | number | bigint | CelVariables;
export interface CelVariables {
  readonly [name: string]: CelVariable;
}

/** `dependsOn` says what other data would have to differ in for the problem to go away. */
export type Outcome = { value: unknown } | { problem: string; dependsOn?: 'keys' | 'values' };

interface Results {
  bool: boolean;
  string: string;
}

/** What a list of expressions may cost together. Either is below zero once it is spent. */
export interface CelBudget {
  steps: number;
  /** Names, numbers and signs to parse. That costs more than most expressions take to run. */
  tokens: number;
}

export function celBudget(): CelBudget {
  return { steps: 10_000, tokens: 4000 };
}

export function isSpent({ steps, tokens }: CelBudget): boolean {
  return steps < 0 || tokens < 0;
}

async function run(source: string, variables: CelVariables, type: keyof Results, budget?: CelBudget): Promise<Outcome> {
  if (byteLength(source) > MAX_EXPRESSION_BYTES) {
    return { problem: `it is longer than ${MAX_EXPRESSION_BYTES} bytes` };
  }
  if (budget) budget.tokens -= source.match(/\w+|\S/g)?.length ?? 0;
  if (budget && isSpent(budget)) return { problem: 'the expressions before it have used up their common budget' };
  const { runExpression } = await import('./cel-engine.ts');
  return runExpression(source, variables, type, budget);
}

/**
 * Evaluates an expression, at a bounded cost. `problem` is a clause such as "it returns int, not bool".
 *
 * @example
 * await evaluateCel('stats.errors == 0', { stats: { errors: 0 } }, 'bool'); // { value: true }
 */
export async function evaluateCel<Type extends keyof Results>(
  source: string,
  variables: CelVariables,
  type: Type,
  budget?: CelBudget,
): Promise<{ value: Results[Type] } | { problem: string }> {
  const outcome = await run(source, variables, type, budget);
  // The engine has checked the type.
  return 'value' in outcome ? { value: outcome.value as Results[Type] } : { problem: outcome.problem };
}

/**
 * Why an expression cannot work, judged by one run on trial values. An error that other data might not cause,
 * such as a missing map key, is no reason. With `hasEveryKey`, no run has more keys than the trial, so that one is.
 *
 * @example
 * await checkCel('size(namespace)', { namespace: 'shop' }, 'string'); // it returns int, not string
 */
export async function checkCel(
  source: string,
  trial: CelVariables,
  type: keyof Results,
  { hasEveryKey = false, budget }: { hasEveryKey?: boolean; budget?: CelBudget | undefined } = {},
): Promise<string | undefined> {
  const outcome = await run(source, trial, type, budget);
  if (!('problem' in outcome)) return undefined;
  return !outcome.dependsOn || (hasEveryKey && outcome.dependsOn === 'keys') ? outcome.problem : undefined;
}
