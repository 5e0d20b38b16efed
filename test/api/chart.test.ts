// What the chart renders. chart-install.test.ts gives it to a real API server.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { KOPIUR_KINDS } from '@kopiur/shared/api';
import { resources } from '@kopiur/shared/resources';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { parseSettings, WARM_LIMIT_ENV } from '../../controller/src/settings.ts';
import { projectRoot } from '../tools/tools.ts';
import { chartPath, helm, passOf, render, template } from '../webhook/chart.ts';

const read = (file) => readFileSync(path.join(projectRoot, file), 'utf8');
const settingsOf = (chart) => parseSettings(passOf(chart).settings);
const webhookPod = ({ find }) => find('Deployment').spec.template;
const registration = ({ find }) => find('ValidatingWebhookConfiguration').webhooks[0];
const notes = async (values) =>
  (await helm(['install', 'kopiur', chartPath, '--dry-run=client'], values)).split('\nNOTES:\n')[1];

describe('the chart', () => {
  it('has the version of the package', () => {
    const { version } = JSON.parse(read('package.json'));
    expect(parse(read('deploy/chart/Chart.yaml'))).toMatchObject({ version, appVersion: version });
  });

  it('lets no pass hold up the next or stay for ever, validates all nine kinds, and has no Helm hook', async () => {
    const chart = await render();
    expect(chart.find('CronJob', 'kopiur-controller').spec).toMatchObject({
      schedule: '* * * * *',
      concurrencyPolicy: 'Allow',
      jobTemplate: { spec: { activeDeadlineSeconds: 300, ttlSecondsAfterFinished: 600 } },
    });
    const firstPass = structuredClone(passOf(chart).pod);
    firstPass.spec.containers[0].env.push({ name: WARM_LIMIT_ENV, value: '60' });
    expect(chart.find('Job').spec.template).toEqual(firstPass);
    expect(registration(chart).rules[0].resources.sort()).toEqual(
      KOPIUR_KINDS.map((kind) => resources[kind].plural).sort(),
    );
    expect(JSON.stringify(chart.objects)).not.toContain('helm.sh/hook');
  });

  it.each([
    [{}, { staySeconds: 90, warmSeconds: 300, standby: false }, 300],
    [{ standby: true, warmSeconds: 0, staySeconds: 0 }, { staySeconds: 0, warmSeconds: 0, standby: true }, 300],
    [{ schedule: '*/10 * * * *' }, { staySeconds: 630 }, 690],
    [{ deadlineSeconds: 100 }, { staySeconds: 70 }, 100],
  ])('lets a pass stay for the next, within its deadline, given %j', async (pass, settings, deadline) => {
    const chart = await render({ pass });
    expect(settingsOf(chart)).toMatchObject(settings);
    expect(chart.find('CronJob', 'kopiur-controller').spec.jobTemplate.spec.activeDeadlineSeconds).toBe(deadline);
  });

  it('lets a namespaced install get its own Namespace for streams, and only when asked', async () => {
    const rulesWith = async (values) =>
      (await render({ installScope: 'namespaced', ...values })).objects
        .flatMap(({ rules = [] }) => rules)
        .filter((rule) => rule.resources.includes('namespaces'));
    expect(await rulesWith({})).toEqual([]);
    expect(await rulesWith({ rbacNamespaceReadForStreamSources: true })).toEqual([
      { apiGroups: [''], resources: ['namespaces'], resourceNames: ['kopiur-system'], verbs: ['get'] },
    ]);
  });

  it('gives the pass a heartbeat URL, or one from a Secret that may be missing', async () => {
    const envOf = async (heartbeat) => passOf(await render({ heartbeat })).pod.spec.containers[0].env.slice(1);
    const [url, urlSecretRef] = ['https://checks.test/$(A)', { name: 'beat' }];
    expect(await envOf({ url })).toEqual([{ name: 'KOPIUR_HEARTBEAT_URL', value: 'https://checks.test/$$(A)' }]);
    expect((await envOf({ urlSecretRef }))[0].valueFrom.secretKeyRef).toEqual({
      name: 'beat',
      key: 'url',
      optional: true,
    });
    await expect(envOf({ url, urlSecretRef })).rejects.toThrow('Keep one of them');
  });

  it('gives the controller each of its settings, in a form that the kubelet leaves alone', async () => {
    const mover = {
      extraVolumes: [{ name: 'repo', nfs: { server: 'nas', path: '/$(HOME)/$$' } }],
      extraVolumeMounts: [{ name: 'repo', mountPath: '/repo' }],
    };
    const values = {
      image: { repository: 'registry.test/kopiur', tag: 20260301, pullPolicy: 'Always' },
      imagePullSecrets: [{ name: 'pull' }],
      pass: { schedule: '*/5 * * * *', budgetSeconds: 200 },
      features: { credentialProjection: { enabled: true } },
      maxConcurrentJobs: 3,
      maxConcurrentDeleteJobs: 1,
      logging: { level: 'debug', format: 'json' },
      metrics: { pushUrl: 'http://gateway:9091/metrics/job/kopiur' },
      mover,
    };
    const chart = await render(values, { release: 'backups', namespace: 'ops' });
    const host = 'backups-kopiur-webhook.ops.svc';
    expect(passOf(chart).settings).not.toContain('$');
    expect(settingsOf(chart)).toEqual({
      namespace: 'ops',
      scope: 'cluster',
      leaseName: 'backups-kopiur-controller',
      budgetSeconds: 200,
      periodSeconds: 300,
      staySeconds: 330,
      warmSeconds: 300,
      standby: false,
      mover: {
        ...mover,
        image: 'registry.test/kopiur:20260301',
        imagePullPolicy: 'Always',
        imagePullSecrets: [{ name: 'pull' }],
      },
      hookServiceAccount: 'backups-kopiur-hook',
      features: { credentialProjection: true, kopiaUi: false, stopApps: false },
      maxConcurrentJobs: 3,
      maxJobsPerNamespace: 0,
      maxConcurrentDeleteJobs: 1,
      logging: values.logging,
      webhookCertificate: {
        secretName: 'backups-kopiur-webhook-tls',
        configurationName: chart.find('ValidatingWebhookConfiguration').metadata.name,
        dnsNames: [host, `${host}.cluster.local`],
      },
      metrics: { configMapName: 'backups-kopiur-metrics', pushUrl: values.metrics.pushUrl },
    });
  });

  it('lets a digest win, but not for an image that has a tag of its own', async () => {
    const digest = `sha256:${'a'.repeat(64)}`;
    const chart = await render({ image: { repository: 'r', tag: '1', digest }, webhook: { image: { tag: '2' } } });
    expect(passOf(chart).pod.spec.containers[0].image).toBe(`r@${digest}`);
    expect(settingsOf(chart).mover.image).toBe(`r@${digest}`);
    expect(webhookPod(chart).spec.containers[0].image).toBe('r:2');
  });

  it("falls back on global values, and keeps the labels that find a pod out of the user's reach", async () => {
    const chart = await render({
      global: { nodeSelector: { pool: 'all' }, podLabels: { team: 'a' }, imagePullSecrets: [{ name: 'pull' }] },
      nodeSelector: { pool: 'batch' },
      webhook: { podLabels: { 'app.kubernetes.io/component': 'other' } },
    });
    expect(passOf(chart).pod.spec.nodeSelector).toEqual({ pool: 'batch' });
    expect(webhookPod(chart)).toMatchObject({
      metadata: { labels: { team: 'a', 'app.kubernetes.io/component': 'webhook' } },
      spec: { nodeSelector: { pool: 'all' }, imagePullSecrets: [{ name: 'pull' }] },
    });
  });

  it('names the first pass anew when its pod changes, even at the same revision', async () => {
    const [one, other] = await Promise.all([render(), render({ image: { tag: 'next' } })]);
    expect(one.find('Job').metadata.name).toMatch(/^kopiur-first-pass-1-/);
    expect(other.find('Job').metadata.name).not.toBe(one.find('Job').metadata.name);
  });

  it("accepts values written for the Rust operator's chart, and names those that do nothing", async () => {
    const inert = {
      replicaCount: 2,
      leaderElection: { enabled: true },
      workerThreads: 4,
      streamingLists: false,
      reconcileConcurrency: 8,
      podDisruptionBudget: { enabled: true },
      extraArgs: ['--verbose'],
      extraVolumes: [{ name: 'backups', emptyDir: {} }],
      extraVolumeMounts: [{ name: 'backups', mountPath: '/backups' }],
      observability: { otlp: { enabled: true } },
    };
    const text = await notes({ ...inert, podSecurityContext: { fsGroup: 2000 } });
    for (const key of Object.keys(inert)) expect(text).toContain(`\n  ${key}\n`);
    expect(await notes({})).not.toContain('no effect');
  });

  it.each([
    [{ instalScope: 'cluster' }, 'instalScope'],
    [{ logging: { level: 'loud,kopia=debug' } }, 'level'],
    [{ webhook: { timeoutSeconds: 31 } }, 'timeoutSeconds'],
    [{ webhook: { tls: { mode: 'manual' } } }, 'Set webhook.caBundle'],
    [{ webhook: { caBundle: 'AAAA' } }, 'would be overwritten'],
    [{ webhook: { hosting: 'knative' } }, 'Set webhook.url'],
    [{ webhook: { url: 'https://hook.test/validate' } }, 'no effect on a standalone webhook'],
    [{ webhook: { port: 8081 } }, 'Change one of them'],
    [{ pass: { schedule: '0 * * * *' } }, 'Set pass.periodSeconds'],
    [{ pass: { deadlineSeconds: 30 } }, 'must be above pass.budgetSeconds'],
    [{ pass: { deadlineSeconds: 100, staySeconds: 90 } }, '30 seconds below pass.deadlineSeconds'],
  ])('refuses %j', async (values, message) => {
    await expect(template(values)).rejects.toThrow(message);
  });
});

