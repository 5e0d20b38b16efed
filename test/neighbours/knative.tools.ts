import { goModuleFolder, tools } from '../tools/tools.ts';

export const PARTS = ['activator', 'autoscaler', 'controller', 'queue', 'webhook'];

export async function prepare() {
  const programs = await tools('traefik', 'coredns', ...PARTS.map((part) => `knative-${part}`));
  // Serving links to the manifests of the other two, and a Go module holds no links.
  const manifests = [
    await goModuleFolder('knative', 'knative.dev/serving', 'config/core'),
    await goModuleFolder('knative', 'knative.dev/networking', 'config'),
    await goModuleFolder('knative', 'knative.dev/caching', 'config'),
  ];
  return { programs, manifests };
}
