// How each kind presents itself to kubectl.
import type { KopiurKind } from '@kopiur/shared/api';
import { API_VERSION, GROUP } from '@kopiur/shared/resources';

export const VERSION = API_VERSION.slice(GROUP.length + 1);

interface Column {
  name: string;
  type: 'string' | 'integer' | 'boolean' | 'date';
  jsonPath: string;
  /** 1 shows the column only with `-o wide`. */
  priority?: number;
}

export interface Entry {
  description: string;
  shortName: string;
  columns: Column[];
  selectableFields?: string[];
}

function column(name: string, jsonPath: string, type: Column['type'] = 'string'): Column {
  return { name, type, jsonPath };
}

const phase = column('Phase', '.status.phase');
const backend = column('Backend', '.status.backend');
const server = column('Server', '.status.server.endpoint');
const indexBlobs = { ...column('IndexBlobs', '.status.storageStats.indexBlobCount', 'integer'), priority: 1 };
const repository = column('Repository', '.spec.repository.name');
const source = column('Source', '.spec.sourceRef.name');
const schedule = column('Schedule', '.spec.schedule.cron');
const lastReplicated = column('Last', '.status.lastReplicated', 'date');
const age = column('Age', '.metadata.creationTimestamp', 'date');

export const catalog: Record<KopiurKind, Entry> = {
  Repository: {
    description: 'A kopia repository that belongs to one namespace.',
    shortName: 'kopiarepo',
    columns: [phase, backend, server, indexBlobs, age],
  },
  ClusterRepository: {
    description: 'A kopia repository that several namespaces share.',
    shortName: 'kopiacrepo',
    columns: [
      phase,
      backend,
      column('Namespaces', '.status.allowedNamespaceCount', 'integer'),
      server,
      indexBlobs,
      age,
    ],
  },
  SnapshotPolicy: {
    description: 'Which volumes to back up, where to, and how long to keep them. Schedules and Snapshots run it.',
    shortName: 'kopiasp',
    columns: [
      repository,
      column('Repositories', '.status.repositorySummary'),
      column('Last-Snapshot', '.status.lastSuccessfulSnapshot', 'date'),
      column('Last-Verified', '.status.lastVerified', 'date'),
      column('Suspended', '.spec.suspend', 'boolean'),
      column('Last-Result', '.status.lastResult'),
      column('Size', '.status.lastSize'),
      age,
    ],
  },
  Snapshot: {
    description: 'A request for one backup, which then stands for the result in the repository.',
    shortName: 'kopiasnap',
    columns: [
      phase,
      column('Origin', '.status.origin'),
      column('Snapshot', '.status.snapshot.kopiaSnapshotID'),
      column('Source', '.spec.source.target.pvc.name'),
      column('Policy', '.spec.policyRef.name'),
      column('Size', '.status.stats.sizeBytes', 'integer'),
      age,
    ],
    selectableFields: ['.status.phase', '.spec.policyRef.name'],
  },
  SnapshotSchedule: {
    description: 'Creates Snapshots of one or more policies on a cron.',
    shortName: 'kopiasched',
    columns: [
      column('Config', '.spec.policyRef.name'),
      schedule,
      column('Suspended', '.spec.schedule.suspend', 'boolean'),
      age,
    ],
  },
  Restore: {
    description: 'Writes the files of a kopia snapshot to a claim.',
    shortName: 'kopiarestore',
    columns: [
      phase,
      column('Source', '.status.sourceKind'),
      column('Policy', '.spec.source.fromPolicy.name'),
      // A volume that started empty is Completed too.
      column('Result', '.status.conditions[?(@.type=="Ready")].reason'),
      age,
    ],
  },
  Maintenance: {
    description: "Runs kopia's maintenance on a repository, on a cron.",
    shortName: 'kopiamaint',
    columns: [repository, column('Owner', '.status.ownership.owner'), age],
  },
  RepositoryReplication: {
    description: 'Keeps a blob-for-blob mirror of a repository on other storage.',
    shortName: 'kopiarepl',
    columns: [source, column('Destination', '.status.destinationBackend'), schedule, lastReplicated, age],
  },
  SnapshotReplication: {
    description: 'Copies chosen snapshots from one repository into another, on a cron.',
    shortName: 'kopiasrepl',
    columns: [source, column('Destination', '.spec.destinationRef.name'), schedule, phase, lastReplicated, age],
  },
};
