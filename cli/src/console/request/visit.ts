// One request of one user. All that it remembers ends with it.
import type { IncomingMessage } from 'node:http';
import type { HttpBindings } from '@hono/node-server';
import { type Logger, messageOf } from '@kopiur/shared/log';
import { remember } from '@kopiur/shared/remember';
import * as v from 'valibot';
import type { Cluster } from '../../cluster/connect.ts';
import { Namespace } from './fields.ts';
import type { Identity } from './identity.ts';
import { parseOr } from './problem.ts';
import { ABILITIES, describeLack, isAllowed, type Right } from './rights.ts';
import type { Limits } from './settings.ts';
import type { Slots } from './slots.ts';

export interface Assets {
  script: string;
  style: string;
  version: string;
}

interface Connection {
  cluster: Cluster;
  identity: Identity;
  close(): void;
}

/** What differs between a laptop and a pod. */
export interface Host {
  /** What every path starts with. Empty, or with a slash only in front. */
  base: string;
  readOnly: boolean;
  limits: Limits;
  assets: Assets;
  log: Logger;
  /** Rejects unless the request has a user. There is no other way to a client. */
  connect(request: IncomingMessage): Promise<Connection>;
  count?(labels: { route: string; status: number; identity_source: string }): void;
}

export interface Visit {
  host: Host;
  cluster: Cluster;
  identity: Identity;
  slots: Slots;
  now: number;
  /** Without the base. */
  path: string;
  /** Without what a form left empty. */
  query: Record<string, string>;
  /** Undefined for the whole cluster. */
  namespace: string | undefined;
  once<T>(key: string, make: () => Promise<T>): Promise<T>;
}

export interface Env {
  Bindings: HttpBindings;
  Variables: { visit: Visit };
}

export function openVisit(host: Host, { cluster, identity }: Connection, slots: Slots, url: URL): Visit {
  const query = Object.fromEntries([...url.searchParams].filter(([, value]) => value !== ''));
  const { namespace } = parseOr('invalid-query', v.object({ namespace: v.optional(Namespace) }), query);
  const known = new Map<string, Promise<unknown>>();
  return {
    host,
    cluster: within(cluster, namespace),
    identity,
    slots,
    now: Date.now(),
    path: url.pathname.slice(host.base.length).replace(/\/$/, '') || '/',
    query,
    namespace,
    // A key has one type of value.
    once: <T>(key: string, make: () => Promise<T>) => remember(known, key, make) as Promise<T>,
  };
}

export function within(cluster: Cluster, namespace: string | undefined): Cluster {
  return { ...cluster, namespace: namespace ?? cluster.namespace };
}

/** Why the user may not, or nothing. A right across the cluster saves asking for each namespace. */
export async function refusalOf(
  visit: Visit,
  right: Right,
  namespace: string | undefined,
): Promise<string | undefined> {
  if (visit.host.readOnly && right[0] !== 'list') return 'This console is read-only.';
  const ask = (where?: string): Promise<boolean> =>
    visit.once(`may ${right} ${where}`, () => isAllowed(visit.cluster, right, where));
  try {
    const may = (await ask(visit.namespace && namespace)) || (await ask(namespace));
    return may ? undefined : describeLack(right, namespace);
  } catch (failure) {
    return `Your rights cannot be checked: ${messageOf(failure)}`;
  }
}

export async function abilitiesOf(visit: Visit): Promise<{ key: string; label: string; can: boolean }[]> {
  return Promise.all(
    Object.entries(ABILITIES).map(async ([key, { label, right }]) => ({
      key,
      label,
      can: !(await refusalOf(visit, right, visit.namespace)),
    })),
  );
}
