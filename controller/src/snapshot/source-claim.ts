// Only a claim that holds its data is backed up: an empty or half-restored one would become the newest snapshot.
import { type Restore, type Snapshot, variantOf } from '@kopiur/shared/api';
import { groupBy } from '@kopiur/shared/group';
import { GROUP } from '@kopiur/shared/resources';
import type { PersistentVolumeClaim } from '../kube/objects.ts';
import { type Outcome, waiting } from '../pass/conditions.ts';
import type { Draft } from '../pass/draft.ts';
import { perRound } from '../pass/round.ts';
import { failed } from './ending.ts';

export const SOURCE_AVAILABLE = 'SourcePvcAvailable';

/** After this the run fails, so that a schedule which forbids overlaps goes on with its other volumes. */
const PATIENCE_MS = 30 * 60_000;

interface Obstacle {
  reason: string;
  message: string;
}

/** The source claim once it is fit to be backed up, or what holds or ends the run. */
export async function awaitSourceClaim(draft: Draft<Snapshot>, name: string): Promise<PersistentVolumeClaim | Outcome> {
  const claim = await draft.round.view.get('PersistentVolumeClaim', name, draft.namespace);
  if (!claim || claim.metadata.deletionTimestamp) {
    const message = `Claim ${name} ${claim ? 'is being deleted' : 'does not exist'}. Create it, or correct the policy's sources.`;
    return hold(draft, { reason: 'SourcePvcMissing', message });
  }
  if (claim.spec?.volumeMode === 'Block') {
    const message = `Claim ${name} is a raw block device, and only file systems can be backed up. Leave it out of the policy's sources.`;
    return failed('SourcePvcIsBlock', message, SOURCE_AVAILABLE);
  }
  const obstacle = unfinishedRestore(draft, name) ?? unbound(claim);
  if (obstacle) {
    draft.lingerFor(claim.metadata.creationTimestamp);
    return hold(draft, obstacle);
  }
  draft.clear(SOURCE_AVAILABLE, 'SourcePvcFound', `Claim ${name} is bound.`);
  return claim;
}

function hold(draft: Draft<Snapshot>, { reason, message }: Obstacle): Outcome {
  const shown = draft.condition(SOURCE_AVAILABLE);
  const waited = shown?.status === 'False' ? draft.round.now - Date.parse(shown.lastTransitionTime) : 0;
  if (waited > PATIENCE_MS) return failed(reason, `Gave up after 30m. ${message}`, SOURCE_AVAILABLE);
  return waiting(reason, message, { blocks: SOURCE_AVAILABLE, event: 'Warning' });
}

function unbound({ metadata, spec, status }: PersistentVolumeClaim): Obstacle | undefined {
  if (status?.phase === 'Bound') return undefined;
  const populator = spec?.dataSourceRef;
  if (populator?.apiGroup === GROUP && populator.kind === 'Restore')
    return beingRestored(metadata.name, populator.name);
  return {
    reason: 'SourcePvcNotBound',
    message: `Claim ${metadata.name} is not bound to a volume, so it holds no data to back up. Start the workload that uses it.`,
  };
}

function unfinishedRestore({ round, object, namespace }: Draft<Snapshot>, claim: string): Obstacle | undefined {
  // A Restore of this very Snapshot waits for it, so waiting in turn would stop both.
  const restores = (restoresByTarget(round).get(`${namespace}/${claim}`) ?? []).filter((each) => !reads(each, object));
  const active = restores.find(({ status }) => status?.phase !== 'Completed' && status?.phase !== 'Failed');
  if (active) return beingRestored(claim, active.metadata.name);
  const [only, ...others] = restores;
  const neverFilled = only && 'pvc' in only.spec.target && [only, ...others].every(hasFailed);
  if (!neverFilled) return undefined;
  return {
    reason: 'SourcePvcRestoreFailed',
    message: `Restore ${only.metadata.name} failed to fill claim ${claim}. Restore it again, or delete that Restore to back the claim up as it is.`,
  };
}

function beingRestored(claim: string, restore: string): Obstacle {
  const message = `Claim ${claim} is not backed up until Restore ${restore} has filled it. Its status says what it waits for.`;
  return { reason: 'SourcePvcBeingRestored', message };
}

function hasFailed({ status }: Restore): boolean {
  return status?.phase === 'Failed';
}

function reads({ metadata, spec: { source } }: Restore, snapshot: Snapshot): boolean {
  if (!('snapshotRef' in source)) return false;
  const { name, namespace } = source.snapshotRef;
  return name === snapshot.metadata.name && (namespace || metadata.namespace) === snapshot.metadata.namespace;
}

/** Oldest first. A populator is left out: its claims stay unbound until they are filled. */
const restoresByTarget = perRound(({ view }) => {
  const created = ({ metadata }: Restore): string => metadata.creationTimestamp ?? '';
  const restores = view.all('Restore').toSorted((a, b) => created(a).localeCompare(created(b)));
  return groupBy(restores, ({ metadata, spec }) => {
    const target = variantOf(spec.target);
    return target.type === 'pvc' || target.type === 'pvcRef' ? `${metadata.namespace}/${target.value.name}` : undefined;
  });
});
