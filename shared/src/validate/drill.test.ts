import { expect, it } from 'vitest';
import { findingsOf, policy } from './testing/manifests.ts';

const ask = { name: 'ask', image: 'db' };
const withDrill = ({ pod, ...drill }) =>
  policy({
    verification: {
      deep: { schedule: { cron: '@weekly' }, drill: { podSpec: { containers: [ask], ...pod }, ...drill } },
    },
  });

it.each([
  ['podSpec.containers', { podSpec: { template: {} } }],
  ['podSpec.containers', { pod: { containers: ask } }],
  ['podSpec.initContainers[0].image', { pod: { initContainers: [{ name: 'db' }] } }],
  [
    'podSpec.containers[0].volumeMounts[0]',
    { pod: { containers: [{ ...ask, volumeMounts: [{ mountPath: '/data' }] }] } },
  ],
  ['podSpec.volumes[0]', { pod: { volumes: [{ name: 'live', persistentVolumeClaim: { claimName: 'data' } }] } }],
  ['podSpec.volumes[0].name', { pod: { volumes: [{ name: 'kopiur-restored' }] } }],
  ['podSpec.restartPolicy', { pod: { restartPolicy: 'OnFailure' } }],
  ['podSpec.activeDeadlineSeconds', { pod: { activeDeadlineSeconds: 5 } }],
  ['mountPath', { mountPath: 'data' }],
  ['timeout', { timeout: '0' }],
])("refuses a drill's %s", async (field, drill) => {
  expect(await findingsOf(withDrill(drill))).toEqual([`drill spec.verification.deep.drill.${field}`]);
});

it('takes a pod with volumes of its own', async () => {
  expect(await findingsOf(withDrill({ pod: { volumes: [{ name: 'run', emptyDir: {} }] } }))).toEqual([]);
});
