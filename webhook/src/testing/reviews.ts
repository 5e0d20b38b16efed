import { API_VERSION, GROUP } from '@kopiur/shared/resources';

/** The AdmissionReview that an API server would send for this object. With `old`, it is an update. */
export function review(object, old) {
  return {
    apiVersion: 'admission.k8s.io/v1',
    kind: 'AdmissionReview',
    request: {
      uid: '705ab4f5-6393-11e8-b7cc-42010a800002',
      kind: { group: GROUP, version: 'v1alpha1', kind: object.kind },
      name: object.metadata?.name,
      namespace: object.metadata?.namespace,
      operation: old ? 'UPDATE' : 'CREATE',
      userInfo: { username: 'someone', groups: ['system:authenticated'] },
      object,
      oldObject: old ?? null,
      dryRun: false,
    },
  };
}

export function post(body, headers = {}) {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  return { method: 'POST', body: text, headers: { 'content-type': 'application/json', ...headers } };
}

export function manifest(kind, name, spec, namespace = 'shop') {
  return { apiVersion: API_VERSION, kind, metadata: { name, namespace }, spec };
}

export function schedule(cron, extra = {}) {
  return manifest('SnapshotSchedule', 'nightly', { policyRef: { name: 'app' }, schedule: { cron, ...extra } });
}

export function policy(name, spec = {}) {
  return manifest('SnapshotPolicy', name, {
    repository: { name: 'nas' },
    sources: [{ pvc: { name: 'data' } }],
    retention: { keepDaily: 7 },
    ...spec,
  });
}

/** A policy that needs the tenancy check. */
export function tenantPolicy() {
  return policy('app', { repository: { kind: 'ClusterRepository', name: 'shared' } });
}

/** A policy that would write to the same kopia source as `policy(name)`. */
export function twinOf(name) {
  return policy('twin', { identity: { username: name } });
}

/** A response in the terms of a conformance case. */
export function verdictOf({ allowed, status, warnings = [] }) {
  return { allowed, fields: status?.details?.causes?.map(({ field }) => field) ?? [], warnings: warnings.length };
}
