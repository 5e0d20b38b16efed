import { publishMetrics } from '../publish.ts';

/** Makes a world's passes publish, and returns a reader: `series('repo_size_bytes')` is `{ 'name=main': 1 }`. */
export function publishing(world) {
  const options = world.options.bind(world);
  world.options = () => ({ ...options(), publish: (report, writer) => publishMetrics(world.settings, report, writer) });
  const stored = () => world.get('ConfigMap', 'kopiur-metrics', 'kopiur-system');
  const series = (name) => {
    const samples = stored().data.metrics.matchAll(new RegExp(`^kopiur_${name}(?:\\{(.*)\\})? (\\S+)$`, 'gm'));
    return Object.fromEntries(
      [...samples].map(([, labels = '', value]) => [labels.replaceAll('"', ''), Number(value)]),
    );
  };
  return { stored, series };
}
