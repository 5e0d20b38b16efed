// Two kopia creates on one storage overwrite each other's keys, so Jobs that may create take turns.
import { type Backend, variantOf } from '@kopiur/shared/api';
import { h8 } from '@kopiur/shared/hash';
import { GROUP } from '@kopiur/shared/resources';
import { hasFinished } from '../jobs/state.ts';
import { perRound, type Round } from '../pass/round.ts';

const CREATES = `${GROUP}/creates`;

const taken = perRound(({ view }) => {
  const running = view.jobs().filter((job) => !hasFinished(job));
  return new Set(running.map(({ metadata }) => metadata.labels?.[CREATES]));
});

/** The label for the Job whose turn it is, or nothing while another may be creating. */
export function takeCreateTurn(round: Round, backend: Backend): Record<string, string> | undefined {
  const place = h8(roughPlace(backend));
  if (taken(round).has(place)) return undefined;
  taken(round).add(place);
  return { [CREATES]: place };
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
