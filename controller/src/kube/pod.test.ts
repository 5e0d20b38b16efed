import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { beforeEach, expect, it, vi } from 'vitest';
import { podAccess } from './pod.ts';

let folder;
const write = (name, text) => writeFileSync(path.join(folder, name), text);

beforeEach(() => {
  folder = mkdtempSync(path.join(tmpdir(), 'kopiur-pod-'));
  write('token', 'first\n');
  write('ca.crt', 'authority');
  vi.stubEnv('KUBECONFIG', path.join(folder, 'kubeconfig'));
  vi.stubEnv('KUBERNETES_SERVICE_HOST', 'fd00::1');
  vi.stubEnv('KUBERNETES_SERVICE_PORT', '6443');
  return () => {
    vi.unstubAllEnvs();
    rmSync(folder, { recursive: true });
  };
});

it("asks the pod's API server with the pod's token, and trusts only its authority", async () => {
  const [access, options] = [podAccess({}, folder), {}];
  await access.applyToHTTPSOptions(options);
  expect(access.getCurrentCluster()).toEqual({ server: 'https://[fd00::1]:6443' });
  expect(options).toEqual({ ca: Buffer.from('authority'), headers: { Authorization: 'Bearer first' } });
});

it('reads the token again once it was refused', async () => {
  const access = podAccess({}, folder);
  const first = await access.credential();
  write('token', 'second');
  expect(await access.credential()).toBe(first);
  access.discard(first);
  expect(await access.credential()).toEqual({ token: 'second' });
});

it('gives way to a kubeconfig, and is nothing outside a pod', () => {
  expect(podAccess({ kubeconfig: 'missing' }, folder)).toBeUndefined();
  expect(podAccess({ context: 'other' }, folder)).toBeUndefined();
  write('kubeconfig', '');
  expect(podAccess({}, folder)).toBeUndefined();
  vi.stubEnv('KUBECONFIG', path.join(folder, 'missing'));
  vi.stubEnv('KUBERNETES_SERVICE_HOST', undefined);
  expect(podAccess({}, folder)).toBeUndefined();
});
