import type { IdentityMatcher, ReplicationSelection, ResolvedIdentity } from '../api/index.ts';
import { globMatcher } from '../grammar/glob.ts';

type IdentityTest = (identity: ResolvedIdentity) => boolean;

/**
 * A test for the identities that a SnapshotReplication's `selection` takes. An exclusion wins.
 *
 * @example
 * const selected = identities.filter(identitySelector({ identities: { include: [{ hostname: 'shop-*' }] } }));
 */
export function identitySelector(selection: ReplicationSelection | undefined): IdentityTest {
  const include = (selection?.identities?.include ?? []).map(compile);
  const exclude = (selection?.identities?.exclude ?? []).map(compile);
  return (identity) =>
    (include.length === 0 || include.some((fits) => fits(identity))) && !exclude.some((fits) => fits(identity));
}

function compile(matcher: IdentityMatcher): IdentityTest {
  const tests = (['username', 'hostname', 'sourcePath'] as const).flatMap((part): IdentityTest[] => {
    const pattern = matcher[part];
    if (pattern === undefined) return [];
    const matches = globMatcher(pattern);
    return [(identity) => matches(identity[part] ?? '')];
  });
  return (identity) => tests.length > 0 && tests.every((test) => test(identity));
}
