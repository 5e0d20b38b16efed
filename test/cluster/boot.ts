// Runs inside the cluster's namespaces: starts everything, runs the command, and exits with its status.
import { mkdir, symlink } from 'node:fs/promises';
import { constants } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { progress, projectRoot, tools } from '../tools/tools.ts';
import { startApiServer } from './api-server.ts';
import { installChart, untilWebhookAnswers } from './chart.ts';
import { clusterPath, NODE_ADDRESS, S3_ENDPOINT, S3_PORT } from './layout.ts';
import { startMinio } from './minio.ts';
import { startNode, startRuntime } from './node.ts';
import { startStorage } from './storage.ts';

const { command, cwd, values, store } = JSON.parse(process.argv[2]);

async function linkPrograms() {
  const cli = path.join(projectRoot, 'dist/cli.js');
  const programs = { ...(await tools('kubectl', 'helm', 'kopia')), kopiur: cli, 'kubectl-kopiur': cli };
  await mkdir(clusterPath('bin'));
  for (const [name, file] of Object.entries(programs)) await symlink(file, clusterPath('bin', name));
  return clusterPath('bin');
}

/** Resolves to what the command finds in its environment. */
async function boot() {
  progress('starting Kubernetes');
  const extraFlags = { 'kubelet-preferred-address-types': 'InternalIP' };
  const [api, minio] = await Promise.all([
    startApiServer({ crds: false, host: NODE_ADDRESS, folder: clusterPath(), extraFlags }),
    startMinio({ host: NODE_ADDRESS, port: S3_PORT, folder: clusterPath('minio') }),
    startRuntime(store),
  ]);
  progress('installing the chart');
  await Promise.all([startNode(api), startStorage(api), installChart(api.kube, values)]);
  await untilWebhookAnswers(api.kube);
  progress(`the cluster is ready after ${Math.round(process.uptime())} s`);
  return {
    ...minio.keys,
    S3_ENDPOINT,
    S3_BUCKET: await minio.bucket('backups'),
    KUBECONFIG: api.kubeconfig,
    KUBECACHEDIR: clusterPath('kubectl'),
    PATH: `${await linkPrograms()}${path.delimiter}${process.env.PATH}`,
    PWD: cwd,
  };
}

async function describeFailure(error) {
  console.error(`The cluster did not start. ${error.message}`);
  const options = ['--kubeconfig', clusterPath('kubeconfig'), '--request-timeout=20s'];
  const { kubectl } = await tools('kubectl');
  console.error((await execa(kubectl, [...options, 'get', 'pods,events', '-A'], { reject: false })).stdout);
  console.error("Set KOPIUR_TEST_KEEP=1 to keep the servers' logs.");
  process.exit(1);
}

const env = await boot().catch(describeFailure);
const result = await execa(command[0], command.slice(1), { cwd, env, stdio: 'inherit', reject: false });
if (result.code) console.error(`Cannot run ${command[0]}: ${result.originalMessage}`);
// A shell's statuses, for a command that a signal ended or that could not start.
process.exit(result.exitCode ?? (result.signal ? 128 + constants.signals[result.signal] : 127));
