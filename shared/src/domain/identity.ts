// The name under which kopia files a policy's snapshots: username@hostname:path.

import type { IdentityDefaults, ResolvedIdentity, SnapshotPolicy, Source } from '../api/index.ts';
import { SOURCE_KINDS } from '../api/policy.ts';
import { quote } from '../base/finding.ts';
import { byteLength, hasAsciiControl } from '../base/text.ts';
import { type CelVariables, evaluateCel } from '../grammar/cel.ts';
import { identityScope } from './cel-scopes.ts';

/** kopia splits an identity at the first @ and the first colon, and has no escapes. */
export function isIdentityComponent(text: string): boolean {
  return text !== '' && byteLength(text) <= 253 && !/[@: ]/.test(text) && !hasAsciiControl(text);
}

export const IDENTITY_COMPONENT_SHAPE = '1 to 253 bytes without @, colon, space or control characters';

export function isSourcePath(text: string): boolean {
  return text !== '' && !hasAsciiControl(text);
}

/** `username@hostname`, with `:path` if there is one. */
export function formatIdentity({ username, hostname, sourcePath }: ResolvedIdentity): string {
  return `${username}@${hostname}${sourcePath === undefined ? '' : `:${sourcePath}`}`;
}

type SourceKind = (typeof SOURCE_KINDS)[number];
type SourceVariant = { [Kind in SourceKind]: { type: Kind; value: NonNullable<Source[Kind]> } }[SourceKind];

/** A source as a union, to be handled whole. Its schema cannot be one, since its kinds share the other fields. */
export function variantOfSource(source: Source): SourceVariant | { type: 'none' } {
  const type = SOURCE_KINDS.find((kind) => source[kind]);
  // The value is that of this very key.
  return type ? ({ type, value: source[type] } as SourceVariant) : { type: 'none' };
}

/** The path of a source. A selector has none of its own, only one for each `claim` that it matches. */
export function sourcePathOf(source: Source, claim?: { namespace: string; name: string }): string | undefined {
  if (source.sourcePathOverride !== undefined) return source.sourcePathOverride;
  const variant = variantOfSource(source);
  switch (variant.type) {
    case 'pvc':
      return `/pvc/${variant.value.name}`;
    case 'pvcSelector':
      if (!claim) return undefined;
      return source.sourcePathStrategy === 'PvcName' ? `/pvc/${claim.name}` : `/pvc/${claim.namespace}/${claim.name}`;
    case 'nfs':
      return variant.value.path;
    case 'stream':
      return `/stream/${variant.value.fileName}`;
    case 'none':
      return undefined;
  }
}

/**
 * A policy's identity in a repository with these `identityDefaults`. The path is that of the first source, unless one
 * is given. There is no placeholder: what cannot be resolved is a `problem`.
 *
 * @example
 * await resolveIdentity(policy, repository.spec.identityDefaults, sourcePathOf(source, claim));
 */
export async function resolveIdentity(
  policy: SnapshotPolicy,
  defaults: IdentityDefaults | undefined,
  sourcePath: string | undefined = policy.spec.sources?.[0] && sourcePathOf(policy.spec.sources[0]),
): Promise<{ identity: ResolvedIdentity } | { problem: string }> {
  const { name: policyName, namespace = '' } = policy.metadata;
  const cluster = defaults?.cluster;
  const variables = identityScope(policy.metadata, cluster);
  const resolve = (part: 'username' | 'hostname', fallback: string): ReturnType<typeof resolvePart> => {
    const own = policy.spec.identity?.[part];
    return resolvePart(part, own === undefined ? defaults?.[`${part}Expr`] : undefined, variables, own ?? fallback);
  };
  const username = await resolve('username', policyName);
  if ('problem' in username) return username;
  const hostname = await resolve('hostname', cluster ? `${namespace}.${cluster}` : namespace);
  if ('problem' in hostname) return hostname;
  const identity = { username: username.value, hostname: hostname.value };
  if (sourcePath === undefined) return { identity };
  if (isSourcePath(sourcePath)) return { identity: { ...identity, sourcePath } };
  return {
    problem: `The source path ${quote(sourcePath)} is empty or has a control character. Set sourcePathOverride.`,
  };
}

async function resolvePart(
  part: string,
  expression: string | undefined,
  variables: CelVariables,
  plain: string,
): Promise<{ value: string } | { problem: string }> {
  const result = expression === undefined ? { value: plain } : await evaluateCel(expression, variables, 'string');
  const fix = `Set spec.identity.${part} on the policy${expression === undefined ? '' : `, or mend ${part}Expr`}.`;
  if ('problem' in result) {
    return { problem: `The repository's identityDefaults.${part}Expr gives no ${part}: ${result.problem}. ${fix}` };
  }
  if (isIdentityComponent(result.value)) return result;
  return { problem: `The ${part} ${quote(result.value)} must be ${IDENTITY_COMPONENT_SHAPE}. ${fix}` };
}

export type Host = { kind: 'bare' | 'own'; namespace: string } | { kind: 'foreign' };

/**
 * Reads a kopia hostname as `resolveIdentity` writes it by default. It is `foreign` if another cluster that shares the
 * storage wrote under it.
 *
 * @example
 * readHost('shop.east', 'east'); // { kind: 'own', namespace: 'shop' }
 */
export function readHost(hostname: string, cluster: string | undefined): Host {
  const dot = hostname.indexOf('.');
  if (!cluster || dot < 0) return { kind: 'bare', namespace: hostname };
  return hostname.slice(dot + 1) === cluster ? { kind: 'own', namespace: hostname.slice(0, dot) } : { kind: 'foreign' };
}
