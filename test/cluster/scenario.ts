import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { it } from 'vitest';
import { stringify } from 'yaml';
import { openKit } from './kit.ts';

export { condition, isTrue } from './kube.ts';
export { NODE_ADDRESS, S3_ENDPOINT, SYSTEM_NAMESPACE } from './layout.ts';

/** A test with its own namespace and bucket. It runs beside the others. */
export function scenario(name, run) {
  declare(name, [], run);
}

/** A scenario that is slow by nature. Only `npm test -- extended` runs it. */
export function extendedScenario(name, run) {
  declare(name, ['extended'], run);
}

function declare(name, tags, run) {
  it.concurrent(name, { tags }, async () => {
    const s = await openKit(name);
    try {
      await run(s);
    } catch (error) {
      console.error(await describeScene(s).catch((second) => `No details: ${second.message}`));
      throw error;
    } finally {
      await s.close();
      await quieten(s);
    }
  });
}

/** Deleting the namespace would cost a mover for each finalizer, so only what would go on working is stopped. */
async function quieten(s) {
  for (const kube of s.namespaces.map(s.in)) {
    for (const { metadata } of await kube.list('Pod')) await kube.delete('Pod', metadata.name).catch(() => {});
    // Every pass would list them for another hour.
    for (const { metadata, spec } of await kube.list('Job')) {
      if (spec.ttlSecondsAfterFinished !== undefined) await kube.delete('Job', metadata.name).catch(() => {});
    }
    for (const kind of ['SnapshotSchedule', 'SnapshotPolicy', 'Repository']) {
      const suspend = kind === 'SnapshotSchedule' ? { schedule: { suspend: true } } : { suspend: true };
      // The webhook refuses this for an object that the scenario left invalid, which does no work anyway.
      for (const { metadata } of await kube.list(kind))
        await kube.patch(kind, metadata.name, { spec: suspend }).catch(() => {});
    }
  }
}

async function describeNamespace(kube) {
  const lines = [];
  for (const kind of KOPIUR_KINDS.filter((each) => each !== 'ClusterRepository')) {
    for (const { metadata, status } of (await kube.list(kind)).slice(0, 12)) {
      lines.push(stringify({ [`${kind}/${metadata.name}`]: status ?? 'no status' }, { lineWidth: 0 }).trimEnd());
    }
  }
  const events = (await kube.list('Event')).filter(
    (event) => event.regarding.kind !== 'Pod' || event.type !== 'Normal',
  );
  for (const { regarding, reason, note } of events.slice(-40))
    lines.push(`Event ${regarding.kind}/${regarding.name} ${reason}: ${note}`);
  for (const { metadata, status } of (await kube.list('Pod')).slice(-10)) {
    const log = await kube.logs(metadata.name, { tailLines: 15 }).catch((error) => error.message);
    const result = status.containerStatuses?.[0]?.state.terminated?.message ?? '';
    lines.push(`Pod ${metadata.name} (${status.phase}) ${result.slice(0, 1000)}\n${log.slice(-2000).trimEnd()}`);
  }
  return lines;
}

async function passLines(s) {
  const lines = await s.passLines();
  return lines.filter((line) => line.includes(s.namespace) || /pass failed|^\w*Error/.test(line)).slice(-40);
}

async function describeScene(s) {
  const parts = [];
  for (const namespace of s.namespaces) parts.push(`--- ${namespace}`, ...(await describeNamespace(s.in(namespace))));
  return [...parts, '--- passes', ...(await passLines(s))].join('\n');
}
