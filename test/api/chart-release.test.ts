// The image that a released chart names.
import { expect, it } from 'vitest';
import { folderWith } from '../../cli/src/testing/cli.ts';
import { packageChart } from '../../deploy/release/chart.mjs';
import { chartPath, helm } from '../webhook/chart.ts';

const [repository, digest] = ['registry.test/kopiur-ts', `sha256:${'a'.repeat(64)}`];

it('pins its own image by digest, and no other', async () => {
  const chart = await packageChart({ version: '1.2.3', image: { repository, digest }, folder: folderWith({})() });
  const images = async (values) => {
    const text = await helm(['template', 'kopiur', chart], values);
    return [...new Set(text.match(/(?<=image(: |\\":\\)")[^"\\]+/g))];
  };
  const written = {
    resources: { limits: { memory: '2Gi' } },
    podSecurityContext: { runAsUser: 1000 },
    workerThreads: 2,
    extraVolumes: [{ name: 'backups', nfs: { server: 'nas.test', path: '/backups' } }],
    monitoring: { serviceMonitor: { enabled: true }, dashboards: { enabled: true } },
    webhook: { tls: { mode: 'cert-manager' }, serviceMonitor: { enabled: true } },
  };
  expect(await images(written)).toEqual([`${repository}:1.2.3@${digest}`]);
  expect(await images({ image: { tag: 'mine' } })).toEqual([`${repository}:mine`]);
  expect(await images({ image: { repository: 'mirror.test/copy' } })).toEqual(['mirror.test/copy:1.2.3']);
  await expect(images({ mover: { image: { repository: 'ghcr.io/home-operations/kopiur-mover' } } })).rejects.toThrow(
    'is an image of the Rust operator',
  );
});

it('leaves the chart of a checkout to warn that it names none', async () => {
  const notes = (values) => helm(['install', 'kopiur', chartPath, '--dry-run=client'], values);
  expect(await notes({})).toContain('no node can pull');
  expect(await notes({ image: { repository } })).not.toContain('no node can pull');
});
