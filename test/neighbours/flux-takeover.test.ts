// The commits of docs/takeover.md under the real Flux. A chart that holds its CRDs stands in for the Rust operator's.
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { execa } from 'execa';
import { expect } from 'vitest';
import { stream } from '../../cli/src/testing/manifests.ts';
import { pushChart } from '../../deploy/release/chart.mjs';
import { crdsIn } from '../cluster/api-server.ts';
import { helm } from '../cluster/chart.ts';
import { clusterPath } from '../cluster/layout.ts';
import { SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';
import { blocksOf } from '../conformance/pages.ts';
import { leaveRustState } from '../e2e/rust-state.ts';
import { projectRoot } from '../tools/tools.ts';
import { fromManual, kopiur, kustomization, startFlux } from './flux.ts';

const PAGE = 'docs/takeover.md';

/** Its Deployment has our name and another selector, which no upgrade in place could change. */
async function publishOldChart(registry) {
  const crds = await crdsIn(path.join(projectRoot, 'crds'));
  for (const { metadata, spec } of crds) {
    delete metadata.annotations;
    delete spec.versions[0].schema.openAPIV3Schema.properties.status.default;
  }
  const [metadata, labels] = [{ name: 'kopiur-webhook' }, { old: 'true' }];
  const template = { metadata: { labels }, spec: { containers: [{ name: 'old', image: 'localhost/old' }] } };
  const files = {
    'Chart.yaml': stream({ apiVersion: 'v2', name: 'kopiur', version: '0.11.1' }),
    'definitions.yaml': stream(...crds),
    'templates/crds.yaml': '{{ .Files.Get "definitions.yaml" }}',
    'templates/operator.yaml': stream(
      {
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata,
        spec: { replicas: 0, selector: { matchLabels: labels }, template },
      },
      { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'MutatingWebhookConfiguration', metadata },
      { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'password' } },
    ),
  };
  await mkdir(clusterPath('old/templates'), { recursive: true });
  for (const [name, text] of Object.entries(files)) await writeFile(clusterPath('old', name), text);
  await helm('package', clusterPath('old'), '--destination', clusterPath());
  await pushChart(clusterPath('kopiur-0.11.1.tgz'), registry.address, { plainHttp: true });
}

async function runChecks(heading) {
  const { text } = blocksOf(PAGE).find((block) => block.heading === heading && block.language === 'sh');
  const { stdout, stderr } = await execa('bash', ['-c', text], { reject: false });
  expect(stderr).toBe('');
  return stdout;
}

scenario("Flux takes over from a release that holds its CRDs, and the old operator's history goes on", async (s) => {
  const flux = await startFlux(s);
  await Promise.all([publishOldChart(flux.registry), flux.publish('0.1.0')]);
  const old = flux.operator('0.11.1');
  const before = {
    'cluster/operator.yaml': [kustomization('operator')],
    'operator/namespace.yaml': [old.namespace],
    'operator/release.yaml': [old.chart, old.release],
  };
  await flux.commit('Install the old operator', before, ['operator']);
  const [left] = await Promise.all([leaveRustState(s), s.claim('data', { 'a.txt': 'today' })]);
  const { spec: nightly } = await s.get('SnapshotSchedule', 'nightly');
  const schedule = (suspend) => ({
    'app/schedule.yaml': [
      kopiur('SnapshotSchedule', 'nightly', { ...nightly, schedule: { ...nightly.schedule, suspend } }),
    ],
  });
  const app = (wait) => ({ 'cluster/app.yaml': [kustomization('app', { targetNamespace: s.namespace, wait })] });
  const survivors = async () => {
    const objects = (await Promise.all(KOPIUR_KINDS.map((kind) => s.list(kind)))).flat();
    return objects.filter(({ metadata }) => !metadata.deletionTimestamp).map(({ metadata }) => metadata.uid);
  };
  const objects = await survivors();

  const [{ spec: keep }] = fromManual(PAGE, 'postRenderers');
  const guarded = {
    'operator/release.yaml': [old.chart, flux.operator('0.11.1', keep).release],
    ...schedule(true),
    ...app(false),
  };
  await flux.commit('Keep what the old release holds', guarded, ['operator', 'app']);
  const counts = await runChecks('Commit 1: protect what the release holds');
  expect(counts.match(/\d+/g)).toEqual(['9', '10']);

  await flux.commit('Remove the old operator', { 'operator/release.yaml': null }, ['operator']);
  await s.wait('the old operator to go', async () => (await runChecks('Commit 2: remove the Rust operator')) === '', {
    seconds: 120,
  });
  expect(await survivors()).toEqual(objects);
  expect(await s.in(SYSTEM_NAMESPACE).get('Secret', 'password')).toBeDefined();

  const ours = flux.operator('0.1.0');
  await flux.commit('Install kopiur-ts', { 'operator/release.yaml': [ours.chart, ours.release] }, ['operator']);
  await flux.untilReleased('0.1.0');
  await flux.commit('Resume the schedules', { ...schedule(false), ...app(true) }, ['app']);

  await s.untilPhase('Snapshot', left.names[1], 'Succeeded');
  const target = { pvc: { name: 'copy', capacity: '1Gi' } };
  const [today] = await Promise.all([
    s.backup('today'),
    s.restore('back', { source: { snapshotRef: { name: left.names[0] } }, target }),
  ]);
  expect(await s.files('copy')).toEqual({ 'a.txt': 'older' });
  expect(await survivors()).toEqual(expect.arrayContaining(objects));
  expect((await s.manifests()).map(({ id }) => id)).toEqual([...left.ids, today.status.snapshot.kopiaSnapshotID]);
});