describe("the Rust operator's values", () => {
  const probes = async (webhook) => webhookPod(await render({ webhook })).spec.containers[0];

  it('each take effect, or are named in the notes', async () => {
    const values = {
      serviceAccount: { automount: false },
      logging: { level: 'warn, kopia=debug,hyper=off' },
      monitoring: {
        serviceMonitor: { enabled: true, labels: { team: 'a' } },
        dashboards: { enabled: true, namespace: 'grafana', grafanaOperator: { enabled: true, resyncPeriod: '1h' } },
      },
      webhook: {
        serviceMonitor: {
          enabled: true,
          interval: '1m',
          scrapeTimeout: '9s',
          labels: { release: 'p' },
          insecureSkipVerify: true,
        },
      },
    };
    const chart = await render(values);
    expect(chart.find('ServiceAccount', 'kopiur-controller').automountServiceAccountToken).toBe(false);
    expect(passOf(chart).pod.spec.automountServiceAccountToken).toBe(true);
    expect(settingsOf(chart).logging).toEqual({ level: 'warn', format: 'text', kopia: true });
    expect(webhookPod(chart).spec.containers[0].env).toContainEqual({ name: 'KOPIUR_LOG_LEVEL', value: 'warn' });
    expect(chart.find('GrafanaDashboard')).toMatchObject({
      metadata: { namespace: 'grafana' },
      spec: { resyncPeriod: '1h' },
    });
    expect(chart.find('ServiceMonitor')).toMatchObject({
      metadata: { labels: { team: 'a', release: 'p' } },
      spec: { endpoints: [{ interval: '1m', scrapeTimeout: '9s' }] },
    });
    const text = await notes(values);
    for (const words of ['still mounts the token', 'one ServiceMonitor', '.insecureSkipVerify\n', 'hyper=off in']) {
      expect(text).toContain(words);
    }
    expect(text).not.toContain('kopia=debug');
    expect(await notes({ webhook: { enabled: false, livenessProbe: {} } })).toContain('webhook.livenessProbe');
    const external = { hosting: 'external', url: 'https://hook.test/validate', replicaCount: 2 };
    expect(await notes({ webhook: external })).toContain('webhook.replicaCount');
  });

  it('replace a probe whole, drop it, or complete it', async () => {
    const whole = { tcpSocket: { port: 'https' }, periodSeconds: 7 };
    const replaced = await probes({ livenessProbe: whole, readinessProbe: {} });
    expect([replaced.livenessProbe, replaced.readinessProbe]).toEqual([whole, undefined]);
    const partial = await probes({
      livenessProbe: { periodSeconds: 7 },
      readinessProbe: { httpGet: { path: '/healthz' } },
    });
    expect([partial.livenessProbe, partial.readinessProbe]).toEqual([
      { httpGet: { path: '/healthz', port: 'metrics' }, periodSeconds: 7 },
      { httpGet: { path: '/healthz', port: 'https', scheme: 'HTTPS' } },
    ]);
  });

  it("join global lists with a component's own, without the duplicates that the API server refuses", async () => {
    const spread = (topologyKey, maxSkew) => ({ topologyKey, maxSkew, whenUnsatisfiable: 'DoNotSchedule' });
    const chart = await render({
      global: {
        imagePullSecrets: [{ name: 'all' }],
        tolerations: [{ key: 'all' }],
        topologySpreadConstraints: [spread('host', 1), spread('zone', 1)],
      },
      imagePullSecrets: [{ name: 'own' }, { name: 'all' }],
      tolerations: [{ key: 'batch' }],
      webhook: { topologySpreadConstraints: [spread('zone', 2)] },
    });
    expect(passOf(chart).pod.spec.tolerations).toEqual([{ key: 'all' }, { key: 'batch' }]);
    expect(settingsOf(chart).mover.imagePullSecrets).toEqual([{ name: 'all' }, { name: 'own' }]);
    expect(webhookPod(chart).spec).toMatchObject({
      imagePullSecrets: [{ name: 'all' }, { name: 'own' }],
      tolerations: [{ key: 'all' }],
      topologySpreadConstraints: [spread('host', 1), spread('zone', 2)],
    });
  });
});

