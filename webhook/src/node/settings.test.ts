import { expect, it } from 'vitest';
import { clusterReader } from './cluster.ts';
import { readSettings } from './settings.ts';

it.each([
  [{ PORT: 'http' }, 'PORT must be a port number'],
  [{ KOPIUR_METRICS_PORT: '70000' }, 'KOPIUR_METRICS_PORT must be a port number'],
  [{ KOPIUR_TLS_CERT_FILE: '/tls.crt' }, 'Set both, or neither'],
  [{ KOPIUR_WEBHOOK_TOKEN: '\n' }, 'KOPIUR_WEBHOOK_TOKEN is empty'],
  [{ KOPIUR_API_URL: 'api:6443' }, 'KOPIUR_API_URL must be an http'],
  [{ KOPIUR_SCOPE: 'all' }, 'KOPIUR_SCOPE must be cluster or namespaced'],
])('refuses to start with %j', (env, message) => {
  expect(() => readSettings(env)).toThrow(message);
});

it('takes a token from a file that ended in a line break', () => {
  expect(readSettings({ KOPIUR_WEBHOOK_TOKEN: 'sesame\n' }).KOPIUR_WEBHOOK_TOKEN).toBe('sesame');
});

it("never looks things up with the caller's kubeconfig", () => {
  expect(clusterReader(readSettings({ KUBECONFIG: '/home/someone/.kube/config' }))).toBeUndefined();
});
