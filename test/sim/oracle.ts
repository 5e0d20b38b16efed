// The promises about data. They are stated about storage and volumes, in the order in which things really happened, and
// use neither the operator's records nor its logic.
import assert from 'node:assert/strict';

const DAY = 86_400_000;

const isGood = ({ content }) => content !== undefined;
const nameOf = ({ number, source, content }) => `backup ${number} of ${source} (${content ?? 'empty'})`;

/** Runs a mover, and judges each backup that it takes out of any bucket. */
export async function watchErasures(sim, order, run) {
  const before = [...sim.storage.buckets.values()].map((bucket) => [bucket, bucket.manifests]);
  const result = await run();
  for (const [bucket, manifests] of before.filter(([each, listed]) => each.manifests !== listed)) {
    const left = new Set(bucket.manifests.map(({ backup }) => backup));
    const gone = manifests.filter(({ backup }) => !left.has(backup));
    for (const manifest of gone) {
      const objection = objectionTo(sim, { bucket, manifest, order, manifests });
      assert(!objection, `${nameOf(manifest.backup)} was erased from ${bucket.name}, but ${objection}`);
    }
    for (const { backup } of gone) sim.ledger.erasedFrom(bucket).add(backup);
  }
  return result;
}

function objectionTo(sim, { bucket, manifest, order, manifests }) {
  const { ledger } = sim;
  const { backup } = manifest;
  if (ledger.unconfirmed.has(backup)) return 'nobody has confirmed that wave of deletions';
  if (ledger.deleted.has(backup)) return undefined;
  if (ledger.followers.has(bucket.name)) {
    // An erasure with plain kopia is one more blob. Under faults, a sync may copy it before a scan has seen the loss.
    const byHand = sim.chaotic && order.op === 'sync' && ledger.erasedByHand.has(backup);
    const erasedAtSource = [...ledger.erased].some(([name, all]) => !ledger.followers.has(name) && all.has(backup));
    return byHand || erasedAtSource ? undefined : 'it is the second copy of a backup that nobody deleted';
  }
  const kept = whyKept(sim, bucket, manifest);
  if (kept) return kept;
  // A prune that has begun is not taken back when a user then deletes a backup that outranked it.
  const newer = new Set(
    [
      ...bucket.history(backup.source),
      ...[...ledger.erasedFrom(bucket), ...manifests.map((each) => each.backup)].filter((each) =>
        ledger.deleted.has(each),
      ),
    ].filter(({ source, number }) => source === backup.source && number > backup.number),
  );
  if (isGood(backup) && ![...newer].some(isGood)) return 'it is the newest good backup of its history';
  if (newer.size < ledger.keepLatest)
    return `only ${newer.size} newer ones are there, and ${ledger.keepLatest} are kept`;
  return undefined;
}

/** What holds a backup against retention. */
function whyKept(sim, bucket, { backup, pins }) {
  const { ledger } = sim;
  if (pins.length > 0) return `it has the pin ${pins[0]}`;
  if (ledger.copies.has(bucket.name)) return undefined;
  if (ledger.protected.has(backup)) return 'a user has protected it';
  if (precedesCollapse(sim, bucket, backup)) return 'it is the last before a collapse';
  const other = backup.cluster;
  const stillWrites = (each) => each.cluster === other && each.madeAt > sim.now - DAY;
  if (other && other !== sim && other.running && bucket.history(backup.source).some(stillWrites))
    return 'another cluster made it, and still writes there';
  return undefined;
}

/** The empty backup must have been seen there: one that vanished or was deleted shows no collapse. */
function precedesCollapse({ ledger }, bucket, backup) {
  const seen = [...bucket.history(backup.source), ...ledger.erasedFrom(bucket)];
  return isGood(backup) && seen.some((next) => next.follows === backup && !isGood(next) && !ledger.deleted.has(next));
}

/** What is left of a history that is neither among the newest nor held by anything. */
export function unpruned(sim, bucket, source) {
  const manifests = bucket.manifests.filter(({ backup }) => backup.source === source);
  // A collapse is known by the sizes on both sides of it.
  const marksCollapse = ({ backup }, index) =>
    [manifests[index - 1], manifests[index + 1]].some((next) => next && isGood(next.backup) !== isGood(backup));
  // Two repository objects may name one storage, so an id is adopted only once no other object has it.
  const earlier = sim.git?.repositories.slice(0, -1).flatMap((each) => sim.storage.bucket(each.bucket).blobs) ?? [];
  return manifests
    .slice(0, -sim.ledger.keepLatest)
    .filter((manifest, index) => !whyKept(sim, bucket, manifest) && !marksCollapse(manifest, index))
    .filter((manifest) => !earlier.some(({ written }) => written === manifest))
    .map(({ backup }) => nameOf(backup));
}

/** A wish for the latest backup of a history that is dated `asOf` or earlier. One made after the wish will do as well. */
export function theLatest(sim, source, asOf) {
  const backups = () => sim.bucket.history(source).filter(({ startTime }) => !(startTime > asOf));
  const atFirst = backups();
  return ({ restoredFrom }) => {
    if (restoredFrom && (restoredFrom.source !== source || restoredFrom.startTime > asOf))
      return 'that was not asked for';
    const allAlong = backups().filter((backup) => atFirst.includes(backup) && !sim.ledger.deleted.has(backup));
    // Whoever names a time gets the volume as it was then, even if it was empty.
    const counts = (backup) => asOf !== undefined || isGood(backup);
    const newest = allAlong.findLast(counts);
    if (!newest || (restoredFrom?.number >= newest.number && counts(restoredFrom))) return undefined;
    return `the latest is ${nameOf(newest)}`;
  };
}

/** A wish for one backup. */
export const exactly =
  (backup) =>
  ({ restoredFrom }) =>
    backup && restoredFrom === backup
      ? undefined
      : `${backup ? nameOf(backup) : 'a backup that does not exist'} was asked for`;

/** Call when a volume is handed to the user as restored. */
export function checkRestored({ ledger }, uid, volume) {
  const objection = ledger.wishes.get(uid)?.(volume);
  ledger.wishes.delete(uid);
  const given = volume.restoredFrom ? nameOf(volume.restoredFrom) : 'no backup';
  assert(!objection, `a restore gave ${given}, but ${objection}`);
}

/** Call when a mover mounts a volume, and when one is deleted. */
export function checkNoStranger(volume, verb) {
  assert(!volume?.stranger, `a stranger's volume was ${verb}`);
}
