import { type Io, UsageError } from '../../base/io.ts';
import { VARIABLE_NAME } from './envsubst.ts';
import { readSources, TOO_LARGE } from './sources.ts';

/** Later files win over earlier ones, and `--var` over all files. Errors never quote a value: it may be secret. */
export async function readVariables(
  files: readonly string[],
  pairs: readonly string[],
  io: Io,
): Promise<Map<string, string>> {
  const variables = new Map<string, string>();
  for (const { name, text } of await readSources(files, io)) {
    if (text === undefined) throw new UsageError(`${name}: ${TOO_LARGE}`);
    for (const [index, line] of text.split('\n').entries()) {
      if (/^\s*(#|$)/.test(line)) continue;
      const [key, value] = splitPair(line.replace(/^\s*export\s/, ''), `${name}:${index + 1}`);
      variables.set(key, envFileValue(value));
    }
  }
  for (const pair of pairs) variables.set(...splitPair(pair, '--var'));
  return variables;
}

function splitPair(pair: string, where: string): [string, string] {
  const equals = pair.indexOf('=');
  const key = pair.slice(0, equals).trim();
  if (equals > 0 && VARIABLE_NAME.test(key)) return [key, pair.slice(equals + 1)];
  throw new UsageError(`${where}: expected NAME=value, with a name of letters, digits and underscores.`);
}

/** Without the quotes around it, or the comment after it. */
function envFileValue(written: string): string {
  const quoted = /^\s*(["'])(.*?)\1\s*(#.*)?$/.exec(written);
  return quoted?.[2] ?? written.replace(/\s#.*/, '').trim();
}
