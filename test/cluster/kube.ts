// The tests' client: plain objects over one kept-alive connection, since a kubectl for each poll is too slow.

import { resources } from '@kopiur/shared/resources';
import { hasStatus } from '../../controller/src/kube/api.ts';
import { loadConfig } from '../../controller/src/kube/kubeconfig.ts';
import { openTransport } from '../../controller/src/kube/transport.ts';

const RBAC = 'rbac.authorization.k8s.io/v1';
const kinds = {
  ...resources,
  Node: { apiVersion: 'v1', plural: 'nodes', namespaced: false },
  ResourceQuota: { apiVersion: 'v1', plural: 'resourcequotas', namespaced: true },
  CSIDriver: { apiVersion: 'storage.k8s.io/v1', plural: 'csidrivers', namespaced: false },
  CSINode: { apiVersion: 'storage.k8s.io/v1', plural: 'csinodes', namespaced: false },
  Role: { apiVersion: RBAC, plural: 'roles', namespaced: true },
  RoleBinding: { apiVersion: RBAC, plural: 'rolebindings', namespaced: true },
  ClusterRole: { apiVersion: RBAC, plural: 'clusterroles', namespaced: false },
  ClusterRoleBinding: { apiVersion: RBAC, plural: 'clusterrolebindings', namespaced: false },
};

function pathOf(kind, namespace, name) {
  if (!kinds[kind]) throw new Error(`The test client does not know the kind ${kind}. Add it to test/cluster/kube.ts.`);
  const { apiVersion, plural, namespaced } = kinds[kind];
  const scope = namespaced && namespace ? ['namespaces', namespace] : [];
  return ['', apiVersion === 'v1' ? 'api' : 'apis', apiVersion, ...scope, plural, ...(name ? [name] : [])].join('/');
}

export async function connect(kubeconfig) {
  return clientIn(await openTransport(loadConfig({ kubeconfig }), 'kopiur-tests'), undefined);
}

function clientIn(transport, namespace) {
  const request = (options) => transport.json({ timeoutMs: 120_000, ...options });
  const ifFound = (answer) => answer.catch((error) => (hasStatus(error, 404) ? undefined : Promise.reject(error)));
  const whole = (object) => ({ apiVersion: kinds[object.kind]?.apiVersion, ...object });
  const home = (object) => object.metadata.namespace ?? namespace ?? 'default';
  const merge = (path, body) => request({ method: 'PATCH', path, body, contentType: 'application/merge-patch+json' });
  return {
    transport,
    request,
    /** The same client, for another namespace. Without one, lists cover the whole cluster. */
    in: (other) => clientIn(transport, other),
    create: (object, query) =>
      request({
        method: 'POST',
        path: pathOf(object.kind, home(object)),
        query: { fieldValidation: 'Strict', ...query },
        body: whole(object),
      }),
    apply: (object) =>
      request({
        method: 'PATCH',
        path: pathOf(object.kind, home(object), object.metadata.name),
        query: { fieldManager: 'tests', force: true },
        contentType: 'application/apply-patch+yaml',
        body: whole(object),
      }),
    get: (kind, name) => ifFound(request({ path: pathOf(kind, namespace ?? 'default', name) })),
    async list(kind, query) {
      const { items } = await request({ path: pathOf(kind, namespace), query });
      return items.map((item) => ({ apiVersion: kinds[kind].apiVersion, kind, ...item }));
    },
    patch: (kind, name, patch) => merge(pathOf(kind, namespace ?? 'default', name), patch),
    patchStatus: (kind, name, status) => merge(`${pathOf(kind, namespace ?? 'default', name)}/status`, { status }),
    delete: (kind, name, options) =>
      ifFound(
        request({
          method: 'DELETE',
          path: pathOf(kind, namespace ?? 'default', name),
          body: { propagationPolicy: 'Background', ...options },
        }),
      ),
    logs: (pod, query) => transport.text({ path: `${pathOf('Pod', namespace ?? 'default', pod)}/log`, query }),
  };
}

export function condition(object, type) {
  return object?.status?.conditions?.find((entry) => entry.type === type);
}

export function isTrue(object, type) {
  return condition(object, type)?.status === 'True';
}
