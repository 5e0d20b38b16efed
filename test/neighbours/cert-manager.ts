// cert-manager's controllers and CA injector, as one process beside the cluster.
import { crdsIn, installCrds } from '../cluster/api-server.ts';
import { goModuleFolder, tool } from '../tools/tools.ts';
import { runOnNode } from './programs.ts';

/** The feature gates that give the pinned 1.18 the defaults of another version, where they matter to us. */
export const AS_OF = {
  1.17: 'CAInjectorMerging=false,DefaultPrivateKeyRotationPolicyAlways=false',
  1.19: 'CAInjectorMerging=true',
};

export async function certManagerCrds() {
  const crds = await crdsIn(
    await goModuleFolder('cert-manager', 'github.com/cert-manager/cert-manager', 'deploy/crds'),
  );
  // Their labels are Helm templates.
  return crds.map((crd) => ({ ...crd, metadata: { name: crd.metadata.name } }));
}

export async function startCertManager(s, gates) {
  await installCrds(s, await certManagerCrds());
  const daemon = await runOnNode(s, await tool('cert-manager'), (kubeconfig) => [kubeconfig, gates]);
  await daemon.ready(async () => (await daemon.log()).includes('Starting workers'));
}
