// Applies each CRD in this folder.
import { readdirSync, readFileSync } from 'node:fs';
import { request } from './api.mjs';

const folder = new URL('.', import.meta.url);

for (const file of readdirSync(folder).filter((name) => name.endsWith('.json'))) {
  const body = readFileSync(new URL(file, folder), 'utf8');
  const { name } = JSON.parse(body).metadata;
  // Helm 4 applies crds/ as this manager at an install, and would meet a conflict with any other.
  const path = `/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}?fieldManager=helm&force=true`;
  await request('PATCH', path, { headers: { 'content-type': 'application/apply-patch+yaml' }, body });
  console.log(`applied ${name}`);
}
