// Runs another project's program against the cluster: as a process on the node, or as an image for a pod.
import { cp, mkdtemp, readFile, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { flags } from '../cluster/api-server.ts';
import { addLayer, importImage, writeImage } from '../cluster/image-layout.ts';
import { clusterPath } from '../cluster/layout.ts';
import { SOCKET } from '../cluster/node.ts';
import { startDaemon } from '../tools/daemon.ts';

async function kubeconfigOf(s, account, folder) {
  const [namespace, name] = account.split('/');
  const tokenPath = `/api/v1/namespaces/${namespace}/serviceaccounts/${name}/token`;
  const { status } = await s.request({ method: 'POST', path: tokenPath, body: { spec: {} } });
  const config = JSON.parse(await readFile(clusterPath('kubeconfig'), 'utf8'));
  config.users[0].user = { token: status.token };
  const file = path.join(folder, 'kubeconfig');
  await writeFile(file, JSON.stringify(config), { mode: 0o600 });
  return file;
}

/**
 * Runs a program until the scenario ends. Its KUBECONFIG has the rights of `account`, a ServiceAccount that exists, as
 * `namespace/name`, or else the administrator's. `options` is a list of arguments or a map of flags, or a function from
 * the kubeconfig's path to either. It gives the daemon, with `log()`.
 */
export async function runOnNode(s, program, options, { account, env } = {}) {
  const name = path.basename(program);
  const folder = await mkdtemp(clusterPath(`${name}-`));
  const kubeconfig = account ? await kubeconfigOf(s, account, folder) : clusterPath('kubeconfig');
  const given = typeof options === 'function' ? options(kubeconfig) : options;
  const args = Array.isArray(given) ? given : flags(given);
  const daemon = startDaemon(program, args, { folder, env: { KUBECONFIG: kubeconfig, ...env } });
  s.cleanup(() => daemon.stop());
  return { ...daemon, log: () => readFile(path.join(folder, `${name}.log`), 'utf8') };
}

/**
 * Gives the node an image that holds only `files`, a map from a path in the image to a file or folder here. The first is
 * its entry point, so it must be linked statically. `config` adds to the image's own. Resolves to the image's name.
 */
export async function imageOf(name, files, config = {}) {
  const folder = await mkdtemp(clusterPath(`${name}-image-`));
  const [layout, tree] = [path.join(folder, 'layout'), path.join(folder, 'tree')];
  for (const [inside, here] of Object.entries(files)) {
    await cp(here, path.join(tree, inside), { recursive: true, dereference: true });
  }
  const image = `localhost/${name}:local`;
  await writeImage(layout, image, {
    config: { Entrypoint: [Object.keys(files)[0]], User: '65532:65532', ...config },
    layers: [await addLayer(layout, tree)],
  });
  await importImage(layout, SOCKET);
  return image;
}
