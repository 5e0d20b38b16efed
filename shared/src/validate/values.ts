// Rules for single values and small blocks that many kinds have.

import type { NfsVolume, RepositoryRef, Retention } from '../api/index.ts';
import { ACCESS_MODES } from '../api/kubernetes.ts';
import { type Finding, quote } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { isBlank } from '../base/text.ts';
import { type CelBudget, type CelVariables, checkCel } from '../grammar/cel.ts';
import { parseDuration } from '../grammar/duration.ts';
import { parseTimestamp } from '../grammar/timestamp.ts';
import { type RuleId, refuse, refuseIf } from './rule.ts';

export const REPOSITORY = Path.spec.key('repository');

interface Bound {
  seconds: number;
  /** The limit as a user writes it, and the reason for it. */
  text: string;
}

export function duration(
  rule: RuleId,
  text: string | undefined,
  at: Path,
  { min, max }: { min?: Bound; max?: Bound } = {},
): Finding[] {
  if (text === undefined) return [];
  const seconds = parseDuration(text);
  if (seconds === undefined) {
    const fix = 'Write one whole number with one of the units s, m and h, such as 90m or 168h.';
    return refuse(rule, at, `${quote(text)} is not a duration. ${fix}`);
  }
  if (min && seconds < min.seconds) return refuse(rule, at, `${quote(text)} is below ${min.text}. Lengthen it.`);
  if (max && seconds > max.seconds) return refuse(rule, at, `${quote(text)} is above ${max.text}. Shorten it.`);
  return [];
}

export function timestamp(rule: RuleId, text: string | undefined, at: Path): Finding[] {
  if (text === undefined || parseTimestamp(text) !== undefined) return [];
  const fix = 'Write a date, a time and an offset, such as 2026-05-24T02:00:00Z.';
  return refuse(rule, at, `${quote(text)} is not an RFC 3339 time. ${fix}`);
}

export async function expression(
  rule: RuleId,
  source: string | undefined,
  trial: CelVariables,
  type: 'bool' | 'string',
  at: Path,
  budget?: CelBudget,
): Promise<Finding[]> {
  const problem = source !== undefined && (await checkCel(source, trial, type, { budget }));
  const fix = `Write CEL that gives ${type === 'bool' ? 'true or false' : 'a string'} from ${Object.keys(trial).join(', ')}.`;
  return refuseIf(problem, rule, at, `cannot work: ${problem}. ${fix}`);
}

/** Checks each of `keys` that `block` sets. `advice` says why, and what to do. */
export function atLeast<Key extends string>(
  rule: RuleId,
  min: number,
  block: { [Each in NoInfer<Key>]?: number | undefined } | undefined,
  keys: Key[],
  at: Path,
  advice: string,
): Finding[] {
  if (!block) return [];
  return keys.flatMap((key) => {
    const value = block[key];
    return value === undefined || value >= min ? [] : refuse(rule, at.key(key), `must be at least ${min}: ${advice}`);
  });
}

export const COUNT_ADVICE = 'with none, no work gets done. Raise it, or remove it for the default.';
export const RATE_ADVICE = 'at that rate nothing would move. For no limit, remove the field.';

export function parallelism(block: { parallel?: number | undefined } | undefined, at: Path): Finding[] {
  return atLeast('numeric-min', 1, block, ['parallel'], at, COUNT_ADVICE);
}

export function dns1123Name(name: string | undefined, at: Path): Finding[] {
  if (name === undefined || /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/.test(name)) return [];
  const fix = 'Use up to 253 lower-case letters, digits, dashes and dots, with a letter or digit at each end.';
  return refuse('dns1123-name', at, `${quote(name)} cannot be the name of a Kubernetes object. ${fix}`);
}

export function nfsVolume(nfs: NfsVolume | undefined, at: Path): Finding[] {
  if (!nfs) return [];
  return [
    ...refuseIf(isBlank(nfs.server), 'nfs-volume', at.key('server'), 'is blank. Name the NFS server.'),
    ...refuseIf(
      !nfs.path.startsWith('/'),
      'nfs-volume',
      at.key('path'),
      'is not absolute, so it cannot be mounted. Write the whole export path, from its first slash.',
    ),
  ];
}

export function repositoryRef(ref: RepositoryRef | undefined, at: Path): Finding[] {
  return refuseIf(
    ref?.kind === 'ClusterRepository' && ref.namespace !== undefined,
    'repository-ref',
    at.key('namespace'),
    'a ClusterRepository has no namespace. Remove it, or set kind: Repository.',
  );
}

export function accessModes(modes: string[] | undefined, at: Path): Finding[] {
  if (!modes) return [];
  const known: readonly string[] = ACCESS_MODES;
  return [
    ...modes.flatMap((mode, index) =>
      known.includes(mode)
        ? []
        : refuse('access-modes', at.index(index), `${quote(mode)} is no access mode. Use one of ${known.join(', ')}.`),
    ),
    ...repeatedAt(modes).flatMap((index) => refuse('access-modes', at.index(index), 'is listed twice. Remove one.')),
    ...refuseIf(
      modes.length > 1 && modes.includes('ReadWriteOncePod'),
      'access-modes',
      at,
      'Kubernetes allows ReadWriteOncePod only by itself. Remove it, or remove the others.',
    ),
  ];
}

export function keepsSomething(rule: RuleId, retention: Retention | undefined, at: Path): Finding[] {
  return refuseIf(
    retention && !Object.values(retention).some((count) => count > 0),
    rule,
    at,
    'keeps nothing, so every snapshot would be pruned. Set a count above 0, such as keepDaily: 7, or remove the block.',
  );
}

/** For a field that the API has and this release cannot honour. Ignoring it would be worse than refusing it. */
export function notSupported(used: unknown, at: Path, fix: string): Finding[] {
  return refuseIf(used, 'not-supported', at, `is not supported yet. ${fix}`);
}

/** The positions of the entries that repeat an earlier one. */
export function repeatedAt(entries: readonly string[]): number[] {
  const seen = new Set<string>();
  return [...entries.keys()].filter((index) => seen.size === seen.add(entries[index] ?? '').size);
}
