// The only way back for a repository object whose repository is gone.

import type { Reason } from '@kopiur/shared/api/reason';
import { annotations } from '@kopiur/shared/names';
import * as v from 'valibot';
import type { AnyRepository } from '../../kube/objects.ts';
import { type LastConnect, lastConnect, type RepositoryDraft } from '../../model/connect.ts';
import { conditionOf } from '../../pass/conditions.ts';
import { note } from '../../pass/draft.ts';

function acknowledgement({ metadata }: AnyRepository): string | undefined {
  return metadata.annotations?.[annotations.allowReinitialize];
}

/** The user's acknowledgement, if it names this repository and that was seen to be gone from this very storage. */
export function reinitializeGrant(repository: AnyRepository, last: LastConnect): string | undefined {
  const { metadata, status } = repository;
  const reported = status?.phase !== 'Ready' || conditionOf(repository, 'BackendReachable')?.status === 'False';
  const gone = last.setback?.cause === 'absent' && last.generation === metadata.generation && reported;
  return gone && acknowledgement(repository) === status?.uniqueId ? status?.uniqueId : undefined;
}

export function reinitializeAdvice({ kind, metadata: { name, namespace }, status }: AnyRepository): string {
  const lead = 'It is never created again unasked. Bring the data back, or correct spec.backend.';
  if (!status?.uniqueId) return `${lead} To start afresh, delete this object and apply it again.`;
  const kubectl = namespace ? `kubectl -n ${namespace}` : 'kubectl';
  return `${lead} To give its snapshots up and go on with this storage, run: ${kubectl} annotate ${kind.toLowerCase()}/${name} ${annotations.allowReinitialize}=${status.uniqueId} --overwrite`;
}

const TOLD = note('reinitializeAck', v.string());

/** Says once why an acknowledgement has no effect. */
export function reportIdleAcknowledgement(draft: RepositoryDraft): void {
  const ack = acknowledgement(draft.object);
  const idle = ack === undefined ? undefined : whyIdle(draft.object, lastConnect(draft), ack);
  const told = idle && `${idle.reason} ${ack?.slice(0, 128)}`;
  if (told === draft.recall(TOLD)) return;
  draft.remember(TOLD, told);
  if (idle) draft.event('Warning', idle.reason, `The annotation ${annotations.allowReinitialize} ${idle.why}`);
}

function whyIdle(
  repository: AnyRepository,
  last: LastConnect,
  ack: string,
): { reason: Reason; why: string } | undefined {
  if (ack === last.givenUp || reinitializeGrant(repository, last)) return undefined;
  if (ack !== repository.status?.uniqueId) {
    return {
      reason: 'InvalidReinitializeAck',
      why: 'is not status.uniqueId, so it does nothing. Correct or remove it.',
    };
  }
  const danger = 'Remove it, or the repository is created afresh as soon as its storage looks empty.';
  return last.setback
    ? { reason: 'ReinitializeAckDormant', why: `waits: the repository is not known to be gone. ${danger}` }
    : { reason: 'ReinitializeAckIgnoredRepositoryPresent', why: `is ignored: the repository is there. ${danger}` };
}
