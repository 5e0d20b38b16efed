// What a real API server makes of the chart.
import { afterAll, describe, expect, it } from 'vitest';
import { startApiServer } from '../cluster/api-server.ts';
import { chartPath, helm, render } from '../webhook/chart.ts';

const api = await startApiServer({ crds: false });
afterAll(api.stop);

/** Pod Security only warns about a template, so warnings count as errors. */
async function restrictedNamespace(name) {
  const labels = { 'pod-security.kubernetes.io/warn': 'restricted' };
  await api.kube.apply({ kind: 'Namespace', metadata: { name, labels } });
}
await restrictedNamespace('kopiur-system');

function apply(items, ...flags) {
  const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
  return api.kubectl(['apply', '--warnings-as-errors', ...flags, '-f', '-'], { input });
}

/** The API server has no Knative, so the pod of a Knative Service is checked as that of a Job. */
function asBuiltIn(object) {
  if (object.apiVersion.startsWith('serving.knative.dev/')) {
    const { metadata, spec } = object.spec.template;
    const pod = { ...spec, timeoutSeconds: undefined, restartPolicy: 'Never' };
    pod.containers[0].readinessProbe.httpGet.port = pod.containers[0].ports[0].containerPort;
    return [{ ...object, apiVersion: 'batch/v1', kind: 'Job', spec: { template: { metadata, spec: pod } } }];
  }
  return object.apiVersion.startsWith('cert-manager.io/') ? [] : [object];
}

describe('the API server accepts, at the restricted level,', () => {
  const placement = {
    nodeSelector: { pool: 'system' },
    tolerations: [{ operator: 'Exists' }],
    priorityClassName: 'important',
    podAnnotations: { note: 'a: b' },
    extraEnv: [{ name: 'TZ', value: 'UTC' }],
    podSecurityContext: { runAsUser: 1000, fsGroup: 1000 },
  };
  const url = 'https://localhost/validate';

  it.each(
    Object.entries({
      'a namespaced install': { installScope: 'namespaced', rbac: { browseRole: true } },
      'OpenShift, and probes of its own': {
        openShift: true,
        webhook: { livenessProbe: { periodSeconds: 7 }, readinessProbe: {} },
      },
      'the console': {
        ui: {
          ...placement,
          enabled: true,
          auth: { userHeader: 'X-User', proxySecret: { existingSecret: 'proxy' }, impersonateExtraKeys: ['email'] },
          rbac: { browseRole: true },
          tls: { existingSecret: 'tls' },
          networkPolicy: { enabled: true, proxySelector: { podSelector: {} }, monitoringSelector: { podSelector: {} } },
          podDisruptionBudget: { enabled: true },
          livenessProbe: { httpGet: { path: '/readyz' } },
          cache: { enabled: true },
        },
      },
      'the console on Knative': {
        ui: { enabled: true, hosting: 'knative', auth: { anonymous: { enabled: true, user: 'guest' } } },
      },
      'no webhook': { webhook: { enabled: false }, serviceAccount: { create: false, name: 'mine' } },
      'cert-manager': { webhook: { tls: { mode: 'cert-manager' } } },
      'a manual certificate': { webhook: { tls: { mode: 'manual' }, caBundle: 'AAAA' } },
      'an external webhook': { webhook: { hosting: 'external', url } },
      Knative: { webhook: { hosting: 'knative', url, bearerToken: { secretName: 'token' } } },
      'every option, under a long name': {
        ...placement,
        fullnameOverride: 'a'.repeat(60),
        imagePullSecrets: [{ name: 'pull' }],
        global: { commonLabels: { team: 'storage' } },
        features: { credentialProjection: { enabled: true }, kopiaUi: { enabled: true }, stopApps: { enabled: true } },
        rbac: { browseRole: true },
        serviceAccount: { annotations: { role: 'backups' } },
        webhook: { ...placement, replicaCount: 2, podDisruptionBudget: { enabled: true, minAvailable: 1 } },
      },
    }),
  )('%s', async (_, values) => {
    const objects = (await render(values)).objects.flatMap(asBuiltIn);
    const { stdout } = await apply(objects, '--dry-run=server');
    expect(stdout.split('\n')).toHaveLength(objects.length);
  });

  it('the plain manifest', async () => {
    const file = new URL('../../deploy/install.yaml', import.meta.url).pathname;
    const { stdout } = await api.kubectl(['apply', '--warnings-as-errors', '--dry-run=server', '-f', file]);
    expect(stdout).toContain('cronjob.batch/kopiur-controller created');
  });
});

