import { expect, it } from 'vitest';
import { explainEnd } from './diagnose.ts';

it.each([
  [{ reason: 'OOMKilled', exitCode: 137 }, /ran out of memory.*resources\.limits\.memory/],
  [{ reason: 'Error', exitCode: 137 }, /was killed.*resources\.limits\.memory/],
  [{ reason: 'Error', exitCode: 2 }, /code 2.*kubectl -n shop logs job\/first/],
])('explains a mover that left no result and ended as %j', (terminated, message) => {
  const job = {
    metadata: { name: 'first', namespace: 'shop' },
    spec: { template: { spec: { containers: [{ name: 'mover' }] } } },
  };
  const pod = {
    status: {
      containerStatuses: [
        { name: 'proxy', state: {} },
        { name: 'mover', state: { terminated } },
      ],
    },
  };
  expect(explainEnd(job, pod, undefined).message).toMatch(message);
});
