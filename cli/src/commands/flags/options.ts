// The flags that several of the operating commands share. Their values are checked as the command line is read.

import { parseDuration } from '@kopiur/shared/duration';
import { parseTimestamp } from '@kopiur/shared/timestamp';
import { type Command, InvalidArgumentError, Option } from 'commander';
import type { GlobalFlags } from '../../base/flags.ts';

export interface WaitFlags extends GlobalFlags {
  wait?: boolean;
  logs?: boolean;
  /** In seconds. */
  timeout?: number;
}

export function seconds(text: string): number {
  const value = parseDuration(text);
  if (value === undefined) throw new InvalidArgumentError('Write a whole number and one of s, m and h, such as 90m.');
  return value;
}

export function wholeNumber(text: string): number {
  if (!/^\d{1,15}$/.test(text)) throw new InvalidArgumentError('Write a whole number, 0 or more.');
  return Number(text);
}

export function time(text: string): string {
  if (parseTimestamp(text) !== undefined) return text;
  throw new InvalidArgumentError('Write a date, a time and an offset, such as 2026-05-24T02:00:00Z.');
}

/** An option that takes one of the keys of `values`, and yields what that key stands for. */
export function choice(flags: string, description: string, values: Record<string, unknown>): Option {
  const words = Object.keys(values);
  return new Option(flags, description).choices(words).argParser((word) => {
    if (!words.includes(word)) throw new InvalidArgumentError(`Choose one of ${words.join(', ')}.`);
    return values[word];
  });
}

export function withRepository(command: Command, description: string, { elsewhere = true } = {}): Command {
  const kinds = {
    repository: 'Repository',
    'cluster-repository': 'ClusterRepository',
    clusterrepo: 'ClusterRepository',
  };
  command.option('--repository <name>', description).addOption(choice('--repository-kind <kind>', 'its kind', kinds));
  return elsewhere ? command.option('--repository-namespace <name>', 'its namespace, if another') : command;
}

export function withWait(command: Command, { logs = false } = {}): Command {
  command
    .option('--wait', 'follow it to its end; exit 1 if it fails')
    .addOption(
      new Option('--timeout <duration>', 'stop waiting, not the run (default: 30m)')
        .argParser(seconds)
        .implies({ wait: true }),
    );
  return logs
    ? command.addOption(new Option('--logs', "wait, and show the mover's log").implies({ wait: true }))
    : command;
}

export function withJobLimits(command: Command): Command {
  return command
    .option('--backoff-limit <n>', 'how often to retry', wholeNumber)
    .option('--active-deadline-seconds <n>', 'the limit for the whole run', wholeNumber)
    .option('--pod-startup-deadline-seconds <n>', 'the limit for a pod to start', wholeNumber);
}

export function withConsent(command: Command): Command {
  return command
    .option('-y, --yes', 'go ahead without asking')
    .addOption(new Option('--dry-run', 'only say what would happen').conflicts('yes'));
}

export function withExamples(command: Command, ...examples: string[]): Command {
  return command.addHelpText('after', `\nExamples:\n${examples.map((line) => `  kopiur ${line}`).join('\n')}`);
}
