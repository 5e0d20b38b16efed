// What is told of each kind: in its table, and with more in the inspector.
import {
  type AnyRepository,
  endTimeOf,
  isPinned,
  type KopiurObject,
  type ObjectOf,
  policyNameOf,
  repositoryRefOfSnapshot,
} from '@kopiur/controller/kube';
import type { RepositoryRef } from '@kopiur/shared/api';
import { backendName } from '@kopiur/shared/backend';
import { formatIdentity } from '@kopiur/shared/identity';
import { statedOrigin } from '@kopiur/shared/origin';
import { normalizeRef, policyRepositories } from '@kopiur/shared/repository-key';
import { html } from 'hono/html';
import { remarksOn, startOf } from '../../insight/snapshots.ts';
import { formatSpan } from '../../report/columns.ts';
import { counted } from '../reports/overview.ts';
import type { Target } from '../request/fields.ts';
import type { Visit } from '../request/visit.ts';
import { inspectLink } from '../widgets/links.ts';
import { ago, type Content, moment, size } from '../widgets/markup.ts';

interface Description {
  columns: Record<string, Content>;
  more?: Record<string, Content>;
}

function joined(items: Content[]): Content {
  return items.length > 0 ? items.map((item, index) => [index > 0 && ', ', item]) : undefined;
}

function span(seconds: number | undefined): string | undefined {
  return seconds === undefined ? undefined : formatSpan(seconds * 1000);
}

function describeRepository({ kind, spec, status }: AnyRepository, now: number): Description {
  const { storageStats, catalog, health, seed } = status ?? {};
  const failures = health?.consecutiveProbeFailures;
  const admitted = status && 'allowedNamespaceCount' in status ? status.allowedNamespaceCount : undefined;
  return {
    columns: {
      Backend: `${backendName(spec.backend)}${spec.mode === 'ReadOnly' ? ', read-only' : ''}`,
      Size: size(storageStats?.totalSizeBytes),
      Backups: storageStats?.snapshotCount,
      Scanned: ago(catalog?.lastRefreshAt, now),
      Probe: failures ? `${failures} failed` : ago(health?.lastProbeAt, now),
      Seeded: seed && (ago(seed.seededAt, now) ?? 'not yet'),
      Admits:
        kind === 'Repository'
          ? 'its namespace'
          : admitted === undefined
            ? undefined
            : admitted < 0
              ? 'all namespaces'
              : counted(admitted, 'namespace'),
    },
    more: {
      'Allowed namespaces': 'allowedNamespaces' in spec && html`<code>${JSON.stringify(spec.allowedNamespaces)}</code>`,
      Discovered: catalog?.discoveredBackupCount,
      'Of other clusters': catalog?.foreignSnapshotCount,
      'Scan coverage': catalog?.coverage,
      'Last healthy': ago(health?.lastHealthyAt, now),
      'Seed source': seed?.source,
      'Unique id': status?.uniqueId,
    },
  };
}

