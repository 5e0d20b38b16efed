// Edits that would part a policy from its history: new snapshots would be filed under another identity.
import type { AnyRepository, KopiurObject, ResolvedIdentity, SnapshotPolicy, Source } from '../api/index.ts';
import { type Finding, quote, someOf } from '../base/finding.ts';
import { Path } from '../base/path.ts';
import { isBlank } from '../base/text.ts';
import { resolveIdentity, sourcePathOf } from '../domain/identity.ts';
import { isMultiRepository, keyOfRepository, policyRepositories, repositoryKey } from '../domain/repository-key.ts';
import { annotations } from '../kube/names.ts';
import { IDENTITY, policiesOf, qualifiedName, repositoryKeys, userAtHost } from './collisions.ts';
import { IDENTITY_DEFAULTS } from './repository-settings.ts';
import { type Review, refuse, warn } from './rule.ts';
import { sameJson } from './same-json.ts';

const ACKNOWLEDGE = `set the annotation ${annotations.allowIdentityChange}: "true"`;
const CONSEQUENCE = `so restores would no longer find its history. Undo the edit, or ${ACKNOWLEDGE}.`;

function hasHistory(policy: SnapshotPolicy | undefined): policy is SnapshotPolicy {
  return policy?.status?.lastSuccessfulSnapshot !== undefined;
}

function acknowledges({ metadata }: KopiurObject): boolean {
  return !isBlank(metadata.annotations?.[annotations.allowIdentityChange]);
}

export function sourcePathFork(review: Review<SnapshotPolicy>): Finding[] {
  return [...movedPaths(review), ...renamedClaims(review)];
}

/** One claim's path goes as another's comes. A manifest from git has no status to say whether there is history. */
function renamedClaims({ object, old }: Review<SnapshotPolicy>): Finding[] {
  if (!old || (old.status && !old.status.lastSuccessfulSnapshot)) return [];
  const [before, after] = [old.spec.sources ?? [], object.spec.sources ?? []];
  const isOnlyIn = (source: Source, others: Source[]): boolean =>
    source.pvc !== undefined &&
    !others.some((other) => other.pvc?.name === source.pvc?.name || sourcePathOf(other) === sourcePathOf(source));
  const gone = before.filter((source) => isOnlyIn(source, after));
  return after
    .filter((source) => isOnlyIn(source, before))
    .flatMap((source, nth) => {
      const former = gone[nth];
      if (!former) return [];
      const path = quote(sourcePathOf(former) ?? '');
      return warn(
        'warn-claim-renamed',
        Path.spec.key('sources').index(after.indexOf(source)).key('pvc').key('name'),
        `replaces claim ${quote(former.pvc?.name ?? '')}, so restores no longer find the history under ${path}. ` +
          `If the claim was renamed, set sourcePathOverride: ${path} on this source to keep it.`,
      );
    });
}

function movedPaths({ object, old }: Review<SnapshotPolicy>): Finding[] {
  if (!hasHistory(old) || acknowledges(object)) return [];
  const before = old.spec.sources ?? [];
  return (object.spec.sources ?? []).flatMap((source, index) => {
    const at = Path.spec.key('sources').index(index);
    const oldPaths = before.filter(({ pvc }) => pvc && pvc.name === source.pvc?.name).map((each) => sourcePathOf(each));
    if (oldPaths.length > 0 && !oldPaths.includes(sourcePathOf(source))) {
      const change = `moves the claim from ${quote(oldPaths[0] ?? '')} to ${quote(sourcePathOf(source) ?? '')}`;
      return refuse('source-path-fork', at.key('sourcePathOverride'), `${change}, ${CONSEQUENCE}`);
    }
    const previous = before[index];
    if (source.stream && previous?.stream && sourcePathOf(previous) !== sourcePathOf(source)) {
      const field =
        source.sourcePathOverride === previous.sourcePathOverride
          ? at.key('stream', 'fileName')
          : at.key('sourcePathOverride');
      const change = `moves the stream from ${quote(sourcePathOf(previous) ?? '')} to ${quote(sourcePathOf(source) ?? '')}`;
      return refuse('source-path-fork', field, `${change}, ${CONSEQUENCE}`);
    }
    if (!source.pvcSelector || !previous?.pvcSelector || previous.sourcePathStrategy === source.sourcePathStrategy)
      return [];
    return refuse('source-path-fork', at.key('sourcePathStrategy'), `gives each claim a new path, ${CONSEQUENCE}`);
  });
}

export async function identityFork({ object, old, lookups }: Review<SnapshotPolicy>): Promise<Finding[]> {
  if (!hasHistory(old) || acknowledges(object) || !lookups) return [];
  const multi = isMultiRepository(object);
  for (const ref of policyRepositories(object)) {
    const key = repositoryKey(ref);
    const baseline = multi ? baselineFor(old, key) : (old.status?.resolved?.identity ?? baselineFor(old, key));
    if (!baseline) continue;
    const resolved = await resolveIdentity(object, (await lookups.findRepository(ref))?.spec.identityDefaults);
    if ('problem' in resolved || userAtHost(resolved.identity) === userAtHost(baseline)) continue;
    const change = `changes from ${quote(userAtHost(baseline))} to ${quote(userAtHost(resolved.identity))} in ${quote(key)}`;
    return refuse(multi ? 'identity-fork-multi' : 'identity-fork', IDENTITY, `${change}, ${CONSEQUENCE}`);
  }
  return [];
}

function baselineFor({ metadata, spec, status }: SnapshotPolicy, key: string): ResolvedIdentity | undefined {
  const entry = status?.resolved?.repositories?.find(
    (each) => repositoryKey(each.repository, metadata.namespace) === key,
  );
  const wasOnlyRepository = spec.repository && repositoryKey(spec.repository, metadata.namespace) === key;
  return entry?.identity ?? (wasOnlyRepository ? status?.resolved?.identity : undefined);
}

export function warnRepositoryRemoved({ object, old }: Review<SnapshotPolicy>): Finding[] {
  if (!hasHistory(old) || !(isMultiRepository(old) || isMultiRepository(object))) return [];
  const kept = repositoryKeys(object);
  const removed = repositoryKeys(old).filter((key) => !kept.includes(key));
  if (removed.length === 0) return [];
  const message = `no longer lists ${removed.map(quote).join(', ')}, so no new backups go there. Add it back if that is a slip.`;
  return warn('warn-repository-removed', Path.spec.key('repositories'), message);
}

export async function repositoryIdentityChange({ object, old, lookups }: Review<AnyRepository>): Promise<Finding[]> {
  if (!old || !lookups || sameJson(object.spec.identityDefaults, old.spec.identityDefaults)) return [];
  const statesIdentity = ({ spec: { identity } }: SnapshotPolicy): boolean =>
    identity?.username !== undefined && identity.hostname !== undefined;
  const policies = await policiesOf(keyOfRepository(object), lookups);
  const affected = policies.filter((policy) => !statesIdentity(policy) && hasHistory(policy)).map(qualifiedName);
  if (affected.length === 0) return [];
  const problem = `may give a new identity to policies with history: ${someOf(affected.sort().map(quote))}.`;
  if (acknowledges(object)) {
    return warn('repository-identity-change', IDENTITY_DEFAULTS, `${problem} Old snapshots keep the old one.`);
  }
  const fix = `Restores would no longer find it. Set both username and hostname in their spec.identity, or ${ACKNOWLEDGE}.`;
  return refuse('repository-identity-change', IDENTITY_DEFAULTS, `${problem} ${fix}`);
}
