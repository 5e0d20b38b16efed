// Where things are in a running cluster. Its network is private, so the addresses are the same in every one.
import path from 'node:path';

export const NODE_NAME = 'node1';
export const NODE_ADDRESS = '10.250.0.1';
export const POD_RANGE = '10.244.0.0/22';
export const SERVICE_RANGE = '10.96.0.0/16';
export const S3_PORT = 9000;
export const S3_ENDPOINT = `${NODE_ADDRESS}:${S3_PORT}`;
export const SYSTEM_NAMESPACE = 'kopiur-system';

/** A path in the folder of the cluster that this process runs in. */
export function clusterPath(...parts) {
  const folder = process.env.KOPIUR_CLUSTER_DIR;
  if (!folder) throw new Error('This needs the test cluster. Run it through `npm test -- e2e` or `npm run cluster`.');
  return path.join(folder, ...parts);
}
