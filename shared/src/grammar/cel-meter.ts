// A CEL environment in which all work is paid for from a fixed budget. Without one, a short expression can nest
// loops or double a string until the process stalls.
import {
  type CelEnv,
  type CelFunc,
  CelScalar,
  type CelValue,
  celEnv,
  celFunc,
  celMethod,
  isCelError,
  isCelList,
  isCelMap,
} from '@bufbuild/cel';

const BUDGET = 5000;
const CHARACTERS_PER_UNIT = 128;

// Users cannot call these two, as no identifier starts with @.
/** `STEP(value, cost)` pays and returns the value. */
export const STEP = '@step';
/** `UNDECLARED(name)` notes the name and fails. */
export const UNDECLARED = '@undeclared';

// Evaluation is synchronous, so one meter serves every run.
let meter: { left: number; undeclared?: string } = { left: 0 };

/** The steps are also taken from `shared`. */
export function metered<Result>(
  run: () => Result,
  shared = { steps: BUDGET },
): { result: Result; exhausted: boolean; undeclared?: string } {
  const allowed = Math.min(BUDGET, shared.steps);
  meter = { left: allowed };
  const result = run();
  shared.steps -= allowed - meter.left;
  return { result, exhausted: meter.left < 0, undeclared: meter.undeclared };
}

function pay(units: number): void {
  meter.left -= units;
  if (meter.left < 0) throw new Error('the budget is spent');
}

/** Pays as it goes, because a list that holds itself twice over is small in memory and endless to walk. */
function payFor(value: CelValue | undefined): void {
  pay(typeof value === 'string' || value instanceof Uint8Array ? 0.25 + value.length / CHARACTERS_PER_UNIT : 0.25);
  if (isCelList(value)) for (const item of value) payFor(item);
  if (isCelMap(value)) for (const item of value.values()) payFor(item);
}

/** A regular expression costs its size, with counted repeats written out, once to compile and again for the text. */
function payForMatch([text, pattern]: (CelValue | undefined)[]): void {
  if (typeof text !== 'string' || typeof pattern !== 'string') return;
  const repeats = [...pattern.matchAll(/(\))?\{(?:\d*,)?(\d+),?\}/g)];
  const size = repeats.reduce(
    (total, [, group, count]) => (group ? total * Math.max(1, Number(count)) : total + Number(count)),
    pattern.length + 300 * (pattern.match(/\\p/gi)?.length ?? 0),
  );
  pay(size * (1 + text.length / CHARACTERS_PER_UNIT));
}

function withPayment(original: CelFunc): CelFunc {
  const { name, target, arguments: parameters, result } = original;
  function paid(this: CelValue | undefined, ...args: CelValue[]): CelValue {
    const operands = target ? [this, ...args] : args;
    operands.forEach(payFor);
    if (name === 'matches') payForMatch(operands);
    // The getters of a timestamp build an Intl formatter for a zone.
    if (name.startsWith('get') && args.length > 0) pay(100);
    const value = original.call(0, target && this, args);
    if (value === undefined || isCelError(value)) throw value;
    return value;
  }
  return target ? celMethod(name, target, parameters, result, paid) : celFunc(name, parameters, result, paid);
}

const { DYN, INT, STRING } = CelScalar;

export const meteredEnv: CelEnv = celEnv({
  funcs: [
    ...Array.from(celEnv().funcs, withPayment),
    celFunc(STEP, [DYN, INT], DYN, (value, cost) => {
      pay(Number(cost));
      payFor(value);
      return value;
    }),
    celFunc(UNDECLARED, [STRING], DYN, (name) => {
      meter.undeclared ??= name;
      throw new Error(`${name} is not defined`);
    }),
  ],
});
