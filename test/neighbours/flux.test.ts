// The operator's life under the real Flux, from the README's install to the commits of docs/uninstall.md.
import { cp, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { execa } from 'execa';
import { expect } from 'vitest';
import { parse, stringify } from 'yaml';
import { installCrds } from '../cluster/api-server.ts';
import { untilWebhookAnswers } from '../cluster/chart.ts';
import { clusterPath } from '../cluster/layout.ts';
import { condition, SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';
import { blocksOf } from '../conformance/pages.ts';
import { projectRoot } from '../tools/tools.ts';
import { fromManual, kopiur, kustomization, startFlux } from './flux.ts';
import * as repo from './flux-app.ts';

const FILES = { 'page.txt': 'one' };
const dependsOn = (name) => ({ dependsOn: [{ name }] });
const stateOf = async (kube, kind, name) => {
  const { status, reason } = condition(await kube.get(kind, name), 'Ready') ?? {};
  return `${status}/${reason}`;
};

function operatorFiles({ flux, nfs }, version) {
  const { namespace, chart, release } = flux.operator(version, {
    values: repo.values(nfs),
    driftDetection: { mode: 'enabled' },
  });
  return { 'operator/namespace.yaml': [namespace], 'operator/release.yaml': [chart, release] };
}

function wiki({ app }) {
  const backedUp = { components: ['../backup'], postBuild: { substitute: { APP: 'wiki' } } };
  return kustomization('wiki', { targetNamespace: app.namespace, ...backedUp, ...dependsOn('repository') });
}

/** Each look at an object comes straight after Flux has called it healthy. */
async function install(world) {
  const { s, app, flux } = world;
  await Promise.all([flux.publish('0.1.0'), installCrds(s, repo.MONITORING_CRDS), s.keys()]);
  const files = {
    'cluster/operator.yaml': [kustomization('operator')],
    'cluster/repository.yaml': [kustomization('repository', dependsOn('operator'))],
    'repository/nas.yaml': [repo.clusterRepository(s)],
    ...operatorFiles(world, '0.1.0'),
  };
  await flux.commit('Install the operator', files, ['operator', 'repository']);
  expect.soft(await stateOf(s, 'ClusterRepository', 'nas')).toMatch(/^True/);

  await flux.commit('Add an app that has no backup yet', { 'cluster/wiki.yaml': [wiki(world)], ...repo.APP_FILES }, [
    'wiki',
  ]);
  expect.soft(await stateOf(app, 'Restore', 'wiki')).toBe('True/NoSnapshotContinue');
  await app.write('wiki', FILES);
  const { status } = await app.backup('first', { policyRef: { name: 'wiki' } });
  return status.snapshot.kopiaSnapshotID;
}

async function addOtherKinds({ s, app, flux }) {
  const far = s.repositorySpec({ bucket: await s.newBucket('far') });
  const { backend } = s.repositorySpec({ bucket: await s.newBucket('mirror') });
  const schedule = { cron: repo.NEVER };
  const snapshot = kopiur('Snapshot', 'from-git', { policyRef: { name: 'wiki' }, deletionPolicy: 'Retain' });
  const objects = [
    kopiur('Repository', 'far', far),
    kopiur('Maintenance', 'far', {
      repository: { name: 'far' },
      schedule: { quick: schedule, full: schedule },
      ownership: { owner: 'test', takeoverPolicy: 'Force' },
    }),
    kopiur('RepositoryReplication', 'mirror', { sourceRef: { name: 'far' }, destination: backend, schedule }),
    kopiur('SnapshotReplication', 'copies', { sourceRef: repo.SHARED, destinationRef: { name: 'far' }, schedule }),
  ];
  for (const { metadata } of objects) metadata.namespace = s.namespace;
  snapshot.metadata.namespace = app.namespace;
  const [{ spec: checks }] = fromManual('docs/flux-argo.md', 'healthCheckExprs');
  const files = {
    'cluster/others.yaml': [
      kustomization('others'),
      kustomization('idle', { targetNamespace: app.namespace, ...checks }),
    ],
    'others/all.yaml': [...objects, snapshot],
    'idle/all.yaml': [repo.policy('paused', { suspend: true }), repo.populator('paused')],
  };
  await flux.commit('Add the other kinds', files, ['idle', 'others']);
  for (const { kind, metadata } of [...objects, snapshot])
    expect.soft(await stateOf(s.in(metadata.namespace), kind, metadata.name), kind).toMatch(/^True/);
  expect.soft(await stateOf(app, 'SnapshotPolicy', 'paused')).toBe('False/Suspended');
  expect.soft(await stateOf(app, 'Restore', 'paused')).toBe('False/AwaitingPvcDataSourceRef');
}

async function upgrade(world) {
  const { s, flux } = world;
  const root = await mkdtemp(clusterPath('next-'));
  await cp(path.join(projectRoot, 'deploy/chart'), path.join(root, 'deploy/chart'), { recursive: true });
  const file = path.join(root, 'deploy/chart/crds/snapshots.yaml');
  const crd = parse(await readFile(file, 'utf8'));
  const fieldsOf = ({ spec }) => spec.versions[0].schema.openAPIV3Schema.properties.spec.properties;
  fieldsOf(crd).later = { type: 'string' };
  await writeFile(file, stringify(crd, { version: '1.1' }));
  await flux.publish('0.2.0', root);

  const before = await s.get('CustomResourceDefinition', crd.metadata.name);
  await flux.commit('Upgrade the operator', operatorFiles(world, '0.2.0'), ['operator']);
  await flux.untilReleased('0.2.0');
  const after = await s.get('CustomResourceDefinition', crd.metadata.name);
  expect([after.metadata.uid, fieldsOf(after).later]).toEqual([before.metadata.uid, { type: 'string' }]);
  await untilWebhookAnswers(s);
}

async function expectNoDrift({ s, flux }) {
  const system = s.in(SYSTEM_NAMESPACE);
  const drifts = async () => (await system.list('Event')).filter(({ reason }) => reason === 'DriftDetected');
  const { length: seen } = await flux.log('kustomize-controller');
  await s.pass();
  await flux.reconcile('HelmRelease', 'kopiur');
  for (const name of ['operator', 'repository', 'wiki', 'others']) await flux.reconcile('Kustomization', name);
  const lines = (await flux.log('kustomize-controller')).slice(seen).split('\n');
  const applies = lines.filter((line) => line.includes('"msg":"server-side apply'));
  const outcomes = applies.flatMap((line) => Object.entries(JSON.parse(line).output));
  expect.soft(outcomes.map(([name]) => name.split('/')[0])).toEqual(expect.arrayContaining([...KOPIUR_KINDS]));
  expect.soft(outcomes.filter(([, outcome]) => outcome !== 'unchanged')).toEqual([]);
  expect.soft(await drifts()).toEqual([]);

  // Flux does look.
  await system.patch('CronJob', 'kopiur-controller', { spec: { failedJobsHistoryLimit: 9 } });
  await flux.reconcile('HelmRelease', 'kopiur');
  const { note } = await s.wait('the drift to be seen', async () => (await drifts())[0], { seconds: 60 });
  expect.soft(note.match(/^\w+(?=\/\S+ (changed|removed))/gm)).toEqual(['CronJob']);
}

async function pruneAndBringBack(world, id) {
  const { s, app, flux } = world;
  await flux.commit('Remove the app', { 'cluster/wiki.yaml': null, 'cluster/others.yaml': null }, []);
  const left = async () =>
    Promise.all(['Snapshot', 'SnapshotPolicy', 'Restore', 'PersistentVolumeClaim'].map((kind) => app.list(kind)));
  await s.until('the app to go', async () => {
    // A scan may find the kept backups again meanwhile.
    const ours = (await left()).flat().filter(({ status }) => status.origin !== 'discovered');
    expect(ours.map(({ kind, metadata }) => `${kind}/${metadata.name}`)).toEqual([]);
    return true;
  });
  expect((await s.manifests()).map((each) => each.id)).toContain(id);

  await flux.commit('Bring the app back', { 'cluster/wiki.yaml': [wiki(world)] }, ['wiki']);
  expect.soft(await stateOf(app, 'Restore', 'wiki')).toBe('True/RestoreSucceeded');
  expect(await app.files('wiki')).toEqual(FILES);
}

async function leave({ s, app, flux }) {
  const other = await s.otherNamespace('other');
  await other.apply(repo.policy('blog'));
  await app.backup('last', { policyRef: { name: 'wiki' } });
  await flux.commit('Suspend the schedules', { 'backup/schedule.yaml': [repo.schedule({ suspend: true })] }, ['wiki']);
  expect((await other.get('SnapshotPolicy', 'blog')).metadata.finalizers).toHaveLength(1);
  const [backups, claim] = await Promise.all([s.manifests(), app.get('PersistentVolumeClaim', 'wiki')]);

  await flux.commit('Remove the operator', { 'operator/release.yaml': null }, ['operator']);
  await s.wait('the HelmRelease to go', () =>
    flux.get('HelmRelease', 'kopiur').then(
      () => false,
      ({ code }) => code === 404,
    ),
  );
  await other.delete('Namespace', other.namespace);

  const [{ metadata }] = fromManual('docs/uninstall.md', 'IfNotPresent');
  const files = {
    'backup/kustomization.yaml': [repo.component('claim.yaml')],
    'backup/claim.yaml': [repo.claim({}, metadata)],
    'repository/nas.yaml': [],
  };
  await flux.commit('Remove the Kopiur objects', files, ['repository', 'wiki']);
  const { text } = blocksOf('docs/uninstall.md').find(({ heading }) => heading === 'Last, the CRDs');
  await execa('bash', ['-ec', text], { timeout: 120_000 });

  await s.wait('a namespace with a policy to go', async () => !(await s.get('Namespace', other.namespace)));
  expect((await s.kubectl(['get', 'crds,clusterroles,validatingwebhookconfigurations'])).stdout).not.toContain(
    'kopiur',
  );
  await flux.reconcile('Kustomization', 'wiki');
  const kept = await app.get('PersistentVolumeClaim', 'wiki');
  expect([kept.metadata.uid, kept.metadata.deletionTimestamp]).toEqual([claim.metadata.uid, undefined]);
  expect(await app.files('wiki')).toEqual(FILES);
  expect(await s.manifests()).toEqual(backups);
}

scenario('Flux installs, deploys, upgrades with no drift, prunes and leaves, and the data stays', async (s) => {
  const world = { s, app: await s.otherNamespace('app'), nfs: await s.nfs(), flux: await startFlux(s) };
  const id = await install(world);
  await addOtherKinds(world);
  await upgrade(world);
  await expectNoDrift(world);
  await pruneAndBringBack(world, id);
  await leave(world);
});
