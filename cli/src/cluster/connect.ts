import { type Api, createApi, loadConfig, openTransport, type Request, type Transport } from '@kopiur/controller/kube';
import { escapeControls, messageOf } from '@kopiur/shared/log';
import type { GlobalFlags } from '../base/flags.ts';
import type { Io } from '../base/io.ts';

/** The API server derives the field manager of a write from the user agent. */
export const FIELD_MANAGER = 'kubectl-kopiur';

export interface Cluster {
  api: Api;
  transport: Transport;
  /** From `-n`, else the context's, else `default`. */
  namespace: string;
  /** From `--operator-namespace`. */
  operatorNamespace: string | undefined;
}

/** Connects as the global flags say, for as long as `use` runs. Import this file lazily: client-node is large. */
export async function withCluster<T>(flags: GlobalFlags, io: Io, use: (cluster: Cluster) => Promise<T>): Promise<T> {
  const config = readKubeconfig(flags);
  const plain = awaitingAdmission(await openTransport(config, FIELD_MANAGER));
  const transport = flags.verbose ? logged(plain, io) : plain;
  const namespace = flags.namespace ?? (config.getContextObject(config.getCurrentContext())?.namespace || 'default');
  try {
    return await use({ api: createApi(transport), transport, namespace, operatorNamespace: flags.operatorNamespace });
  } finally {
    transport.close();
  }
}

function readKubeconfig(flags: GlobalFlags): Transport['config'] {
  try {
    return loadConfig(flags);
  } catch (error) {
    // The later lines of a YAML error quote the file, which holds credentials.
    throw new Error(`The kubeconfig cannot be used: ${messageOf(error).split('\n')[0]}`);
  }
}

/** A webhook that has scaled to zero may take 30 s, and the API server answers every write within 34. */
const WRITE_TIMEOUT_MS = 40_000;

/** The transport's own limit is that of a pass, whose writes no webhook of ours reviews. */
export function awaitingAdmission(transport: Transport): Transport {
  return {
    ...transport,
    json: (request) =>
      transport.json((request.method ?? 'GET') === 'GET' ? request : { timeoutMs: WRITE_TIMEOUT_MS, ...request }),
  };
}

function logged(transport: Transport, io: Io): Transport {
  const log = (request: Request): Request => {
    io.stderr.write(`${request.method ?? 'GET'} ${escapeControls(request.path)}\n`);
    return request;
  };
  return {
    ...transport,
    open: (request) => transport.open(log(request)),
    text: (request) => transport.text(log(request)),
    json: (request) => transport.json(log(request)),
    items: (request) => transport.items(log(request)),
  };
}
