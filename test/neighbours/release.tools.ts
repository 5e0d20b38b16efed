import { registryProgram } from '../tools/registry.ts';
import { tools } from '../tools/tools.ts';

export async function prepare() {
  await tools('crane', 'syft', 'cosign', 'krew');
  await registryProgram();
}
