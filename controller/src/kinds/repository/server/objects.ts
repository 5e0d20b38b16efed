// The web UI's Deployment and Service.

import { h8 } from '@kopiur/shared/hash';
import { annotations } from '@kopiur/shared/names';
import type { Access } from '../../../jobs/pod/access.ts';
import { buildPod } from '../../../jobs/pod/build.ts';
import type { Mover } from '../../../jobs/pod/mover.ts';
import type { ObjectOfKind, Unsaved } from '../../../kube/objects.ts';
import type { Settings } from '../../../settings.ts';
import { withoutClaim } from '../../../volumes/ephemeral.ts';
import type { Login } from './secrets.ts';
import { envelopeOf, type Site, selectorOf } from './site.ts';

export type Deployment = Unsaved<ObjectOfKind<'Deployment'>>;
export type Service = Unsaved<ObjectOfKind<'Service'>>;

/** The pod may not be allowed to bind the Service's port, such as 80. */
function listeningPort({ port }: Site): number {
  return port < 1024 ? 51515 : port;
}

export function deploymentOf(
  settings: Settings,
  site: Site,
  parts: { mover: Mover; access: Access; login: Login },
): Deployment {
  const { mover, access, login } = parts;
  const port = listeningPort(site);
  const hasLogin = site.auth.type !== 'insecure';
  const order = { op: 'serve', repository: access.connection, port, login: hasLogin } as const;
  const pod = buildPod(settings, { order, mover, access: [access] });
  const tcpSocket = { port };
  // Opening a large repository takes minutes. On loopback, no probe could reach the server.
  const probes = {
    startupProbe: { tcpSocket, periodSeconds: 2, failureThreshold: 900 },
    readinessProbe: { tcpSocket, periodSeconds: 10 },
    livenessProbe: { tcpSocket, periodSeconds: 30 },
  };
  const containers = pod.containers.map((container) => ({
    ...container,
    env: [...(container.env ?? []), ...login.env],
    ports: [{ name: 'http', containerPort: port }],
    ...(hasLogin && probes),
  }));
  const envelope = envelopeOf(site, 'Deployment', site.name);
  const { podLabels, podAnnotations } = mover.defaults;
  const labels = { ...podLabels, ...access.podLabels, ...envelope.metadata.labels };
  // Its pod is made again with no pass to look first, and a new claim could then bind someone's free volume.
  const spec = { ...pod, containers, volumes: pod.volumes?.map(withoutClaim) };
  // A pod reads its Secrets only as it starts, so a new version of one must replace it.
  const versions = [...access.secrets, ...login.secrets].map(({ metadata }) => metadata.resourceVersion);
  // kopia's server goes on with the password that opened the repository.
  const { passwordChangedAt } = site.repository.status ?? {};
  if (passwordChangedAt) versions.push(passwordChangedAt);
  const hash = h8(JSON.stringify([labels, podAnnotations, spec, versions]));
  return {
    ...envelope,
    status: undefined,
    spec: {
      replicas: 1,
      strategy: { type: 'Recreate' },
      selector: { matchLabels: selectorOf(site.repository) },
      template: { metadata: { labels, annotations: { ...podAnnotations, [annotations.serverSpecHash]: hash } }, spec },
    },
  };
}

export function serviceOf(site: Site): Service {
  const { type = 'ClusterIP', annotations: wanted } = site.server.service ?? {};
  const envelope = envelopeOf(site, 'Service', site.name);
  return {
    ...envelope,
    metadata: { ...envelope.metadata, annotations: wanted },
    status: undefined,
    spec: {
      type,
      selector: selectorOf(site.repository),
      ports: [{ name: 'http', port: site.port, targetPort: listeningPort(site) }],
    },
  };
}
