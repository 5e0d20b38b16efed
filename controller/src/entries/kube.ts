// The CLI's way to the API server: the client, and what stored objects say. Every cluster command loads all of it.
export { type Api, ApiError, addressOf, describe, hasStatus, listAll } from '../kube/api.ts';
export { createApi } from '../kube/client.ts';
export { containerState, containers } from '../kube/containers.ts';
export { doomOf, endOf, hasFinished, PASS_SELECTOR } from '../kube/jobs.ts';
export { loadConfig } from '../kube/kubeconfig.ts';
export type {
  AnyRepository,
  Job,
  KopiurObject,
  ObjectOf,
  ObjectOfKind,
  Pod,
  Snapshot,
  SnapshotPolicy,
  SnapshotSchedule,
  Unsaved,
} from '../kube/objects.ts';
export { openTransport, type Request, type Transport } from '../kube/transport.ts';
export { holdNotices, type Level, lostSnapshots, type Notice, noticesOf } from '../metrics/notices.ts';
export { isSafetyBackup } from '../model/claims/rollbacks.ts';
export { countedRuns, neverRan, type Run } from '../model/history/freshness.ts';
export { isPinned } from '../model/history/pins.ts';
export { endTimeOf, newestFirst, placeInHistory } from '../model/history/records.ts';
export { type Summary, summarize } from '../model/history/summary.ts';
export { policyNameOf, repositoryKeyOfSnapshot, repositoryRefOfSnapshot } from '../model/references.ts';
export { conditionOf } from '../pass/conditions.ts';
export { outdatedCrds } from '../pass/crds.ts';
export { recall } from '../pass/draft.ts';
export { CLOCK_OFFSET } from '../pass/lease.ts';
export { isOwnedBy } from '../pass/plan.ts';
export { timestamp } from '../pass/round.ts';
export type { Unreadable } from '../pass/shelf.ts';
export { managedNamespace, parseSettings, SETTINGS_ENV, type Settings, WARM_LIMIT_ENV } from '../settings.ts';
export { abandonedNote } from '../volumes/abandoned.ts';
