import { expect, it } from 'vitest';
import { memoryReader } from '../kube/reader.ts';
import { admit } from './admit.ts';
import { findingsOf, policy, restore } from './testing/manifests.ts';

const call = [{ httpRequest: { url: 'http://app/' } }];
const target = { pvcRef: { name: 'data' } };

it.each([
  [{ target }, []],
  [{ target: { populator: {} } }, ['restore-hooks spec.hooks']],
  [{ target, rollback: {} }, ['restore-hooks spec.hooks']],
  [
    { target, hooks: { afterRestore: [{ httpRequest: { url: 'app' } }] } },
    ['hook spec.hooks.afterRestore[0].httpRequest.url'],
  ],
])('checks the hooks of a Restore with %j', async (spec, findings) => {
  expect(await findingsOf(restore({ hooks: { beforeRestore: call }, ...spec }))).toEqual(findings);
});

it.each([
  [{}, false],
  [{ copyMethod: 'Direct' }, true],
  [{ copyMethod: 'Clone' }, true],
  [{ sources: [{ nfs: { server: 'nas', path: '/data' } }] }, true],
])('warns of afterCapture where nothing is cut: %j', async (spec, warns) => {
  const { allowed, findings } = await admit(
    { object: policy({ hooks: { afterCapture: call }, ...spec }) },
    memoryReader([]),
  );
  expect([allowed, findings.some(({ field }) => field === 'spec.hooks.afterCapture')]).toEqual([true, warns]);
});
