// The rest of Kubernetes, around an API server: the controllers, the scheduler and one node.
import { mkdir, writeFile } from 'node:fs/promises';
import { execa } from 'execa';
import { startDaemon } from '../tools/daemon.ts';
import { tools } from '../tools/tools.ts';
import { flags } from './api-server.ts';
import { BUSYBOX, cloneStore, importCurrentImage } from './images.ts';
import { isTrue } from './kube.ts';
import { clusterPath, NODE_ADDRESS, NODE_NAME, POD_RANGE } from './layout.ts';

export const SOCKET = '/run/containerd/containerd.sock';

export function startProgram(program, options) {
  return startDaemon(program, Array.isArray(options) ? options : flags(options), { folder: clusterPath() });
}

async function configFile(name, content) {
  await writeFile(clusterPath(name), typeof content === 'string' ? content : JSON.stringify(content));
  return clusterPath(name);
}

export async function startRuntime(store) {
  await cloneStore(store, clusterPath('containerd'));
  await mkdir(clusterPath('cni'));
  const ipam = { type: 'host-local', subnet: POD_RANGE, routes: [{ dst: '0.0.0.0/0' }] };
  const plugins = [{ type: 'bridge', bridge: 'pods', isGateway: true, hairpinMode: true, ipam }];
  await configFile('cni/pods.conflist', { cniVersion: '1.0.0', name: 'pods', plugins });
  const config = await configFile(
    'containerd.toml',
    `version = 2
    disabled_plugins = ["io.containerd.internal.v1.opt"]
    [plugins."io.containerd.grpc.v1.cri"]
    sandbox_image = "${BUSYBOX}"
    disable_apparmor = true
    restrict_oom_score_adj = true
    cni = { bin_dir = "/usr/lib/cni", conf_dir = ${JSON.stringify(clusterPath('cni'))} }`,
  );
  const containerd = startProgram('containerd', { config, root: clusterPath('containerd') });
  await containerd.ready(() => execa`ctr --address ${SOCKET} version`);
  await importCurrentImage(store, clusterPath(), SOCKET);
}

const kubeletConfig = {
  apiVersion: 'kubelet.config.k8s.io/v1beta1',
  kind: 'KubeletConfiguration',
  containerRuntimeEndpoint: `unix://${SOCKET}`,
  // Only the cluster's own network can reach it.
  authentication: { anonymous: { enabled: true }, webhook: { enabled: false } },
  authorization: { mode: 'AlwaysAllow' },
  maxPods: 500,
  kubeAPIQPS: 200,
  kubeAPIBurst: 400,
  runtimeRequestTimeout: '10m',
  // The node is a guest on this machine: it does not manage its cgroups, its disk or its memory.
  cgroupsPerQOS: false,
  enforceNodeAllocatable: [],
  failSwapOn: false,
  oomScoreAdj: 0,
  imageGCHighThresholdPercent: 100,
  evictionHard: { 'nodefs.available': '0%', 'imagefs.available': '0%' },
  resolvConf: '',
  volumePluginDir: '/run/volume-plugins',
};

export async function startNode({ kube, kubeconfig, caFile, signingKey }) {
  const programs = await tools('kube-controller-manager', 'kube-scheduler', 'kubelet', 'kube-proxy');
  const component = { kubeconfig, 'leader-elect': false, 'secure-port': 0, 'kube-api-qps': 200, 'kube-api-burst': 400 };
  const kubelet = startProgram(programs.kubelet, {
    kubeconfig,
    config: await configFile('kubelet.json', kubeletConfig),
    'node-ip': NODE_ADDRESS,
    'housekeeping-interval': '60s',
  });
  const controllers = startProgram(programs['kube-controller-manager'], {
    ...component,
    'root-ca-file': caFile,
    'service-account-private-key-file': signingKey,
    'flex-volume-plugin-dir': kubeletConfig.volumePluginDir,
    // On a busy machine a late heartbeat is no reason to evict pods.
    'node-monitor-grace-period': '1h',
    'pvclaimbinder-sync-period': '5s',
  });
  startProgram(programs['kube-scheduler'], component);
  startProgram(programs['kube-proxy'], {
    kubeconfig,
    'cluster-cidr': POD_RANGE,
    'conntrack-max-per-core': 0,
    'oom-score-adj': 0,
  });
  await kubelet.ready(async () => isTrue(await kube.get('Node', NODE_NAME), 'Ready'));
  await controllers.ready(() => kube.get('ServiceAccount', 'default'));
}
