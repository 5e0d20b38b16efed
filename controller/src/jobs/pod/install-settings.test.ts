import { expect, it } from 'vitest';
import { parseSettings } from '../../settings.ts';
import { buildPod } from './build.ts';
import { mergeMover } from './mover.ts';

function podUnder(settings, ...recipes) {
  const mover = mergeMover({ repository: undefined, recipes });
  const order = { op: 'httpHook', url: 'http://app/freeze', timeoutSeconds: 5 };
  return buildPod(parseSettings(JSON.stringify(settings)), { order, mover });
}

it('leaves ids to a platform that assigns them, but for those that the user chose', () => {
  const openShift = { mover: { omitDefaultIds: true } };
  expect(podUnder({}).securityContext.fsGroup).toBe(65532);
  expect(JSON.stringify(podUnder(openShift))).not.toMatch(/"(fsGroup|runAsUser|runAsGroup)"/);
  expect(podUnder(openShift, { podSecurityContext: { fsGroup: 1000660000 } }).securityContext.fsGroup).toBe(1000660000);
});

it("asks a mover for kopia's output only if the install does", () => {
  const asks = (logging) => podUnder({ logging }).containers[0].env.some(({ name }) => name === 'KOPIUR_LOG_KOPIA');
  expect([asks({}), asks({ kopia: true })]).toEqual([false, true]);
});
