import type { OrderOf } from '@kopiur/shared/mover/protocol';
import { LOGIN_ENV } from '@kopiur/shared/mover/serve';
import type { Environment } from '../base/environment.ts';
import { MoverError } from '../base/failure.ts';
import type { Context } from '../kopia/context.ts';
import { withRepository } from '../kopia/repository.ts';

/** kopia's server runs maintenance if it is the owner, which under this name it never is. */
const CLIENT_IDENTITY = 'kopiur-ui@server';

export function serve({ repository, port, login }: OrderOf<'serve'>, context: Context): Promise<never> {
  const env = login ? loginOf(context.env) : {};
  const listening = login ? [`--address=0.0.0.0:${port}`] : [`--address=127.0.0.1:${port}`, '--without-password'];
  return withRepository({ ...repository, clientIdentity: CLIENT_IDENTITY }, context, async (kopia) => {
    await kopia.run({
      // --insecure only permits plain HTTP.
      args: ['server', 'start', ...listening, '--insecure', '--no-grpc', '--no-control-api', '--refresh-interval=1m'],
      env,
      timeoutSeconds: Number.POSITIVE_INFINITY,
      mayIdle: true,
      stdout: () => undefined,
      onMessage(line) {
        context.log.info(kopia.redact(line));
        return false;
      },
    });
    throw new MoverError('Unknown', "kopia's server stopped without being told to.", { op: 'server start' });
  });
}

function loginOf(env: Environment): Environment {
  // A Secret made from a file often ends in a line break, which nobody can type.
  const [username, password] = [env[LOGIN_ENV.username]?.trim(), env[LOGIN_ENV.password]?.trim()];
  if (username && password) return { KOPIA_SERVER_USERNAME: username, KOPIA_SERVER_PASSWORD: password };
  throw new MoverError('InvalidSpec', "The web UI's username or password is empty. Put both in its Secret.");
}
