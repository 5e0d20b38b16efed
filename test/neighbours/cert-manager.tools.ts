import { tool } from '../tools/tools.ts';
import { certManagerCrds } from './cert-manager.ts';

export async function prepare() {
  await tool('cert-manager');
  await certManagerCrds();
}