describe('other clusters', () => {
  it('get a VolumePopulator if they serve that kind', async () => {
    const served = (values) => helm(['template', chartPath, '--api-versions=populator.storage.k8s.io/v1beta1'], values);
    expect(await served({})).toContain('sourceKind:\n  group: kopiur.home-operations.com\n  kind: Restore');
    expect(await served({ installScope: 'namespaced' })).not.toContain('VolumePopulator');
    expect(await template({})).not.toContain('VolumePopulator');
  });

  it.each([{}, { hosting: 'knative', url: 'https://hook.test/validate' }])(
    'are left to assign ids under openShift, but for those that the user chose (%j)',
    async (webhook) => {
      const values = { openShift: true, webhook, podSecurityContext: { runAsUser: 1000660000 } };
      const chart = await render(values);
      expect(JSON.stringify(chart.objects)).not.toContain('65532');
      expect(passOf(chart).pod.spec.securityContext).toMatchObject({ runAsNonRoot: true, runAsUser: 1000660000 });
      expect(settingsOf(chart).mover.omitDefaultIds).toBe(true);
    },
  );

  it('warn of a toleration that lets passes onto a dead node', async () => {
    expect(await notes({ global: { tolerations: [{ operator: 'Exists' }] } })).toContain('dead node');
    const harmless = [
      { key: 'gpu', operator: 'Exists' },
      { operator: 'Exists', effect: 'NoExecute' },
    ];
    expect(await notes({ tolerations: harmless })).not.toContain('dead node');
  });
});

