// The hooks are part of the chart and not of the image, so that they work whichever image the values name. The pod's
// variables give them the API server's address and CA.
import { readFileSync } from 'node:fs';

const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, TOKEN_FILE } = process.env;
const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;

/** Resolves to the parsed answer, or to nothing if its status is one of `tolerated`. */
export async function request(method, path, { headers, body, tolerated = [] }) {
  const response = await fetch(server + path, {
    method,
    headers: { authorization: `Bearer ${readFileSync(TOKEN_FILE, 'utf8')}`, ...headers },
    body,
    signal: AbortSignal.timeout(60_000),
  });
  const answer = await response.text();
  if (response.ok) return JSON.parse(answer);
  if (!tolerated.includes(response.status)) throw new Error(`The API server refused ${method} ${path}: ${answer}`);
}
