// Stand-ins for the Deployment controller and for the chart's admission policy. Each app has one pod, or none.
import { ApiError } from '../../../kube/api.ts';
import { object, workload } from '../../../testing/objects.ts';

export function deployment(name, replicas, claims = ['data'], spec = {}) {
  const volumes = claims.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } }));
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { ...workload(name, spec).spec, volumes } };
  return object('Deployment', name, { replicas, selector: { matchLabels: labels }, template });
}

function isFenced(world, claim) {
  return world.hasFence && world.all('Restore').some(({ status }) => status?.rollback?.fencedClaim === claim);
}

export function enforceFence(world) {
  world.hasFence = true;
  world.api.rehearse = async ({ name }) => {
    if (isFenced(world, name)) throw new ApiError(403, `claim ${name} is being rolled back`);
  };
}

export function stepApps(world) {
  for (const { metadata, spec } of world.all('Deployment')) {
    const name = `${metadata.name}-1-a`;
    const pod = world.get('Pod', name);
    if (pod && spec.replicas === 0) world.api.remove(pod);
    const isRefused = spec.template.spec.volumes.some((each) => isFenced(world, each.persistentVolumeClaim.claimName));
    if (pod || spec.replicas === 0 || isRefused) continue;
    const ownerReferences = [{ kind: 'ReplicaSet', name: `${metadata.name}-1`, uid: metadata.uid, controller: true }];
    const rest = { metadata: { ...spec.template.metadata, ownerReferences }, status: { phase: 'Running' } };
    world.add(object('Pod', name, spec.template.spec, rest));
  }
}
