import type { Logger } from '@kopiur/shared/log';
import type { KubeObject, ObjectMeta } from '@kopiur/shared/reader';
import { isRecord } from '@kopiur/shared/record';
import { type Api, addressOf, describe, hasStatus } from '../kube/api.ts';
import { type Action, describeAction, type EventAction, type Seen, type Write } from './actions.ts';
import type { Clock } from './clock.ts';
import { buildEvent } from './events.ts';
import type { HeldLease } from './lease.ts';
import type { View } from './view.ts';

export interface Writer {
  api: Api;
  view: View;
  lease: HeldLease;
  clock: Clock;
  log: Logger;
  /** Names this pass in Events. */
  instance: string;
  /** Told of each action that took effect. */
  onApplied(action: Action): void;
}

/** The plan was made from a view that is no longer true. The next round plans again. */
export class StalePlan extends Error {}

/** Applies one task's actions in order, and rejects at the first that fails. */
export async function applyActions(writer: Writer, actions: readonly Action[]): Promise<void> {
  const latest = new Map<string, ObjectMeta>();
  const refused = new Set<Write | undefined>();
  for (const action of actions) {
    const address = addressOf(action.target);
    const target = { ...action.target, metadata: latest.get(describe(address)) ?? action.target.metadata };
    await writer.lease.keep();
    if (action.type === 'event') {
      if (!refused.has(action.tellsOf)) await sendEvent(writer, { ...action, target });
      continue;
    }
    try {
      const written = await write(writer, action, target);
      if (written) latest.set(describe(address), written.metadata);
      writer.view.absorb(address, written);
    } catch (error) {
      if ('skipIfRefused' in action && hasStatus(error, 400, 403, 404, 413, 422)) {
        writer.log.warn(`${describeAction(action)} was refused`, { error: error.message });
        refused.add(action);
        continue;
      }
      if (!hasStatus(error, 409) && (action.type === 'create' || !hasStatus(error, 404))) throw error;
      // A finished Snapshot or Job is not listed again, so the view would stay wrong for the rest of the pass.
      if (address.kind === 'Snapshot' || address.kind === 'Job')
        writer.view.absorb(address, await writer.api.get(address));
      throw new StalePlan(error.message);
    }
    writer.log.info(describeAction(action));
    writer.onApplied(action);
  }
}

async function write({ api, lease }: Writer, action: Write, target: Seen): Promise<KubeObject | undefined> {
  const address = addressOf(target);
  switch (action.type) {
    case 'create': {
      const created = await api.create(action.target);
      if (!action.status) return created;
      await lease.keep();
      return api.patch(address, guarded({ status: action.status }, created), 'status');
    }
    case 'patch':
      return api.patch(address, guarded(action.patch, target));
    case 'status':
      return api.patch(address, guarded({ status: action.patch }, target), 'status');
    case 'scale':
      return api.patch(address, { spec: { replicas: action.replicas } }, 'scale');
    case 'delete': {
      const { uid, resourceVersion } = target.metadata;
      return api.delete(address, { uid, resourceVersion }, action.gracePeriodSeconds).catch((error: unknown) => {
        if (hasStatus(error, 404)) return undefined;
        throw error;
      });
    }
  }
}

/** A resourceVersion in a merge patch makes the API server refuse it if the object has changed or was replaced. */
function guarded(patch: object, { metadata: { resourceVersion } }: Seen): object {
  const metadata = 'metadata' in patch && isRecord(patch.metadata) ? patch.metadata : {};
  return { ...patch, metadata: { ...metadata, resourceVersion } };
}

/** The condition is the record. An Event that cannot be sent, say in a terminating namespace, fails nothing. */
async function sendEvent(writer: Writer, action: EventAction): Promise<void> {
  const { api, clock, instance, log } = writer;
  log[action.severity === 'Warning' ? 'warn' : 'info'](describeAction(action));
  writer.onApplied(action);
  try {
    await api.create(buildEvent(action, clock.now(), instance));
  } catch (error) {
    log.debug('an Event was not sent', { error: String(error) });
  }
}
