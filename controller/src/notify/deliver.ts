// A notice leaves from a Job in the namespace of whoever named the URL, never from the pass. That Job has no token and
// no credentials, takes no slot, and is under that namespace's network policies.
import type { Receiver } from '@kopiur/shared/api';
import { believable } from '@kopiur/shared/future';
import { capJob, h8 } from '@kopiur/shared/hash';
import { NOTIFY_URL_ENV, STOPPED_AT } from '@kopiur/shared/mover/notify';
import { labels } from '@kopiur/shared/names';
import { receiverKey } from '@kopiur/shared/receiver';
import { policyRepositories } from '@kopiur/shared/repository-key';
import { clearErrand } from '../jobs/gate/clear.ts';
import { homeNamespace, isAdmitted } from '../jobs/gate/tenancy.ts';
import type { MoverLayers } from '../jobs/pod/mover.ts';
import type { EndedJob } from '../jobs/run/follow.ts';
import { type Launch, run } from '../jobs/run/launch.ts';
import { pausesAfter } from '../jobs/run/retry.ts';
import type { Draft } from '../pass/draft.ts';
import { type Round, timestamp } from '../pass/round.ts';
import type { Holder } from './news.ts';
import type { Outbox } from './outbox.ts';

export const NOTIFY_OP = 'notify';

const LIMITS = { backoffLimit: 0, activeDeadlineSeconds: 600 };
const TTL_SECONDS = 300;
const NO_JOB = "Its Job was refused or removed. Look at quotas, admission policies and the controller's log.";

export function senderOf(round: Round, holder: Holder, receiver: Receiver): { name: string; namespace: string } {
  const { name, uid } = holder.metadata;
  const namespace =
    holder.kind === 'ClusterRepository'
      ? receiver.urlSecretRef?.namespace || homeNamespace(round, holder)
      : holder.metadata.namespace;
  // A policy and a repository may share their name and their receiver.
  return { name: capJob(`${name}-notify-${h8(uid + receiverKey(receiver))}`), namespace };
}

/** `save` puts the outbox into the status. */
export async function deliver(
  draft: Draft<Holder>,
  receiver: Receiver,
  outbox: Outbox,
  save: () => void,
): Promise<void> {
  const { round, object: owner } = draft;
  const { name, namespace } = senderOf(round, owner, receiver);
  const isDue = (): boolean =>
    outbox.waiting.length > 0 && !pausesAfter('notify', round.now, outbox.triedAt, outbox.tries);
  await run(draft, {
    op: 'notify',
    name,
    namespace,
    owner,
    ifLost: 'trust',
    quiet: true,
    due: async () => (isDue() ? clearErrand({ namespace, owner }, await layersOf(round, owner)) : undefined),
    job(clearance) {
      // It counts before the Job exists, so that one which is refused is spaced out too. One may be a crashed pass's.
      const tries = (outbox.tries ?? 0) + 1;
      Object.assign(outbox, { tries, triedAt: timestamp(round.now) });
      if (tries > 2) outbox.problem ??= NO_JOB;
      save();
      return { clearance, ...jobFor(receiver, outbox) };
    },
    record(ended) {
      record(outbox, ended, round.now);
      save();
    },
  });
}

async function layersOf(round: Round, holder: Holder): Promise<MoverLayers> {
  if (holder.kind !== 'SnapshotPolicy') return { repository: holder };
  const [ref] = policyRepositories(holder);
  const repository = ref && round.view.readable(ref.kind, ref.name, ref.namespace);
  const mayUse = repository && (await isAdmitted(round, repository, holder.metadata.namespace));
  return { repository: mayUse ? repository : undefined, recipes: [holder.spec.mover] };
}

function jobFor({ url, urlSecretRef: ref, format }: Receiver, { waiting }: Outbox): Omit<Launch, 'clearance'> {
  // Were it required, a missing Secret would keep the pod from starting, and from saying so.
  const valueFrom = ref && { secretKeyRef: { name: ref.name, key: ref.key, optional: true } };
  return {
    order: { op: 'notify', url, format, notices: waiting },
    env: valueFrom ? [{ name: NOTIFY_URL_ENV, valueFrom }] : [],
    labels: { [labels.op]: NOTIFY_OP, [labels.appComponent]: NOTIFY_OP },
    failurePolicy: LIMITS,
    maxTtlSeconds: TTL_SECONDS,
  };
}

/** A notice that is not known to have arrived is sent again. */
function record(outbox: Outbox, { order, failure, endedAt }: EndedJob<'notify'>, now: number): void {
  const ids = order?.notices.map(({ id }) => id) ?? [];
  const stoppedAt = ids.findIndex((id) => failure?.op === STOPPED_AT + id);
  const taken = failure ? ids.slice(0, Math.max(0, stoppedAt)) : ids;
  outbox.waiting = outbox.waiting.filter(({ id }) => !taken.includes(id));
  outbox.problem = failure?.message;
  outbox.triedAt = failure && (believable(endedAt, now) ?? timestamp(now));
  outbox.tries = failure && (taken.length > 0 ? 1 : outbox.tries);
}
