import type { Command } from 'commander';
import { UsageError } from './io.ts';

/** The flags of every command. An action reads them with `command.optsWithGlobals()`. */
export interface GlobalFlags {
  kubeconfig?: string | undefined;
  context?: string | undefined;
  namespace?: string | undefined;
  allNamespaces?: boolean | undefined;
  operatorNamespace?: string | undefined;
  output?: string | undefined;
  verbose?: boolean | undefined;
}

export function addGlobalFlags(program: Command): void {
  program
    .option('--kubeconfig <file>', 'the kubeconfig to use')
    .option('--context <name>', 'the kubeconfig context to use')
    .option('-n, --namespace <name>', 'the namespace; for manifests, that of those which name none', namespaceName)
    .option('-A, --all-namespaces', 'list in every namespace')
    .option('--operator-namespace <name>', 'where the operator runs (default: found by its labels)', namespaceName)
    .option('-o, --output <format>', "the output format; see the command's description")
    .option('-v, --verbose', 'print each request to the API server');
}

export const NAMESPACE_NAME = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

function namespaceName(name: string): string {
  if (NAMESPACE_NAME.test(name)) return name;
  throw new UsageError(`"${name}" is not a namespace name. Use at most 63 lower-case letters, digits and dashes.`);
}

/** The format that `-o` names, out of those that a command has. The first is the default. */
export function outputOf<const Format extends string>(
  { output }: GlobalFlags,
  formats: readonly [Format, ...Format[]],
): Format {
  const format = output === undefined ? formats[0] : formats.find((each) => each === output);
  if (format) return format;
  throw new UsageError(`This command has no output format "${output}". Use -o ${formats.join(', -o ')}.`);
}

/** Gathers the values of a flag that may be repeated. */
export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export interface RepositoryFlags extends GlobalFlags {
  repository?: string;
  repositoryKind?: 'Repository' | 'ClusterRepository';
  repositoryNamespace?: string;
}

export function flagOf(field: string): string {
  return `--${field.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

/** A flag that would have no effect is refused. The first of each row needs one of those beside it. */
export function checkNeeds<Flags>(flags: Flags, ...rows: [keyof Flags & string, ...(keyof Flags & string)[]][]): void {
  for (const [name, ...others] of rows) {
    if (flags[name] !== undefined && others.every((other) => flags[other] === undefined))
      throw new UsageError(`${flagOf(name)} needs ${others.map(flagOf).join(' or ')}.`);
  }
}
