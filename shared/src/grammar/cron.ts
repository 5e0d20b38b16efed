// The cron grammar of the API. cron-parser accepts more than it in places and less in others, so it never sees
// a user's text: slots.ts hands it what is parsed here.
import { quote } from '../base/finding.ts';
import { derivedFrom } from '../base/remember.ts';

/** A calendar day, with what the day fields can ask about it. Sunday is weekday 0. */
interface Day {
  date: number;
  weekday: number;
  lastDate: number;
}

/** One of the two day fields. A day fits if it is among `values` or passes one of `specials` (L, W and #). */
export interface DayField {
  restricted: boolean;
  values: number[];
  specials: ((day: Day) => boolean)[];
}

export interface Cron {
  minutes: number[];
  hours: number[];
  months: number[];
  dates: DayField;
  weekdays: DayField;
  /** Both day fields must fit. Otherwise either is enough when both are restricted. */
  bothDays: boolean;
  /** Neither minute nor hour has a wildcard or a step, which decides what happens when the clocks change. */
  fixedTime: boolean;
}

interface Field {
  name: string;
  min: number;
  max: number;
  /** The names of the values from `min` on. */
  names?: string[];
}

const MINUTE: Field = { name: 'minute', min: 0, max: 59 };
const HOUR: Field = { name: 'hour', min: 0, max: 23 };
const DATE: Field = { name: 'day of month', min: 1, max: 31 };
const MONTH: Field = {
  name: 'month',
  min: 1,
  max: 12,
  names: 'JAN FEB MAR APR MAY JUN JUL AUG SEP OCT NOV DEC'.split(' '),
};
const WEEKDAY: Field = { name: 'day of week', min: 0, max: 7, names: 'SUN MON TUE WED THU FRI SAT'.split(' ') };

const MACROS = new Map([
  ['@YEARLY', '0 0 1 1 *'],
  ['@ANNUALLY', '0 0 1 1 *'],
  ['@MONTHLY', '0 0 1 * *'],
  ['@WEEKLY', '0 0 * * 0'],
  ['@DAILY', '0 0 * * *'],
  ['@HOURLY', '0 * * * *'],
]);

class CronProblem extends Error {}

/**
 * Checks a cron expression and spells out its values. A field that is just `H` reads as 0.
 *
 * @example
 * const parsed = parseCron('H 2 * * FRI-SUN');
 * if ('problem' in parsed) console.log(parsed.problem);
 */
export function parseCron(text: string): { cron: Cron } | { problem: string } {
  const known = recent.get(text);
  if (known) return { cron: known };
  try {
    const cron = parseFields(splitFields(text));
    if (recent.size >= MAX_RECENT) recent.clear();
    if (text.length <= MAX_RECENT_LENGTH) recent.set(text, cron);
    return { cron };
  } catch (thrown) {
    if (thrown instanceof CronProblem) return { problem: thrown.message };
    throw thrown;
  }
}

/** Many schedules share a few expressions. The limits bound what a webhook that runs for months can gather. */
const recent = new Map<string, Cron>();
const MAX_RECENT = 1000;
const MAX_RECENT_LENGTH = 100;

function splitFields(text: string): string[] {
  const trimmed = text.trim();
  const fields = (MACROS.get(trimmed.toUpperCase()) ?? trimmed).split(/\s+/).filter(Boolean);
  if (trimmed.startsWith('@') && fields[0]?.startsWith('@')) {
    throw new CronProblem(`the only macros are ${[...MACROS.keys()].join(', ').toLowerCase()}`);
  }
  if (fields.length !== 5)
    throw new CronProblem(`it needs five fields, with no seconds or year, and has ${fields.length}`);
  if (fields[2] === 'H' || fields[3] === 'H') throw new CronProblem('H cannot stand for a day of month or a month');
  return fields.map((field) => (field === 'H' ? '0' : field.toUpperCase()));
}

function parseFields([minute = '', hour = '', date = '', month = '', weekday = '']: string[]): Cron {
  const weekdays = parseDayField(weekday.replace(/^\+/, ''), WEEKDAY, specialWeekday);
  return {
    minutes: valuesOf(itemsOf(minute, MINUTE), MINUTE),
    hours: valuesOf(itemsOf(hour, HOUR), HOUR),
    dates: parseDayField(date, DATE, specialDate),
    months: valuesOf(itemsOf(month, MONTH), MONTH),
    weekdays: { ...weekdays, values: ascending(weekdays.values.map((value) => value % 7)) },
    bothDays: weekday.startsWith('+'),
    fixedTime: !/[*/]/.test(minute + hour),
  };
}

