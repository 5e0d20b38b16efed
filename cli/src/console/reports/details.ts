// What is known of one object, beyond its own fields.
import {
  type Api,
  containers,
  listAll,
  parseSettings,
  type Snapshot,
  type SnapshotPolicy,
} from '@kopiur/controller/kube';
import { View } from '@kopiur/controller/plan';
import type { Restore } from '@kopiur/shared/api';
import { type Progress, parseProgress } from '@kopiur/shared/mover/protocol';
import { labels } from '@kopiur/shared/names';
import type { KubeObject } from '@kopiur/shared/reader';
import { policyRepositories } from '@kopiur/shared/repository-key';
import { GROUP } from '@kopiur/shared/resources';
import * as v from 'valibot';
import { moverPods } from '../../cluster/pods.ts';
import { asStored, listKind, onStatus } from '../../cluster/read.ts';
import { type Fate, fatesOf } from '../../insight/plan/retention.ts';
import type { Target } from '../request/fields.ts';
import type { Visit } from '../request/visit.ts';
import { listSnapshots } from './lists.ts';

const text = v.nullish(v.string());
const Event = v.object({
  metadata: v.object({ creationTimestamp: text }),
  regarding: v.object({
    apiVersion: v.pipe(v.string(), v.startsWith(`${GROUP}/`)),
    kind: text,
    name: text,
    namespace: text,
  }),
  series: v.nullish(v.object({ lastObservedTime: text })),
  type: text,
  reason: text,
  note: text,
});
export type Event = Omit<v.InferOutput<typeof Event>, 'metadata' | 'series'> & { time: string };

/** Newest first. Without a target, those of all Kopiur objects. */
export async function eventsOf({ cluster, namespace }: Visit, target?: Target): Promise<Event[]> {
  const fieldSelector = target && `regarding.kind=${target.kind},regarding.name=${target.name}`;
  const events = await listAll(cluster.api, 'Event', {
    namespace: target ? target.namespace : namespace,
    fieldSelector,
  });
  return events
    .flatMap((event) => (v.is(Event, event) ? v.parse(Event, event) : []))
    .map(({ metadata, series, ...rest }) => ({
      ...rest,
      time: series?.lastObservedTime ?? metadata.creationTimestamp ?? '',
    }))
    .sort((a, b) => b.time.localeCompare(a.time));
}

const LOG_LINES = 40;

/** Nothing if it has no pod, or the user may not read that. */
export async function moverLog(
  { cluster }: Visit,
  work: Snapshot | Restore,
): Promise<{ lines: string[]; progress: Progress | undefined } | undefined> {
  const read = async (): Promise<string | undefined> => {
    const pod = (await moverPods(cluster, work)).at(-1)?.metadata;
    return pod && cluster.api.logs(pod.namespace, pod.name, { container: containers.mover, tailLines: LOG_LINES });
  };
  const log = await read().catch(onStatus([400, 403, 404], undefined));
  if (log === undefined) return undefined;
  return { lines: log.split('\n').filter((line) => line && !parseProgress(line)), progress: parseProgress(log) };
}

/** The pass's own judgement, on a view that holds only what it asks about, since few may read all that a pass does. */
export async function fateOf(visit: Visit, policy: SnapshotPolicy, snapshot: Snapshot): Promise<Fate | undefined> {
  const { cluster, now } = visit;
  const { name, namespace } = policy.metadata;
  const { objects: history } = await listSnapshots(visit, { policy: name }, namespace);
  const repositories = await Promise.all(
    policyRepositories(policy).map((ref) => cluster.api.get({ namespace, ...ref })),
  );
  const known: KubeObject[] = [...[policy, ...history].map(asStored), ...repositories.flatMap((each) => each ?? [])];
  const api: Api = {
    ...cluster.api,
    async *pages(kind, options) {
      if (kind === 'PersistentVolumeClaim') yield* cluster.api.pages(kind, options);
      else yield known.filter((each) => each.kind === kind);
    },
  };
  const settings = parseSettings();
  const round = { view: new View(api, settings), now, settings };
  await round.view.read(['everywhere']);
  return (await fatesOf(round, policy, new Set())).find((each) => each.snapshot === snapshot.metadata.name);
}

/** A copy lives where its replication does. A tenant sees only those in their own namespace. */
export async function copiesOf({ cluster }: Visit, { metadata, status }: Snapshot): Promise<Snapshot[]> {
  const id = status?.snapshot?.kopiaSnapshotID;
  if (!id) return [];
  const list = (namespace?: string) => listKind(cluster, 'Snapshot', namespace, `${labels.origin}=replicated`);
  const { objects } = (await list().catch(onStatus([403], undefined))) ?? (await list(metadata.namespace));
  return objects.filter((each) => each.status?.copiedFrom?.sourceManifestId === id);
}
