import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { execa } from 'execa';
import getPort from 'get-port';
import { expect } from 'vitest';
import { clusterPath } from '../cluster/layout.ts';
import { SYSTEM_NAMESPACE, scenario } from '../cluster/scenario.ts';
import { startDaemon } from '../tools/daemon.ts';
import { prometheusTools } from '../tools/system.ts';

/** A real Prometheus that scrapes one target. It gives the series that a query finds. */
async function startPrometheus(s, program, target) {
  const [folder, address] = [clusterPath(`prometheus-${s.namespace}`), `127.0.0.1:${await getPort()}`];
  const job = {
    job_name: 'kopiur',
    scrape_interval: '5s',
    honor_labels: true,
    static_configs: [{ targets: [target] }],
  };
  await mkdir(folder);
  await writeFile(path.join(folder, 'config'), JSON.stringify({ scrape_configs: [job] }));
  const options = [
    `--config.file=${folder}/config`,
    `--storage.tsdb.path=${folder}/data`,
    `--web.listen-address=${address}`,
  ];
  s.cleanup(startDaemon(program, options, { folder }).stop);
  return async (query) => {
    const { data } = await (await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`)).json();
    return data.result;
  };
}

scenario('Prometheus sees a backup, though no controller stays up', async (s) => {
  const { prometheus, promtool } = await prometheusTools();
  await Promise.all([s.repository(), s.claim('data', { 'a.txt': 'twelve bytes' }), s.policy()]);
  const { status } = await s.backup('first');
  const target = `${(await s.in(SYSTEM_NAMESPACE).get('Service', 'kopiur-webhook')).spec.clusterIP}:8081`;
  const query = await startPrometheus(s, prometheus, target);

  // One query sees one scrape. Between two, a scrape that timed out could have ended every series.
  const series = await s.wait('a scrape with the last success', async () => {
    const found = await query('{__name__=~"kopiur_.+"}');
    const ours = found.filter(({ metric }) => [s.namespace, undefined].includes(metric.namespace));
    const of = (name) =>
      ours.filter(({ metric }) => metric.__name__ === `kopiur_${name}`).map(({ value }) => Number(value[1]));
    return of('policy_last_backup_success_timestamp_seconds').length > 0 && of;
  });
  expect(series('policy_last_backup_success_timestamp_seconds')).toEqual([Date.parse(status.timing.endTime) / 1000]);
  expect(series('policy_last_backup_size_bytes')).toEqual([12]);
  expect(series('snapshots_completed_total')).toEqual([1]);
  expect(series('mover_operation_duration_seconds_count').length).toBeGreaterThan(0);
  expect(series('pass_last_success_timestamp_seconds')).toHaveLength(1);

  const input = await (await fetch(`http://${target}/metrics`)).text();
  const { stderr } = await execa(promtool, ['check', 'metrics'], { input, reject: false });
  // The one complaint is about a name that dashboards made for the Rust operator rely on.
  expect(stderr.split('\n').filter((line) => line && !line.startsWith('kopiur_repo_snapshot_count '))).toEqual([]);
});