function itemsOf(text: string, field: Field): string[] {
  const items = text.split(',').filter(Boolean);
  if (items.length === 0) throw new CronProblem(`the ${field.name} field lists nothing`);
  if (items.length > 1 && items.includes('*')) throw new CronProblem(`* cannot be part of the ${field.name} list`);
  return [...new Set(items)];
}

type Special = (item: string) => ((day: Day) => boolean) | undefined;

function parseDayField(text: string, field: Field, special: Special): DayField {
  const items = itemsOf(text.replaceAll('?', '*'), field);
  const plain = items.filter((item) => !special(item));
  return {
    restricted: items[0] !== '*',
    values: valuesOf(plain, field),
    specials: items.flatMap((item) => special(item) ?? []),
  };
}

function specialDate(item: string): ReturnType<Special> {
  if (item === 'L') return (day) => day.date === day.lastDate;
  if (item === 'LW') return (day) => day.date === nearestWorkday(day.lastDate, day);
  if (!/^\d+W$/.test(item)) return undefined;
  const target = numberOf(item.slice(0, -1), DATE);
  return (day) => target <= day.lastDate && day.date === nearestWorkday(target, day);
}

/** The Monday to Friday that is nearest to `target`, within the month of `day`. */
function nearestWorkday(target: number, { date, weekday, lastDate }: Day): number {
  const targetWeekday = (weekday + target - date + 35) % 7;
  if (targetWeekday === 6) return target === 1 ? 3 : target - 1;
  if (targetWeekday === 0) return target === lastDate ? target - 2 : target + 1;
  return target;
}

function specialWeekday(item: string): ReturnType<Special> {
  const [, name, nth] = /^(\d+|[A-Z]{3})(?:#?L|#([1-5]))$/.exec(item) ?? [];
  if (name === undefined) return undefined;
  const weekday = numberOf(name, WEEKDAY) % 7;
  return (day) =>
    day.weekday === weekday && (nth ? Math.ceil(day.date / 7) === Number(nth) : day.date + 7 > day.lastDate);
}

function valuesOf(items: string[], field: Field): number[] {
  const values = new Set<number>();
  for (const item of items) {
    const [, from, to, step] = /^(\*|\w+)(?:-(\w+))?(?:\/(\d+))?$/.exec(item) ?? [];
    if (from === undefined || (from === '*' && to)) throw new CronProblem(`${quote(item)} is no ${field.name}`);
    const first = from === '*' ? field.min : numberOf(from, field);
    const open = from === '*' || step !== undefined;
    const last = to ? numberOf(field === WEEKDAY && to === 'SUN' ? '7' : to, field) : open ? field.max : first;
    if (first > last) throw new CronProblem(`the ${field.name} range ${quote(item)} runs backwards`);
    if (Number(step) === 0) throw new CronProblem(`the step of ${quote(item)} must be at least 1`);
    for (let value = first; value <= last; value += Number(step ?? 1)) values.add(value);
  }
  return ascending(values);
}

function numberOf(text: string, { name, min, max, names = [] }: Field): number {
  if (text === 'H') throw new CronProblem('H must be a whole field, in upper case');
  const value = /^\d+$/.test(text) ? Number(text) : names.indexOf(text) + min;
  if (value < min || value > max) throw new CronProblem(`${quote(text)} is no ${name} (${min} to ${max})`);
  return value;
}

function ascending(values: Iterable<number>): number[] {
  return [...new Set(values)].sort((a, b) => a - b);
}

/** Whether the day fields take the UTC day of `time`. */
export function firesOnDay({ dates, weekdays, bothDays }: Cron, time: Date): boolean {
  const lastDate = new Date(Date.UTC(time.getUTCFullYear(), time.getUTCMonth() + 1, 0)).getUTCDate();
  const day = { date: time.getUTCDate(), weekday: time.getUTCDay(), lastDate };
  const fits = ({ values, specials }: DayField, value: number): boolean =>
    values.includes(value) || specials.some((special) => special(day));
  const [byDate, byWeekday] = [fits(dates, day.date), fits(weekdays, day.weekday)];
  return dates.restricted && weekdays.restricted && !bothDays ? byDate || byWeekday : byDate && byWeekday;
}

/** False for an expression such as February 31. Any 28 years within a century hold every layout of every month. */
export const everFires: (cron: Cron) => boolean = derivedFrom(namesSomeDate);

function namesSomeDate(cron: Cron): boolean {
  for (let year = 2001; year <= 2028; year++) {
    for (const month of cron.months) {
      for (let date = 1; date <= 31; date++) {
        const day = new Date(Date.UTC(year, month - 1, date));
        if (day.getUTCDate() === date && firesOnDay(cron, day)) return true;
      }
    }
  }
  return false;
}

/** Whether the text is a valid expression that names no date. */
export function neverFires(text: string): boolean {
  const parsed = parseCron(text);
  return 'cron' in parsed && !everFires(parsed.cron);
}
