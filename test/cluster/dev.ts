// Runs inside a cluster: gives the user a shell, and loads the code into the cluster again whenever it is saved.
import { watch } from 'node:fs';
import { mkdtemp } from 'node:fs/promises';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { progress, projectRoot } from '../tools/tools.ts';
import { applyChart } from './chart.ts';
import { imageStore, importCurrentImage } from './images.ts';
import { clusterPath, SYSTEM_NAMESPACE } from './layout.ts';
import { SOCKET } from './node.ts';

const WATCHED = ['shared/src', 'webhook/src', 'controller/src', 'mover/src', 'cli/src', 'deploy/chart'];
/** An editor or git writes several files in a row. */
const SETTLE_MS = 300;

const run = execa({ cwd: projectRoot });

/** The image keeps its tag, so each new pod gets the new code. Only the webhook stays up, and needs a restart. */
async function reload() {
  await run(process.execPath, ['deploy/build.mjs', '--no-types']);
  await importCurrentImage(await imageStore(), await mkdtemp(clusterPath('reload-')), SOCKET);
  // Helm never upgrades CRDs.
  await run`kubectl apply --server-side --force-conflicts -f deploy/chart/crds`;
  await applyChart({});
  await run`kubectl -n ${SYSTEM_NAMESPACE} rollout restart deployment/kopiur-webhook`;
  await run`kubectl -n ${SYSTEM_NAMESPACE} rollout status deployment/kopiur-webhook --timeout=2m`;
}

let reloads = Promise.resolve();
let isQueued = false;
function queueReload(_, file) {
  if (isQueued || !/(?<!\.test)\.(ts|ya?ml|json|tpl|txt)$/.test(file ?? '')) return;
  isQueued = true;
  reloads = reloads.then(async () => {
    await sleep(SETTLE_MS);
    isQueued = false;
    const started = Date.now();
    await reload().then(
      () => progress(`reloaded in ${Math.round((Date.now() - started) / 1000)} s`),
      (error) => progress(`the reload failed:\n${error.stderr || error.message}`),
    );
  });
}

for (const folder of WATCHED) watch(path.join(projectRoot, folder), { recursive: true }, queueReload);
progress('each change that you save is loaded into this cluster, until you leave the shell');
const { exitCode = 1 } = await execa(process.env.SHELL ?? 'bash', { stdio: 'inherit', reject: false });
process.exit(exitCode);
