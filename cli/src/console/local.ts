// `kopiur console`. Other users of the machine and any web page can reach the port, so the path holds a secret.
import { randomBytes } from 'node:crypto';
import { createLogger } from '@kopiur/shared/log';
import { listen } from '@kopiur/webhook/server';
import * as v from 'valibot';
import type { GlobalFlags } from '../base/flags.ts';
import type { Io } from '../base/io.ts';
import { type Cluster, withCluster } from '../cluster/connect.ts';
import { createConsole, readAssets } from './app.ts';
import { type Identity, isSameSecret } from './request/identity.ts';
import { LOCAL_LIMITS } from './request/settings.ts';

const ADDRESS = '127.0.0.1';
const Review = v.object({
  status: v.object({ userInfo: v.object({ username: v.string(), groups: v.optional(v.array(v.string()), []) }) }),
});

export function serveLocally(flags: GlobalFlags & { port?: number; readOnly?: boolean }, io: Io): Promise<void> {
  return withCluster(flags, io, async (cluster) => {
    const identity = await whoAmI(cluster);
    const log = createLogger({ level: 'warn', write: (line) => io.stderr.write(`${line}\n`) });
    const token = randomBytes(24).toString('base64url');
    const app = createConsole({
      base: `/${token}`,
      readOnly: flags.readOnly ?? false,
      limits: LOCAL_LIMITS,
      assets: readAssets(),
      log,
      connect: async () => ({ cluster, identity, close: () => {} }),
    });
    const fetch: typeof app.fetch = (request, ...rest) => {
      // A page of another site can have its own name resolve to this address.
      const isOurHost = [ADDRESS, 'localhost'].some((name) => request.headers.get('host') === `${name}:${server.port}`);
      if (isOurHost && isSameSecret(new URL(request.url).pathname.split('/')[1] ?? '', token))
        return app.fetch(request, ...rest);
      return new Response('Open the address that kopiur console printed.\n', { status: 404 });
    };
    const server = await listen({ fetch }, { port: flags.port ?? 0, address: ADDRESS, log });
    const scope = flags.namespace ? `?namespace=${flags.namespace}` : '';
    io.stdout.write(`http://${ADDRESS}:${server.port}/${token}/${scope}\n`);
    io.stderr.write(`Open that address. Whoever has it acts as ${identity.user}. Ctrl-C stops the console.\n`);
    await new Promise(() => {});
  });
}

/** It also shows at once whether the cluster can be reached. */
async function whoAmI({ transport }: Cluster): Promise<Identity> {
  const body = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };
  const answer = await transport.json({ method: 'POST', path: `/apis/${body.apiVersion}/selfsubjectreviews`, body });
  const { username, groups } = v.parse(Review, answer).status.userInfo;
  return { user: username, groups, droppedGroups: [], source: 'kubeconfig' };
}
