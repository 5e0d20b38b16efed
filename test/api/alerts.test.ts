// The chart's alerts and dashboard, as the real promtool judges them.

import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { execa } from 'execa';
import { afterAll, expect, it } from 'vitest';
import { GAUGES } from '../../controller/src/metrics/families.ts';
import { COUNTERS } from '../../controller/src/pass/counts.ts';
import { prometheusTools } from '../tools/system.ts';
import { render } from '../webhook/chart.ts';

const { promtool } = await prometheusTools();
const folder = await mkdtemp(path.join(tmpdir(), 'kopiur-alerts-'));
afterAll(() => rm(folder, { recursive: true }));

const { find } = await render({
  monitoring: {
    serviceMonitor: { enabled: true, labels: { release: 'prom' } },
    prometheusRule: { enabled: true, backupStaleAfterSeconds: 3600 },
    dashboards: { enabled: true, folder: 'Backups' },
  },
});
const { groups } = find('PrometheusRule').spec;
const dashboard = find('ConfigMap', 'kopiur-dashboard');
const queries = JSON.parse(dashboard.data['kopiur.json']).panels.flatMap((panel) =>
  panel.targets.map(({ expr }) => expr),
);

async function file(name, content) {
  await writeFile(path.join(folder, name), JSON.stringify(content));
  return path.join(folder, name);
}

// Samples are a minute apart. The trouble lasts two hours, and is then mended or its series goes.
const then = (bad, good) => `${bad}+0x120 ${good}+0x60`;
const thenGone = (bad) => `${bad}+0x120 stale`;
const recentFromThen = '_x121 7260+60x60';
const APP = 'namespace="shop", policy="app"';
const MAIN = 'kind="Repository", namespace="shop", name="main"';
const phase = (kind, name) => `resource_phase{kind="${kind}", ${APP}, name="x", phase="${name}"}`;
const lastSuccess = `policy_last_backup_success_timestamp_seconds{${APP}}`;

const held = (reason) => `policy_held_backups{${APP}, reason="${reason}"}`;
const notice = (kind, condition, reason) =>
  `notice{kind="${kind}", namespace="shop", name="x", condition="${condition}", reason="${reason}"}`;
