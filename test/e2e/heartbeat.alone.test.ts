import { expect } from 'vitest';
import { extendedScenario, NODE_ADDRESS, SYSTEM_NAMESPACE } from '../cluster/scenario.ts';
import { startReceiver } from '../tools/receiver.ts';

extendedScenario('a pass pings the heartbeat, and runs without its Secret too', async (s) => {
  const receiver = await startReceiver(undefined, NODE_ADDRESS);
  s.cleanup(receiver.close);
  await s.upgrade({ 'heartbeat.urlSecretRef.name': s.namespace });
  expect(await s.pass()).toMatch(/pass finished.*the heartbeat has no HTTP URL/s);

  const stringData = { url: `http://${receiver.host}/hush-hush` };
  await s.in(SYSTEM_NAMESPACE).apply({ kind: 'Secret', metadata: { name: s.namespace }, stringData });
  expect(await s.pass()).not.toMatch(/heartbeat|hush-hush/);
  expect(receiver.requests[0]).toMatchObject({ method: 'GET', url: '/hush-hush' });
});
