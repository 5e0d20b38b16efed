// Two kopia creates on one storage overwrite each other's keys, so Jobs that may create take turns.

import { type Backend, variantOf } from '@kopiur/shared/api';
import { backendTargetKey } from '@kopiur/shared/backend';
import { h8 } from '@kopiur/shared/hash';
import { labels } from '@kopiur/shared/names';
import { GROUP } from '@kopiur/shared/resources';
import { takeTurn } from '../../jobs/gate/turns.ts';
import { hasFinished } from '../../kube/jobs.ts';
import { type Outcome, waiting } from '../../pass/conditions.ts';
import { perRound, type Round } from '../../pass/round.ts';

const NEAR = `${GROUP}/creates`;
const EXACT = `${GROUP}/creates-exactly`;
/** A seed copies for hours, but creates as it starts. After this long it holds up only its very own storage. */
const SEED_CREATES_WITHIN_MS = 15 * 60_000;

const heldPlaces = perRound(({ view, now }) => {
  const running = view.jobs().filter((job) => !hasFinished(job));
  const places = running.flatMap(({ metadata: { labels: own = {}, creationTimestamp = '' } }) => {
    const isCopying = own[labels.op] === 'seed' && now - Date.parse(creationTimestamp) > SEED_CREATES_WITHIN_MS;
    return isCopying ? [own[EXACT]] : [own[EXACT], own[NEAR]];
  });
  return new Set(places);
});

/** The labels for the Job whose turn it is, or the hold while another may be creating. */
export function takeCreateTurn(round: Round, backend: Backend): Record<string, string> | Outcome {
  const places = { [NEAR]: h8(roughPlace(backend)), [EXACT]: h8(backendTargetKey(backend)) };
  const turns = Object.values(places).map((place) => ({
    key: `create ${place}`,
    held: Number(heldPlaces(round).has(place)),
  }));
  if (takeTurn(round, ...turns)) return places;
  return waiting('WaitingToCreate', 'Another repository object may be creating a repository on the same storage.');
}

/** One server has many names, and one folder many paths. A false match costs only a short wait. */
function roughPlace(backend: Backend): string {
  const { type, value } = variantOf(backend);
  switch (type) {
    case 's3':
    case 'gcs':
    case 'b2':
      return lastSegment(`${value.bucket}/${value.prefix ?? ''}`);
    case 'azure':
      return lastSegment(`${value.container}/${value.prefix ?? ''}`);
    case 'filesystem':
      return 'filesystem';
    case 'sftp':
      return lastSegment(value.path);
    case 'webDav':
      return lastSegment(value.url);
    case 'rclone':
      return lastSegment(value.remotePath);
    case 'gdrive':
      return value.folderId;
  }
}

function lastSegment(path: string): string {
  return path.split(/[/:]/).findLast(Boolean) ?? '';
}