export function describe(visit: Visit, object: KopiurObject): Description {
  const { now } = visit;
  const { namespace } = object.metadata;
  const link = (kind: Target['kind'], name: string | undefined, where = namespace): Content =>
    name && inspectLink(visit, { kind, name, namespace: where });
  const repository = (ref: RepositoryRef | undefined): Content =>
    ref && inspectLink(visit, normalizeRef(ref, namespace));
  const replication = (
    { spec, status }: ObjectOf<'RepositoryReplication' | 'SnapshotReplication'>,
    destination: Content,
  ) => ({
    From: repository(spec.sourceRef),
    To: destination,
    Schedule: html`<code>${spec.schedule.cron}</code>`,
    Lag: status?.lastReplicated ? formatSpan(now - Date.parse(status.lastReplicated)) : 'never copied',
  });
  switch (object.kind) {
    case 'Repository':
    case 'ClusterRepository':
      return describeRepository(object, now);
    case 'SnapshotPolicy': {
      const { spec, status } = object;
      const sources = spec.sources?.map((source) => source.pvc?.name ?? (source.pvcSelector ? 'by selector' : 'NFS'));
      return {
        columns: {
          Volumes: joined(sources ?? []),
          Repository: joined(policyRepositories(object).map(repository)),
          'Last backup': ago(status?.lastSuccessfulSnapshot, now) ?? 'never',
          Size: status?.lastSize,
          Verified: ago(status?.lastVerified, now),
        },
        more: {
          Keeps:
            Object.entries(spec.retention ?? {})
              .map(([rule, count]) => `${count} ${rule.slice(4).toLowerCase()}`)
              .join(', ') || 'everything',
          'Copy method': spec.copyMethod,
          'Restore proven': ago(status?.lastProven, now),
          'Restore took': span(status?.lastRestoreSeconds),
        },
      };
    }
    case 'SnapshotSchedule': {
      const { spec, status } = object;
      return {
        columns: {
          Policy: spec.policyRef ? link('SnapshotPolicy', spec.policyRef.name) : 'by selector',
          Schedule: html`<code>${spec.schedule.cron}</code>`,
          'Last run': ago(status?.lastSchedule?.at ?? status?.lastSchedule?.scheduledAt, now),
          'Next run': ago(status?.nextSchedule?.at ?? status?.nextSchedule?.scheduledAt, now),
          Failures: status?.consecutiveFailures ?? 0,
        },
        more: { 'Time zone': spec.schedule.timezone ?? status?.nextSchedule?.timezone, Jitter: spec.schedule.jitter },
      };
    }
    case 'Snapshot': {
      const { spec, status } = object;
      const { stats, snapshot, timing } = status ?? {};
      return {
        columns: {
          Policy: link('SnapshotPolicy', policyNameOf(object)),
          Origin: [statedOrigin(object), isPinned(object) && 'pinned', ...remarksOn(object)].filter(Boolean).join(', '),
          Started: ago(startOf(object), now),
          Size: size(stats?.sizeBytes),
        },
        more: {
          Ended: timing?.endTime && moment(endTimeOf(object)),
          Took: span(timing?.durationSeconds),
          Files:
            stats?.filesNew === undefined
              ? undefined
              : stats.filesNew + (stats.filesModified ?? 0) + (stats.filesUnchanged ?? 0),
          'Unreadable files': stats?.filesFailed || undefined,
          'New data': size(stats?.bytesNew),
          Repository: repository(repositoryRefOfSnapshot(object)),
          'Copied from': repository(status?.copiedFrom?.repository),
          Identity: snapshot && formatIdentity(snapshot.identity),
          'kopia id': snapshot?.kopiaSnapshotID,
          Description: spec.description ?? snapshot?.description,
          Tags: Object.entries(spec.tags ?? {})
            .map(([key, value]) => `${key}=${value}`)
            .join(', '),
        },
      };
    }
    case 'Restore': {
      const {
        spec: { source, target, selection, rollback },
        status,
        metadata,
      } = object;
      const from =
        'snapshotRef' in source
          ? link('Snapshot', source.snapshotRef.name, source.snapshotRef.namespace ?? namespace)
          : 'fromPolicy' in source
            ? link('SnapshotPolicy', source.fromPolicy.name, source.fromPolicy.namespace ?? namespace)
            : formatIdentity(source.identity);
      return {
        columns: {
          What: rollback ? 'rollback' : selection ? counted(selection.paths.length, 'path') : 'whole volume',
          From: from,
          Into: 'pvc' in target ? target.pvc.name : 'pvcRef' in target ? target.pvcRef.name : 'claims that name it',
          Started: ago(status?.timing?.startTime ?? metadata.creationTimestamp, now),
          Restored: size(status?.progress?.bytesRestored),
        },
        more: {
          Paths: selection?.paths.join(', '),
          Files: status?.progress?.filesRestored,
          Stage: status?.rollback?.stage,
          'Safety backup': link('Snapshot', status?.rollback?.safetySnapshot),
          'kopia id': status?.resolved?.kopiaSnapshotID,
        },
      };
    }
    case 'Maintenance': {
      const { quick, full, ownership, manualRun } = object.status ?? {};
      return {
        columns: {
          Repository: repository(object.spec.repository),
          'Last quick': ago(quick?.lastRunAt, now),
          'Last full': ago(full?.lastRunAt, now),
          'Next full': ago(full?.nextScheduledAt, now),
          Freed: size(full?.lastContentReclaimedBytes),
        },
        more: { Owner: ownership?.owner, 'Requested run': manualRun?.phase },
      };
    }
    case 'RepositoryReplication':
      return {
        columns: replication(object, `a mirror on ${backendName(object.spec.destination)}`),
        more: {
          'Last copied': size(object.status?.lastReplicatedBytes),
          'Requested run': object.status?.manualRun?.phase,
        },
      };
    case 'SnapshotReplication':
      return {
        columns: replication(object, repository(object.spec.destinationRef)),
        more: {
          'Last copied': object.status?.lastRun?.snapshotsCopied,
          'Requested run': object.status?.manualRun?.phase,
        },
      };
  }
}
