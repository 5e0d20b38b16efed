// Verification of a policy's backups: a chore of the policy planner, with one series of runs for each repository.

import type { NoteKey } from '@kopiur/shared/api/notes';
import { annotations, labels } from '@kopiur/shared/names';
import { isMultiRepository, repositoryKey } from '@kopiur/shared/repository-key';
import { jobsByOwner } from '../../../flows/recur/follow.ts';
import { ledgerNote } from '../../../flows/recur/ledger.ts';
import { recur } from '../../../flows/recur/recur.ts';
import type { Standing } from '../../../flows/recur/series.ts';
import { requireReady } from '../../../jobs/gate/ready.ts';
import { requireAdmitted } from '../../../jobs/gate/tenancy.ts';
import { retireJob } from '../../../jobs/run/follow.ts';
import type { SnapshotPolicy } from '../../../kube/objects.ts';
import { type Outcome, waiting } from '../../../pass/conditions.ts';
import type { Draft } from '../../../pass/draft.ts';
import { mergePatch } from '../../../pass/merge-patch.ts';
import { isOutcome, requireValidSpec } from '../../../pass/steps.ts';
import { clearDrills, runDrill } from './drill.ts';
import { prepareVerification, scratchOf } from './launch.ts';
import { publishStamps, recallStamps, requireSuccessExpr, STAMPS, type Stamps, stamp } from './record.ts';
import { hasBackups, SERIES_PREFIX, type Store, storesOf } from './stores.ts';

type PolicyDraft = Draft<SnapshotPolicy>;

const VERIFIED = 'Verified';
const FAILED = 'VerificationFailed';
const SCRATCH_IGNORED = 'ScratchStorageClassIgnored';

export async function verifyBackups(draft: PolicyDraft): Promise<void> {
  const { quick, deep } = draft.object.spec.verification ?? {};
  const stores = quick || deep ? storesOf(draft) : [];
  forgetOtherSeries(draft, stores);
  reportScratch(draft, stores);
  if (stores.length === 0) {
    draft.removeCondition(VERIFIED);
    return clearDrills(draft, []);
  }
  const stamps = recallStamps(draft, stores);
  const before = structuredClone(stamps);
  const standings: Standing[] = [];
  for (const store of stores) standings.push(await verifyStore(draft, store, stamps));
  publishStamps(draft, stores, stamps);
  reportVerified(draft, standings, stamps, mergePatch(before, stamps) !== undefined);
  const dueAgain = stores.filter((_, index) => standings[index]?.outcome?.reason === 'WaitingForEarlierDrill');
  await clearDrills(draft, dueAgain);
}

async function verifyStore(draft: PolicyDraft, store: Store, stamps: Stamps): Promise<Standing> {
  const { object: policy } = draft;
  const { verification } = policy.spec;
  const tag = isMultiRepository(policy) ? `-${store.tag}` : '';
  return recur({
    draft,
    op: 'verify',
    key: store.series,
    component: 'verify',
    ownerLabel: labels.verify,
    tiers: (['deep', 'quick'] as const).flatMap((name) => {
      const schedule = verification?.[name]?.schedule;
      // So a drill that is new runs at once.
      const kept = name === 'deep' && verification?.deep?.drill ? 'proven' : name;
      const anchor = (): string | undefined => stamps[store.key]?.[kept];
      return schedule ? [{ name, schedule, infix: `vfy-${name.charAt(0)}${tag}`, anchor }] : [];
    }),
    defaults: store.repository?.spec.scheduleDefaults,
    hold: await holdOf(draft, store, stamps[store.key]?.lost ?? 0),
    failureReason: FAILED,
    prepare: (tier, job) => prepareVerification(draft, store, tier, job),
    async record(result, run) {
      const objection = await requireSuccessExpr(verification?.successExpr, run.tier, result);
      const verdict = objection ?? (await runDrill(draft, store, run.job, result));
      if (isOutcome(verdict)) return verdict;
      stamp(draft, stamps, store, run, { restoreSeconds: result.restoreSeconds, isProven: verdict === 'passed' });
      return undefined;
    },
  });
}

