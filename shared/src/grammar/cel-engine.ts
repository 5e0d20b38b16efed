// Compiles and runs CEL. Import cel.ts, which loads this file only when it is needed.

import { type CelInput, celType, isCelError, parse, plan } from '@bufbuild/cel';
import { quote } from '../base/finding.ts';
import { messageOf } from '../base/log.ts';
import type { CelBudget, CelVariable, CelVariables, Outcome } from './cel.ts';
import { metered, meteredEnv, STEP, UNDECLARED } from './cel-meter.ts';

type Expr = ReturnType<typeof parse>['expr'];
type Program = (bindings: Record<string, CelInput>) => ReturnType<ReturnType<typeof plan>>;

const MAX_NESTING = 32;
const MAX_CACHED = 256;
const programs = new Map<string, Program | string>();

export function runExpression(source: string, variables: CelVariables, type: string, budget?: CelBudget): Outcome {
  const program = compileOnce(source, Object.keys(variables));
  if (typeof program === 'string') return { problem: program };
  const bindings = Object.fromEntries(Object.entries(variables).map(([name, value]) => [name, toCel(value)]));
  const { result, exhausted, undeclared } = metered(() => program(bindings), budget);
  if (exhausted) return { problem: 'it takes too many steps to evaluate' };
  if (undeclared) return { problem: `it uses ${quote(undeclared)}, which is not defined` };
  if (isCelError(result)) {
    const dependsOn = result.message.startsWith('field not found') ? 'keys' : 'values';
    return { problem: `it fails with ${quote(result.message)}`, dependsOn };
  }
  const { name } = celType(result);
  return name === type ? { value: result } : { problem: `it returns ${name}, not ${type}` };
}

function toCel(value: CelVariable): CelInput {
  if (typeof value === 'number') return BigInt(Math.trunc(value));
  if (typeof value !== 'object' || value === null) return value;
  return new Map(Object.entries(value).map(([key, each]) => [key, toCel(each)]));
}

function compileOnce(source: string, names: string[]): Program | string {
  const key = `${names}:${source}`;
  const program = programs.get(key) ?? compile(source, names);
  // Only the one that was used longest ago goes, so that one large policy does not cost all others theirs.
  programs.delete(key);
  if (programs.size >= MAX_CACHED) programs.delete(programs.keys().next().value ?? '');
  programs.set(key, program);
  return program;
}

// `namespace` is a reserved word in CEL. Its stand-in is as long, so that errors name the right column.
const STAND_IN = '_n4m3sp4c';
const RAW_STRING = /\b(?:[rR][bB]?|[bB][rR])(?:'''[\s\S]*?'''|"""[\s\S]*?"""|'[^']*'|"[^"]*")/;
const STRING = /'''(?:\\[\s\S]|[^\\])*?'''|"""(?:\\[\s\S]|[^\\])*?"""|'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"/;
const TEXT_OR_COMMENT = `${RAW_STRING.source}|${STRING.source}|//.*`;
const TOKENS = new RegExp(`${TEXT_OR_COMMENT}|\\.\\s*namespace\\b|\\bnamespace\\b`, 'g');

/** The parser also refuses a comment that ends the text, so comments are dropped. */
function forParser(token: string): string {
  if (token === 'namespace') return STAND_IN;
  return token.startsWith('//') ? '' : token;
}

/** The program, or why there is none. */
function compile(source: string, names: string[]): Program | string {
  if (nestingOf(source) > MAX_NESTING) return `it nests brackets more than ${MAX_NESTING} deep`;
  try {
    const { expr } = parse(source.replace(TOKENS, forParser));
    instrument(expr, new Set([...names, ...TYPE_NAMES]));
    return plan(meteredEnv, expr);
  } catch (thrown) {
    return `it does not parse (${quote(messageOf(thrown).replace('<input>:', 'at '))})`;
  }
}

function nestingOf(source: string): number {
  let [depth, deepest] = [0, 0];
  for (const character of source.replace(new RegExp(TEXT_OR_COMMENT, 'g'), '')) {
    if ('([{'.includes(character)) deepest = Math.max(deepest, ++depth);
    if (')]}'.includes(character)) depth--;
  }
  return deepest;
}

const TYPE_NAMES = ['bool', 'bytes', 'double', 'int', 'list', 'map', 'null_type', 'string', 'type', 'uint'];
const originalName = (name: string): string => (name === STAND_IN ? 'namespace' : name);

/**
 * Rewrites a tree so that the meter learns of each turn of a loop and of each undeclared name that is reached,
 * which `||` and `&&` would otherwise swallow. Returns the number of nodes.
 */
function instrument(expr: Expr | undefined, scope: Set<string>): number {
  if (!expr) return 0;
  const sum = (children: (Expr | undefined)[], inner = scope): number =>
    children.reduce((count, child) => count + instrument(child, inner), 1);
  const node = expr.exprKind;
  switch (node.case) {
    case 'identExpr':
      node.value.name = originalName(node.value.name);
      if (!scope.has(node.value.name)) expr.exprKind = reportUndeclared(node.value.name);
      return 1;
    case 'callExpr': {
      const { function: name, target, args } = node.value;
      const isOperator = !/^[\w.]+$/.test(name);
      if (!isOperator && !meteredEnv.funcs.find(name)) expr.exprKind = reportUndeclared(`${originalName(name)}()`);
      return sum([target, ...args]);
    }
    case 'selectExpr':
      return sum([node.value.operand]);
    case 'listExpr':
      return sum(node.value.elements);
    case 'structExpr':
      return sum(
        node.value.entries.flatMap(({ keyKind, value }) => [
          keyKind.case === 'mapKey' ? keyKind.value : undefined,
          value,
        ]),
      );
    case 'comprehensionExpr': {
      const loop = node.value;
      loop.iterVar = originalName(loop.iterVar);
      const head = sum([loop.iterRange, loop.accuInit]);
      const body = sum(
        [loop.loopCondition, loop.loopStep, loop.result],
        new Set([...scope, loop.iterVar, loop.accuVar]),
      );
      loop.iterRange &&= step(loop.iterRange, 1);
      loop.loopCondition &&= step(loop.loopCondition, body);
      return head + body;
    }
    case 'constExpr':
    case undefined:
      return 1;
  }
}

function reportUndeclared(name: string): Expr['exprKind'] {
  return call(UNDECLARED, [parse(JSON.stringify(name)).expr]).exprKind;
}

function step(inner: Expr, cost: number): Expr {
  return call(STEP, [inner, parse(String(cost)).expr]);
}

function call(name: string, args: Expr[]): Expr {
  const value = { $typeName: 'cel.expr.Expr.Call', function: name, args } as const;
  return { $typeName: 'cel.expr.Expr', id: 0n, exprKind: { case: 'callExpr', value } };
}