describe('a change of hosting', () => {
  const upgrade = (name, values) => {
    const flags = ['--install', '--namespace', name, '--create-namespace', '--skip-crds', '--force-conflicts'];
    return helm(['upgrade', name, chartPath, ...flags], { fullnameOverride: name, ...values }, api.kubeconfig);
  };

  it('withdraws the CA of a standalone webhook, so that a public one is trusted', async () => {
    const registration = ['ValidatingWebhookConfiguration', 'moving-validating'];
    await upgrade('moving');
    const [hook] = (await api.kube.get(...registration)).webhooks;
    await api.kube.patch(...registration, {
      webhooks: [{ ...hook, clientConfig: { ...hook.clientConfig, caBundle: btoa('from a pass') } }],
    });
    const url = 'https://hook.test/validate';
    await upgrade('moving', { webhook: { hosting: 'external', url } });
    expect((await api.kube.get(...registration)).webhooks[0].clientConfig).toEqual({ url });
  });

  it.each(['webhook', 'ui'])('is refused while Knative owns the Service of the %s', async (part) => {
    const namespace = `leaving-${part}`;
    const metadata = { name: `${namespace}-${part}`, namespace, labels: { 'serving.knative.dev/route': 'route' } };
    await restrictedNamespace(namespace);
    await api.kube.create({ kind: 'Service', metadata, spec: { ports: [{ port: 80 }] } });
    const ui = { enabled: true, auth: { anonymous: { enabled: true, user: 'guest' } } };
    await expect(upgrade(namespace, { ui })).rejects.toThrow(`Upgrade once with ${part}.enabled: false`);
  });
});

describe('the accounts', () => {
  /** Installs the chart. Returns what of `account verb resource[.group] [namespace [name]]` is allowed. */
  async function grants(namespace, values) {
    await restrictedNamespace(namespace);
    await apply((await render({ ...values, fullnameOverride: namespace }, { namespace })).objects);
    const may = async (request) => {
      const [account, verb, what, where, name] = request.split(' ');
      const [, resource, subresource, group] = /^(\w+)(?:\/(\w+))?(?:\.(.*))?$/.exec(what);
      const { status } = await api.kube.request({
        method: 'POST',
        path: '/apis/authorization.k8s.io/v1/subjectaccessreviews',
        body: {
          spec: {
            user: `system:serviceaccount:${namespace}:${namespace}-${account}`,
            resourceAttributes: { verb, resource, subresource, group, namespace: where, name },
          },
        },
      });
      return status.allowed ? [request] : [];
    };
    return async (requests) => (await Promise.all(requests.map(may))).flat();
  }

  async function expectOnly(allowedOf, { may, mayNot }) {
    await expect.poll(() => allowedOf(may), { timeout: 60_000 }).toEqual(may);
    expect(await allowedOf(mayNot)).toEqual([]);
  }

  it('have no more rights than their work needs', async () => {
    await expectOnly(await grants('plain', {}), {
      may: [
        'controller get secrets shop',
        'controller patch secrets plain plain-webhook-tls',
        'controller delete snapshots.kopiur.home-operations.com shop',
        'hook create pods/exec shop',
        'webhook list snapshotpolicies.kopiur.home-operations.com',
        'webhook get configmaps plain plain-metrics',
      ],
      mayNot: [
        'controller list secrets shop',
        'controller create secrets shop',
        'controller patch secrets plain other',
        'controller create pods/exec shop',
        'controller get pods/exec shop',
        'controller delete persistentvolumes',
        'controller patch deployments/scale.apps shop',
        'controller create restores.kopiur.home-operations.com shop',
        'controller create deployments.apps shop',
        'controller delete repositories.kopiur.home-operations.com shop',
        'controller create rolebindings.rbac.authorization.k8s.io shop',
        'controller patch validatingwebhookconfigurations.admissionregistration.k8s.io  other',
        'hook get secrets shop',
        'webhook get secrets plain',
        'webhook get configmaps plain other',
        'webhook patch snapshotpolicies.kopiur.home-operations.com shop',
      ],
    });
  });

  it('may write Secrets with a feature that needs it', async () => {
    await expectOnly(await grants('projecting', { features: { credentialProjection: { enabled: true } } }), {
      may: ['controller create secrets shop', 'controller delete secrets shop'],
      mayNot: ['controller create deployments.apps shop'],
    });
  });

  it('may scale workloads for rollbacks, and not change them', async () => {
    await expectOnly(await grants('stopping', { features: { stopApps: { enabled: true } } }), {
      may: ['controller patch deployments/scale.apps shop', 'controller patch statefulsets/scale.apps shop'],
      mayNot: ['controller patch deployments.apps shop', 'controller patch statefulsets.apps shop'],
    });
  });

  it('stay in their namespace in a namespaced install', async () => {
    await expectOnly(await grants('team', { installScope: 'namespaced' }), {
      may: ['controller create jobs.batch team', 'hook create pods/exec team', 'webhook list pods team'],
      mayNot: [
        'controller create jobs.batch shop',
        'controller get secrets shop',
        'controller list namespaces',
        'hook create pods/exec shop',
        'webhook list pods shop',
      ],
    });
  });
});
