// A kubeconfig user's credentials that can change while a command runs: a token file, or an exec plugin's answer.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { isatty } from 'node:tty';
import { messageOf } from '@kopiur/shared/log';
import * as v from 'valibot';
import type { ClusterEntry, ExecEntry, UserEntry } from './kubeconfig-files.ts';

export interface Credential {
  token?: string | undefined;
  /** PEM. */
  cert?: string | undefined;
  key?: string | undefined;
  /** Epoch milliseconds. */
  expiresAt?: number | undefined;
}

const TOKEN_FILE_MS = 60_000;
const EXEC_EXTENSION = 'client.authentication.k8s.io/exec';

const Answer = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({
    status: v.object({
      token: v.optional(v.string()),
      clientCertificateData: v.optional(v.string()),
      clientKeyData: v.optional(v.string()),
      expirationTimestamp: v.nullish(v.string()),
    }),
  }),
);

/** As in kubectl, a token file outranks a token, and any credential that is written down outranks a plugin. */
export async function fetchCredential(user: UserEntry, cluster: ClusterEntry): Promise<Credential> {
  const { token, tokenFile, exec } = user;
  if (tokenFile) {
    const stored = await readFile(tokenFile, 'utf8').catch((error: unknown) => token ?? Promise.reject(error));
    return { token: stored.trim() || token, expiresAt: Date.now() + TOKEN_FILE_MS };
  }
  const isWrittenDown = token || user.username || user['client-certificate'] || user['client-certificate-data'];
  return exec && !isWrittenDown ? askPlugin(exec, cluster) : { token };
}

/** The plugin shares our stderr, and our stdin if that is a terminal, so that it can prompt. */
async function askPlugin(exec: ExecEntry, cluster: ClusterEntry): Promise<Credential> {
  const { apiVersion, command = '', args, interactiveMode, installHint } = exec;
  const interactive = interactiveMode !== 'Never' && isatty(0);
  if (interactiveMode === 'Always' && !interactive) {
    throw new Error(`The credential plugin ${command} has interactiveMode Always, so it needs a terminal on stdin.`);
  }
  const spec = { interactive, cluster: exec.provideClusterInfo ? await clusterInfo(cluster) : undefined };
  const env = {
    ...process.env,
    ...Object.fromEntries(exec.env.map(({ name, value = '' }) => [name, value])),
    KUBERNETES_EXEC_INFO: JSON.stringify({ kind: 'ExecCredential', apiVersion, spec }),
  };
  const child = spawn(command, args, { env, stdio: [interactive ? 'inherit' : 'ignore', 'pipe', 'inherit'] });
  const [output, [code, signal]] = await Promise.all([text(child.stdout), once(child, 'close')]).catch(
    (error: unknown) => {
      const advice = installHint ?? 'Install it, or correct the kubeconfig.';
      throw new Error(`The credential plugin ${command} could not be started (${messageOf(error)}). ${advice}`);
    },
  );
  if (code !== 0) throw new Error(`The credential plugin ${command} failed with ${signal ?? `exit code ${code}`}.`);
  const answer = v.safeParse(Answer, output);
  const { token, clientCertificateData, clientKeyData, expirationTimestamp } = answer.success
    ? answer.output.status
    : {};
  if (!token && !clientCertificateData) {
    throw new Error(`The credential plugin ${command} printed no ExecCredential with a token or a certificate.`);
  }
  const expiresAt = expirationTimestamp ? Date.parse(expirationTimestamp) : undefined;
  return { token, cert: clientCertificateData, key: clientKeyData, expiresAt };
}

async function clusterInfo({ extensions, 'certificate-authority': caFile, ...rest }: ClusterEntry): Promise<object> {
  return {
    ...rest,
    'insecure-skip-tls-verify': rest['insecure-skip-tls-verify'] || undefined,
    'certificate-authority-data': rest['certificate-authority-data'] ?? (caFile && (await readFile(caFile, 'base64'))),
    config: extensions.find(({ name }) => name === EXEC_EXTENSION)?.extension ?? null,
  };
}