describe('the certificate modes', () => {
  it('has cert-manager sign with its own Issuer, or with the one that is named', async () => {
    const tls = { mode: 'cert-manager' };
    const own = await render({ webhook: { tls } });
    const [authority, leaf] = ['kopiur-webhook-ca', 'kopiur-webhook'].map((name) => own.find('Certificate', name).spec);
    expect(leaf).toMatchObject({
      secretName: webhookPod(own).spec.volumes[0].secret.secretName,
      privateKey: { rotationPolicy: 'Always' },
    });
    expect(own.find('Issuer', leaf.issuerRef.name).spec).toEqual({ ca: { secretName: authority.secretName } });
    expect(authority).toMatchObject({ isCA: true, privateKey: { rotationPolicy: 'Never' } });
    expect(own.find('Issuer', authority.issuerRef.name).spec).toEqual({ selfSigned: {} });
    expect(own.find('ValidatingWebhookConfiguration').metadata.annotations).toEqual({
      'cert-manager.io/inject-ca-from': 'kopiur-system/kopiur-webhook',
    });
    expect(settingsOf(own).webhookCertificate).toBeUndefined();

    const issuerRef = { kind: 'ClusterIssuer', name: 'company' };
    const named = await render({ webhook: { tls, certManager: { issuerRef } } });
    expect([named.find('Certificate').spec.issuerRef, named.find('Issuer')]).toEqual([issuerRef, undefined]);
  });

  it("mounts the user's Secret and registers the user's CA", async () => {
    const chart = await render({ webhook: { tls: { mode: 'manual', secretName: 'mine' }, caBundle: 'AAAA\nBBBB' } });
    expect(webhookPod(chart).spec.volumes[0].secret.secretName).toBe('mine');
    expect(registration(chart).clientConfig.caBundle).toBe('AAAABBBB');
    expect(settingsOf(chart).webhookCertificate).toBeUndefined();
  });
});

describe('the plain manifests', () => {
  const HEADER = '# Generated from deploy/chart. To update it: npx vitest run --project api chart.test -u\n';

  it.each([
    ['deploy/install.yaml', {}],
    ['deploy/knative/install.yaml', parse(read('deploy/knative/values.yaml'))],
  ])('%s is what the chart renders', async (file, values) => {
    const text = (await template(values)).replace(/^(# Source: .*| *app\.kubernetes\.io\/managed-by: Helm|)\n/gm, '');
    await expect(`${HEADER}${text.trimEnd()}\n`).toMatchFileSnapshot(path.join(projectRoot, file));
  });
});
