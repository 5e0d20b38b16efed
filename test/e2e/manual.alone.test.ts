// The task pages of the manual that break, remove or install the operator.
import { annotations } from '@kopiur/shared/names';
import { expect } from 'vitest';
import { applyChart, helm, untilWebhookAnswers } from '../cluster/chart.ts';
import { extendedScenario, isTrue, SYSTEM_NAMESPACE } from '../cluster/scenario.ts';
import { inOwnNamespace, openReader } from './manual-reader.ts';

async function backUp(s) {
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'one' }), s.policy()]);
  await s.backup('first');
}

extendedScenario("the manual's steps mend the webhook, and free a namespace that is stuck", async (s) => {
  const reader = await openReader(s);
  const hook = { name: 'validate.kopiur.home-operations.com' };
  const patchWebhook = (fields) =>
    s.kubectl([
      ...['patch', 'validatingwebhookconfiguration', 'kopiur-validating'],
      ...['-p', JSON.stringify({ webhooks: [{ ...hook, ...fields }] })],
    ]);
  const tryPolicy = () => s.policy('another', { sources: [{ pvc: { name: 'other' } }] });
  async function loseTrust() {
    await patchWebhook({ clientConfig: { caBundle: null } });
    const error = () => s.create({ kind: 'Snapshot', metadata: { name: 'probe' }, spec: {} }, { dryRun: 'All' });
    await s.wait('a refusal', () =>
      expect(error())
        .rejects.toThrow(/failed calling webhook.*x509/)
        .then(() => true),
    );
  }
  s.cleanup(async () => {
    await patchWebhook({ failurePolicy: 'Fail' });
    await s.pass();
    // The scenario's own namespace is gone by then.
    await untilWebhookAnswers(s.in(SYSTEM_NAMESPACE));
  });
  await backUp(s);

  await s.withoutPasses(() =>
    reader.follow('docs/troubleshooting.md', {
      async 'Find the cause'(run) {
        await expect(run()).rejects.toMatchObject({ exitCode: 1, stdout: expect.stringMatching(/CronJob.*suspended/) });
      },
      'Nothing happens': async (run) => expect(await run()).toContain('pass completed'),
      async 'Renew the certificate'(run) {
        await loseTrust();
        await run();
        await untilWebhookAnswers(s);
      },
      async 'Work without the webhook'(run) {
        await loseTrust();
        await run();
        await s.wait('a policy to be admitted', tryPolicy);
      },
      async 'A namespace is stuck in Terminating'(run) {
        await s.delete('Namespace', s.namespace);
        await s.wait(
          'the Snapshot to be held',
          async () => (await s.get('Snapshot', 'first')).metadata.deletionTimestamp,
        );
        expect(await run()).toMatch(/^first /m);
      },
      async 'Keep the backups'(run) {
        await run();
        expect((await s.get('Snapshot', 'first')).metadata.annotations).toHaveProperty([
          annotations.skipSnapshotCleanup,
        ]);
      },
      async 'Remove the finalizers'(run) {
        await run();
        await s.untilGone('Namespace', s.namespace);
      },
    }),
  );
  expect(await s.manifests()).toHaveLength(1);
});

extendedScenario(
  'the manual removes the operator for good with the data kept, installs it and upgrades it',
  async (s) => {
    const reader = await openReader(s);
    const values = JSON.parse((await helm('get', 'values', 'kopiur', '--output=json')).stdout);
    s.cleanup(() => applyChart(values).then(() => untilWebhookAnswers(s)));
    await backUp(s);
    await s.object('SnapshotSchedule', 'rare', { policyRef: { name: 'app' }, schedule: { cron: '0 0 29 2 *' } });
    const toCopy = { source: { fromPolicy: { name: 'app' } }, target: { pvc: { name: 'copy', capacity: '1Gi' } } };
    await s.restore('back', toCopy);

    await reader.follow('docs/uninstall.md', {
      async '1. Stop the backups'(run) {
        await run(inOwnNamespace(s));
        expect((await s.get('SnapshotSchedule', 'rare')).spec.schedule.suspend).toBe(true);
      },
      async '2. Keep what a restore needs'(run) {
        await run();
        expect(await reader.file('kopiur-objects.yaml')).toContain(`bucket: ${s.bucket}`);
      },
    });
    expect(await reader.sh('kubectl get crd -o name')).not.toContain('kopiur');
    const ownPods = () => s.in(SYSTEM_NAMESPACE).list('Pod', { labelSelector: 'app.kubernetes.io/instance=kopiur' });
    await s.wait("the operator's pods to go", async () => (await ownPods()).length === 0);

    await reader.follow('docs/install.md');
    // With the chart's defaults passes stay warm for minutes, and leave no gap for one that a test starts.
    await s.wait('the first pass', async () =>
      (await s.in(SYSTEM_NAMESPACE).list('Job')).some(
        (job) => job.metadata.name.includes('first-pass') && isTrue(job, 'Complete'),
      ),
    );
    expect(await s.manifests()).toHaveLength(1);
    for (const claim of ['data', 'copy']) expect(await s.files(claim)).toEqual({ 'a.txt': 'one' });
  },
);
