// Applies each CRD in this folder. It is part of the chart and not of the image, so that it works whichever image the
// values name. The pod's variables give it the API server's address and CA.
import { readdirSync, readFileSync } from 'node:fs';

const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, TOKEN_FILE } = process.env;
const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;
const folder = new URL('.', import.meta.url);

for (const file of readdirSync(folder).filter((name) => name.endsWith('.json'))) {
  const body = readFileSync(new URL(file, folder), 'utf8');
  const { name } = JSON.parse(body).metadata;
  // Helm 4 applies crds/ as this manager at an install, and would meet a conflict with any other.
  const url = `${server}/apis/apiextensions.k8s.io/v1/customresourcedefinitions/${name}?fieldManager=helm&force=true`;
  const response = await fetch(url, {
    method: 'PATCH',
    headers: {
      authorization: `Bearer ${readFileSync(TOKEN_FILE, 'utf8')}`,
      'content-type': 'application/apply-patch+yaml',
    },
    body,
    signal: AbortSignal.timeout(30_000),
  });
  const answer = await response.text();
  if (!response.ok) throw new Error(`The API server refused the CRD ${name}: ${answer}`);
  console.log(`applied ${name}`);
}
