import { crdsIn } from '../cluster/api-server.ts';
import { registryProgram } from '../tools/registry.ts';
import { goModuleFolder, tools } from '../tools/tools.ts';

const CONTROLLERS = ['source-controller', 'kustomize-controller', 'helm-controller'];

export async function prepare() {
  await registryProgram();
  const crds = [];
  for (const name of CONTROLLERS) {
    const folder = await goModuleFolder('flux-controllers', `github.com/fluxcd/${name}`, 'config/crd/bases');
    crds.push(...(await crdsIn(folder)));
  }
  return { crds, programs: await tools(...CONTROLLERS) };
}
