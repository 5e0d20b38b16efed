import { hasStatus } from '@kopiur/controller/kube';
import { messageOf } from '@kopiur/shared/log';
import type { Cluster } from '../../cluster/connect.ts';
import { takeInventory } from '../../cluster/inventory.ts';
import { findController } from '../../cluster/operator.ts';
import { type Check, fail, notPermitted, type Patient, type Symptom } from './check.ts';
import {
  clocksAgree,
  crdsInstalled,
  noOldStreamRights,
  noOldWebhooks,
  noResidentController,
  passesRun,
  passPodsAreWell,
  webhookDenies,
  webhookRuns,
} from './install.ts';
import { fenceInstalled } from './rollbacks.ts';
import { noStorageWaits } from './storage.ts';
import {
  noRecentFailures,
  nothingLostOrHeld,
  nothingStuck,
  noWarningEvents,
  receiverSecretsPresent,
  repositoriesReady,
  secretsPresent,
} from './work.ts';

const CHECKS: Record<string, Check[]> = {
  'CRDs installed': [crdsInstalled],
  'controller running': [
    passesRun,
    passPodsAreWell,
    clocksAgree,
    noResidentController,
    noOldWebhooks,
    noOldStreamRights,
    fenceInstalled,
  ],
  'webhook running': [webhookRuns],
  'webhook admission (live dry-run probe)': [webhookDenies],
  'repositories ready': [repositoriesReady],
  'credential secrets present': [secretsPresent, receiverSecretsPresent],
  'no lost, held or doubtful backups': [nothingLostOrHeld],
  'no blocked or stuck work': [nothingStuck, noStorageWaits],
  'no recent failed snapshots/restores': [noRecentFailures],
  'recent warning events': [noWarningEvents],
};

const WORST_FIRST = ['fail', 'warn', 'note'];

export interface Result {
  check: string;
  level: 'ok' | 'warn' | 'fail';
  symptoms: Symptom[];
}

export async function diagnose(
  cluster: Cluster,
  scope: Omit<Patient, 'cluster' | 'controller' | 'inventory'>,
): Promise<Result[]> {
  // Ten checks that each time out would say no more than this one request.
  await cluster.transport.json({ path: '/api/v1' });
  const controller = lazy(() => findController(cluster));
  const inventory = lazy(() => takeInventory(cluster, scope.namespace));
  const patient = { ...scope, cluster, controller, inventory };
  return Promise.all(Object.entries(CHECKS).map(([title, checks]) => resultOf(title, checks, patient)));
}

function lazy<Value>(make: () => Promise<Value>): () => Promise<Value> {
  let made: Promise<Value> | undefined;
  return () => (made ??= make());
}

/** A check that could not look never passes. */
async function resultOf(title: string, checks: Check[], patient: Patient): Promise<Result> {
  const unable = (failure: unknown): Symptom[] =>
    hasStatus(failure, 403)
      ? notPermitted(failure.message)
      : fail(messageOf(failure), 'Mend that, and run doctor again.');
  const all = (await Promise.all(checks.map((check) => check(patient).catch(unable)))).flat();
  const distinct = [...new Map(all.map((symptom) => [symptom.why, symptom])).values()];
  const symptoms = distinct.sort((a, b) => WORST_FIRST.indexOf(a.level) - WORST_FIRST.indexOf(b.level));
  const worst = symptoms[0]?.level ?? 'note';
  return { check: title, level: worst === 'note' ? 'ok' : worst, symptoms };
}