const onPods = (series) =>
  Object.entries(series).flatMap(([selector, values]) =>
    ['a', 'b'].map((pod) => ({
      series: `kopiur_${selector.includes('{') ? selector.replace('{', `{pod="${pod}", `) : `${selector}{pod="${pod}"}`}`,
      values,
    })),
  );

const troubles = [
  ['PassesStopped', { pass_last_success_timestamp_seconds: '2592000+0x120 7260+60x60' }],
  ['PassClockWrong', { pass_clock_offset_seconds: thenGone(-2592000) }],
  ['BackupStale', { [lastSuccess]: then(2592000, 9000) }],
  ['BackupsLost', { [`snapshots_lost{${APP}, origin="scheduled"}`]: thenGone(3) }],
  ['BackupsLost', { 'snapshots_lost{namespace="shop", origin="replicated"}': thenGone(1) }],
  ...['BackupCollapsed', 'SecondWriter', 'ClockSkew', 'PruningHeld'].map((reason) => [
    reason,
    { [held(reason)]: thenGone(1), [held('HistoryDormant')]: '1+0x180' },
  ]),
  ['BackupUnfaithful', { [notice('Snapshot', 'BackupFaithful', 'NamesNotStored')]: thenGone(1) }],
  ['KopiaArgsRefused', { [notice('SnapshotPolicy', 'UnsupportedKopiaArgs', 'ExtraArgsRefused')]: thenGone(1) }],
  ['RestoreHeld', { [notice('Restore', 'Stalled', 'TargetInUse')]: thenGone(1) }],
  ['VolumeHalfWritten', { [notice('Restore', 'VolumeWhole', 'VolumeHalfWritten')]: thenGone(1) }],
  ['RestoreIncomplete', { [notice('Restore', 'RestoredInFull', 'FilesMissing')]: thenGone(1) }],
  ['CopyProtected', { [notice('SnapshotReplication', 'CopiesHeld', 'OriginalVanished')]: thenGone(1) }],
  [
    'CopyProtected',
    {
      [notice('RepositoryReplication', 'Stalled', 'MirrorProtected')]: thenGone(1),
      [notice('RepositoryReplication', 'Stalled', 'ReplicationFailed')]: '1+0x180',
    },
  ],
  ['PassesStopped', { pass_last_success_timestamp_seconds: '0+0x120 7260+60x60' }],
  ['PassesStopped', { pass_last_success_timestamp_seconds: recentFromThen }],
  ['BackupConsecutiveFailures', { 'snapshot_consecutive_failures{namespace="shop", name="app"}': then(3, 2) }],
  ['BackupStale', { [lastSuccess]: then(0, 9000) }],
  ['BackupStale', { [`policy_created_timestamp_seconds{${APP}}`]: '0+0x180', [lastSuccess]: recentFromThen }],
  [
    'BackupStale',
    { 'snapshot_consecutive_failures{namespace="shop", name="app"}': '1+0x180', [lastSuccess]: recentFromThen },
  ],
  [
    'BackupStale',
    {
      [`policy_created_timestamp_seconds{${APP}, repository="far"}`]: thenGone(0),
      [`policy_last_backup_success_timestamp_seconds{${APP}, repository="near"}`]: '0+60x180',
    },
  ],
  ['LastBackupFailed', { [`snapshotpolicy_last_backup_success{${APP}}`]: then(0, 1) }],
  [
    'SnapshotFailed',
    {
      [phase('Snapshot', 'Failed')]: '1+0x180',
      [`snapshotpolicy_last_backup_success{${APP}, repository="near"}`]: '1+0x180',
      [`snapshotpolicy_last_backup_success{${APP}, repository="far"}`]: then(0, 1),
    },
  ],
  ['SnapshotPending', { [phase('Snapshot', 'Pending')]: thenGone(1) }],
  ['RestoreFailed', { [phase('Restore', 'Failed')]: thenGone(1) }],
  [
    'RepositoryNotReady',
    { [phase('ClusterRepository', 'Degraded')]: thenGone(1), [phase('Repository', 'Ready')]: '1+0x180' },
  ],
  ['RepositoryBreakerOpen', { [`repository_breaker_open{${MAIN}, reason="unreachable"}`]: thenGone(1) }],
  ['RepositoryConnectSlow', { [`repository_breaker_open{${MAIN}, reason="timed_out"}`]: thenGone(1) }],
  ['SnapshotsGated', { [`snapshot_gated{${APP}}`]: thenGone(2) }],
  ['SnapshotWaitingForSlot', { 'snapshot_waiting_for_slot{namespace="shop", name="x"}': thenGone(1) }],
  ['UpkeepFailing', { 'upkeep_failing{kind="SnapshotPolicy", namespace="shop", name="app"}': thenGone(1) }],
  ['DeletionsHeld', { 'snapshot_deletions_held{repo_kind="Repository", repo_name="main"}': then(12, 0) }],
  ['ReconcileErrorsHigh', { 'controller_reconcile_errors_total{kind="Snapshot"}': '0+20x120 2400+1x60' }],
  ['PassIncomplete', { pass_faults: then(1, 0) }],
  ['PassIncomplete', { pass_faults: '0+0x180', 'unreadable_objects{kind="Snapshot"}': thenGone(1) }],
];

it('fires each alert in trouble, once for two webhook replicas, and clears it afterwards', async () => {
  expect(new Set([...troubles, ['HistoryKept']].map(([name]) => `Kopiur${name}`))).toEqual(
    new Set(groups[0].rules.map(({ alert }) => alert)),
  );
  const tests = troubles.map(([name, series]) => {
    const expr = `count(ALERTS{alertname="Kopiur${name}", alertstate="firing"})`;
    return {
      interval: '1m',
      input_series: onPods(series),
      promql_expr_test: [
        { expr, eval_time: '5m', exp_samples: [] },
        { expr, eval_time: '115m', exp_samples: [{ labels: '{}', value: 1 }] },
        { expr, eval_time: '150m', exp_samples: [] },
      ],
    };
  });
  const suite = { rule_files: [await file('rules.yaml', { groups })], evaluation_interval: '5m', tests };
  await execa`${promtool} test rules ${await file('tests.yaml', suite)}`;
});

it('is silent about what a rebuild or an edit leaves, until that has lasted a month', async () => {
  const expr = 'count by (alertname, severity) (ALERTS{alertstate="firing", policy="app"})';
  const fired = { labels: '{alertname="KopiurHistoryKept", severity="info"}', value: 2 };
  const month = '7+0x130';
  const test = {
    interval: '6h',
    input_series: onPods({ [held('AdoptedHistoryHeld')]: month, [held('HistoryDormant')]: month }),
    promql_expr_test: [
      { expr, eval_time: '29d', exp_samples: [] },
      { expr, eval_time: '31d', exp_samples: [fired] },
    ],
  };
  const suite = { rule_files: [await file('rules.yaml', { groups })], evaluation_interval: '6h', tests: [test] };
  await execa`${promtool} test rules ${await file('month.yaml', suite)}`;
});

it('asks only for series that are published, in queries that parse', async () => {
  const relayed = 'pass_last_success_timestamp_seconds';
  const published = [...Object.keys(GAUGES), ...Object.keys(COUNTERS), relayed].map((name) => `kopiur_${name}`);
  const asked = [...queries, ...groups[0].rules.map(({ expr }) => expr)].flatMap((expr) => expr.match(/kopiur_\w+/g));
  expect(asked.filter((name) => !published.includes(name))).toEqual([]);
  const rules = queries.map((expr, index) => ({ record: `panel:${index}`, expr }));
  const { stdout } =
    await execa`${promtool} check rules ${await file('panels.yaml', { groups: [{ name: 'panels', rules }] })}`;
  expect(stdout).toContain(`${queries.length} rules found`);
});

it("points the ServiceMonitor at the webhook's metrics port, and labels the dashboard for Grafana", () => {
  const [monitor, service] = [find('ServiceMonitor'), find('Service')];
  expect(monitor.metadata.labels.release).toBe('prom');
  expect(service.metadata.labels).toMatchObject(monitor.spec.selector.matchLabels);
  expect(monitor.spec.endpoints).toEqual([{ port: 'metrics', honorLabels: true, interval: '30s' }]);
  expect(service.spec.ports.map(({ name }) => name)).toContain('metrics');
  expect(dashboard.metadata).toMatchObject({
    labels: { grafana_dashboard: '1' },
    annotations: { grafana_folder: 'Backups' },
  });
});

it('makes a GrafanaDashboard on request, and refuses a ServiceMonitor that has nothing to scrape', async () => {
  const grafanaOperator = { enabled: true, matchLabels: { dashboards: 'grafana' } };
  const { spec } = (await render({ monitoring: { dashboards: { enabled: true, grafanaOperator } } })).find(
    'GrafanaDashboard',
  );
  expect(spec).toMatchObject({
    instanceSelector: { matchLabels: { dashboards: 'grafana' } },
    json: dashboard.data['kopiur.json'],
  });
  const unserved = { webhook: { enabled: false }, monitoring: { serviceMonitor: { enabled: true } } };
  await expect(render(unserved)).rejects.toThrow('metrics.pushUrl');
});
