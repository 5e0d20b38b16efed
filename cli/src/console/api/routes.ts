// /api/v1. The reads give what the CLI prints with `-o json`.
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import type { KubeObject } from '@kopiur/shared/reader';
import { Hono } from 'hono';
import * as v from 'valibot';
import type { Cluster } from '../../cluster/connect.ts';
import { asPrinted } from '../../commands/output.ts';
import { statusOf } from '../../insight/status.ts';
import * as controls from '../actions/controls.ts';
import { deleteSnapshot } from '../actions/deletion.ts';
import type { Receipt } from '../actions/receipt.ts';
import * as runs from '../actions/runs.ts';
import { eventsOf } from '../reports/details.ts';
import { examine } from '../reports/doctor.ts';
import { graphOf } from '../reports/graph.ts';
import { LISTS, type Listed, listKinds, listSnapshots, namespacesOf, SNAPSHOT_FILTERS } from '../reports/lists.ts';
import { gatherFacts, overviewOf } from '../reports/overview.ts';
import { GATES } from '../reports/reasons.ts';
import { Name, Namespace } from '../request/fields.ts';
import { Problem, problemOf } from '../request/problem.ts';
import { abilitiesOf, type Env, type Visit, within } from '../request/visit.ts';
import { files } from './files.ts';
import { bodyOf, queryOf, snapshotIn } from './input.ts';

export const api = new Hono<Env>();

const SCOPE = { namespace: v.optional(Namespace) };

function read(name: string, answer: (visit: Visit) => Promise<object>): void {
  api.get(`/${name}`, async (c) => {
    queryOf(c, SCOPE);
    return c.json(await answer(c.var.visit));
  });
}

/** `warnings` is what the CLI would have said on stderr. */
function listOf(objects: KubeObject[], { gaps }: Pick<Listed<never>, 'gaps'>): object {
  return {
    apiVersion: 'v1',
    kind: 'List',
    items: objects.map(asPrinted),
    warnings: gaps.length > 0 ? gaps : undefined,
  };
}

read('me', async (visit) => {
  const can = Object.fromEntries((await abilitiesOf(visit)).map((each) => [each.key, each.can]));
  return { ...visit.identity, email: visit.identity.email ?? null, can };
});
read('namespaces', namespacesOf);
read('overview', async (visit) => overviewOf(await gatherFacts(visit), visit.now));
read('status', async (visit) => {
  const listed = await listKinds(visit, KOPIUR_KINDS);
  const { current } = statusOf(listed.objects, undefined, visit.now);
  return listOf([...current, ...listed.unreadable.map(({ object }) => object)], listed);
});
read('graph', graphOf);
read('doctor', examine);
read('gates', async () => GATES);
for (const [name, kinds] of Object.entries(LISTS)) {
  read(name, async (visit) => {
    const listed = await listKinds(visit, kinds);
    return listOf(listed.objects, listed);
  });
}

api.get('/events', async (c) => {
  const { kind, name, namespace } = queryOf(c, {
    ...SCOPE,
    kind: v.optional(v.picklist(KOPIUR_KINDS)),
    name: v.optional(Name),
  });
  if (!kind !== !name) throw new Problem('invalid-query', 'kind and name go together.', 'Give both, or neither.');
  return c.json(await eventsOf(c.var.visit, kind && name ? { kind, name, namespace } : undefined));
});

api.get('/snapshots', async (c) => {
  const filters = queryOf(c, { ...SCOPE, ...SNAPSHOT_FILTERS });
  const { offset, limit } = filters;
  const listed = await listSnapshots(c.var.visit, filters);
  const [total, cap] = [listed.objects.length, c.var.visit.host.limits.snapshotListCap];
  if (total > cap)
    throw new Problem(
      'list-too-large',
      `${total} Snapshots match, and the limit is ${cap}.`,
      'Filter by namespace or policy.',
    );
  return c.json({ ...listOf(listed.objects.slice(offset, offset + limit), listed), total, offset, limit });
});

function refused(failure: unknown): never {
  throw problemOf(failure, 'invalid-body');
}

function action<Body extends { namespace?: string | undefined }>(
  name: string,
  status: 200 | 201 | 202,
  schema: v.GenericSchema<unknown, Body>,
  act: (cluster: Cluster, body: Body) => Promise<Receipt>,
): void {
  api.post(`/actions/${name}`, async (c) => {
    queryOf(c, {});
    const body = await bodyOf(c, schema);
    return c.json(await act(within(c.var.visit.cluster, body.namespace), body).catch(refused), status);
  });
}

action('snapshot-now', 201, runs.SnapshotNow, runs.snapshotNow);
action('restore', 201, runs.RestoreBody, runs.restore);
action('rollback', 201, runs.Rollback, runs.rollback);
action('suspend', 200, controls.Suspend, controls.suspend);
action('maintenance-run', 202, controls.MaintenanceRun, controls.maintenanceRun);
action('replication-run', 202, controls.ReplicationRun, controls.replicationRun);
action('scan-catalog', 202, controls.ScanCatalog, controls.scanCatalog);

api.delete('/snapshots/:namespace/:name', async (c) => {
  const { fate } = queryOf(c, { fate: v.optional(v.picklist(['ERASE', 'release'])) });
  const { namespace, name } = snapshotIn(c);
  return c.json(await deleteSnapshot(within(c.var.visit.cluster, namespace), name, fate).catch(refused), 202);
});
api.route('/snapshots/:namespace/:name', files);