async function holdOf(draft: PolicyDraft, store: Store, lost: number): Promise<Outcome | undefined> {
  const { round, object: policy, namespace } = draft;
  const { repository, ref } = store;
  if (policy.spec.suspend) return waiting('Suspended', 'The policy is suspended.');
  if (!repository) return waiting('RepositoryNotReady', `${repositoryKey(ref)} does not exist.`);
  return (
    (await requireValidSpec(draft)) ??
    requireReady(repository) ??
    (await requireAdmitted(round, repository, namespace)) ??
    (hasBackups(draft, store, lost) ? undefined : waiting('NothingToVerify', 'There is no backup yet.'))
  );
}

/** A repository that left the policy, or verification that was turned off, leaves no Job and no note behind. */
function forgetOtherSeries(draft: PolicyDraft, stores: readonly Store[]): void {
  const isStale = (key: string): key is NoteKey =>
    key.startsWith(SERIES_PREFIX) && !stores.some(({ series }) => series === key);
  for (const job of jobsByOwner(draft.round).get(draft.object.metadata.uid) ?? []) {
    if (isStale(job.metadata.annotations?.[annotations.series] ?? '')) retireJob(draft, job);
  }
  for (const key of Object.keys(draft.status.pass ?? {}).filter(isStale)) draft.remember(ledgerNote(key), undefined);
  if (stores.length > 0 || !draft.recall(STAMPS)) return;
  // Left without the note, the times would later be taken for the Rust operator's, and count for both tiers.
  publishStamps(draft, [], {});
  draft.remember(STAMPS, undefined);
}

function reportScratch(draft: PolicyDraft, stores: readonly Store[]): void {
  const { deep } = draft.object.spec.verification ?? {};
  const ignored = stores
    .map(({ repository }) => scratchOf(repository, deep))
    .some((each) => each.storageClassName && !each.capacity && !deep?.drill);
  if (!deep) draft.removeCondition(SCRATCH_IGNORED);
  else if (ignored) {
    const message =
      'The scratch volume has a storageClassName but no capacity, so it is an emptyDir. Set verification.deep.capacity.';
    draft.setCondition(SCRATCH_IGNORED, true, 'StorageClassIgnored', message, 'Warning');
  } else draft.setCondition(SCRATCH_IGNORED, false, 'StorageClassHonored', 'The scratch volume is as configured.');
}

function reportVerified(draft: PolicyDraft, standings: readonly Standing[], stamps: Stamps, justPassed: boolean): void {
  const failures = standings.flatMap(({ failure }) => failure?.message ?? []);
  const obstacle = standings.find(({ state, outcome }) => state === 'held' && outcome?.event === 'Warning')?.outcome;
  const { lastVerified } = draft.status;
  const lost = Object.values(stamps).reduce((sum, each) => sum + (each.lost ?? 0), 0);
  const lostSince = Object.values(stamps).some((each) => each.lost && !each.quick && !each.deep);
  // A failure that the Rust operator saw is in no ledger, and stands while its slot is tried again.
  const retrying = draft.condition(VERIFIED)?.reason === FAILED && standings.some(({ state }) => state !== 'idle');
  if (failures.length > 0) draft.setCondition(VERIFIED, false, FAILED, failures.join(' '));
  else if (retrying && !justPassed) return;
  else if (lostSince) {
    const message = `The data of ${lost} Snapshot(s) is no longer in the repository, and no verification has passed since. What is left is verified as soon as a run can start. The condition Lost of each Snapshot says more.`;
    draft.setCondition(
      VERIFIED,
      false,
      'BackupsLost',
      obstacle ? `${message} ${obstacle.message}` : message,
      'Warning',
    );
  } else if (obstacle)
    draft.setCondition(VERIFIED, 'Unknown', obstacle.reason, `Verification cannot run. ${obstacle.message}`, 'Warning');
  else if (lastVerified) {
    const apart = lost > 0 ? ` It does not cover ${lost} lost Snapshot(s).` : '';
    draft.setCondition(VERIFIED, true, 'VerificationSucceeded', `The last verification passed.${apart}`);
  } else draft.removeCondition(VERIFIED);
}
