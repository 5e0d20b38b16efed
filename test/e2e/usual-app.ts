// The shape that most users deploy: a policy, an hourly schedule, a populator Restore, and a claim that names it.
import { GROUP } from '@kopiur/shared/resources';

export function usualApp(name, { uid = 1000, storageClassName, schedule = { cron: 'H * * * *' } } = {}) {
  const object = (kind, spec) => ({ kind, metadata: { name }, spec });
  const owner = { runAsUser: uid, runAsGroup: uid, fsGroup: uid };
  const mover = { podSecurityContext: owner };
  // The app notes what it found when it started, and then only writes if it found nothing.
  const script = `cat /data/state > /data/found || echo -n first > /data/state; trap exit TERM; sleep 86400 & wait`;
  return [
    object('SnapshotPolicy', {
      repository: { name: 'main' },
      sources: [{ pvc: { name } }],
      retention: { keepLatest: 10 },
      mover,
    }),
    object('SnapshotSchedule', { policyRef: { name }, schedule }),
    object('Restore', {
      source: { fromPolicy: { name } },
      target: { populator: {} },
      policy: { onMissingSnapshot: 'Continue' },
      mover,
    }),
    object('PersistentVolumeClaim', {
      accessModes: ['ReadWriteOnce'],
      storageClassName,
      resources: { requests: { storage: '1Gi' } },
      dataSourceRef: { apiGroup: GROUP, kind: 'Restore', name },
    }),
    object('Pod', {
      securityContext: { ...owner, fsGroupChangePolicy: 'OnRootMismatch' },
      terminationGracePeriodSeconds: 1,
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }],
      containers: [
        {
          name: 'app',
          image: 'localhost/busybox:local',
          command: ['sh', '-c', script],
          volumeMounts: [{ name: 'data', mountPath: '/data' }],
        },
      ],
    }),
  ];
}
