// A second Node. It has no kubelet: the scenario reports for it until it dies, and nothing really runs there.
import { mutatePods } from './mutating-webhook.ts';

const condition = (type, status) => ({ type, status, lastTransitionTime: new Date().toISOString() });

/** The first new pod of the namespace that `isVictim` accepts lands on it. */
export async function startDoomedNode(s, namespace, isVictim) {
  const name = s.namespace;
  const pods = s.in(namespace);
  const podsHere = () => pods.list('Pod', { fieldSelector: `spec.nodeName=${name}` });
  await s.create({ kind: 'Node', metadata: { name }, spec: { unschedulable: true } });
  s.cleanup(async () => {
    await s.delete('Node', name);
    for (const { metadata } of await podsHere()) await pods.delete('Pod', metadata.name, { gracePeriodSeconds: 0 });
  });
  await s.patchStatus('Node', name, { conditions: [condition('Ready', 'True')] });
  let isTaken = false;
  await mutatePods(s, [namespace], (pod) => {
    if (isTaken || !isVictim(pod)) return undefined;
    isTaken = true;
    return [{ op: 'add', path: '/spec/nodeName', value: name }];
  });
  const report = ({ metadata }, isReady, status) =>
    pods.patchStatus('Pod', metadata.name, {
      conditions: [condition('Ready', isReady), condition('ContainersReady', 'True')],
      ...status,
    });

  return {
    name,
    pods: podsHere,
    /** Reports the pod as running, once it is there. */
    async run(wait = s.until) {
      const pod = await wait(`a pod on node ${name}`, async () => (await podsHere())[0]);
      const startedAt = new Date().toISOString();
      const containerStatuses = pod.spec.containers.map(({ name: container, image }) => ({
        name: container,
        image,
        imageID: '',
        ready: true,
        restartCount: 0,
        state: { running: { startedAt } },
      }));
      return report(pod, 'True', { phase: 'Running', startTime: startedAt, containerStatuses });
    },
    /** Writes what the node controller does after 50 s of silence. Here it is set to wait an hour, as node1 may be busy. */
    async die() {
      await s.patchStatus('Node', name, { conditions: [condition('Ready', 'Unknown')] });
      for (const pod of await podsHere()) await report(pod, 'False');
    },
  };
}
