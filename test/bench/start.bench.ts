// What the pass and the mover cost before they begin their work.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';
import { asImage } from './as-image.ts';
import { mediansBy } from './timing.ts';

export const needs = 'api';

export async function measure({ api }) {
  const image = await asImage();
  const KOPIUR_SETTINGS = JSON.stringify({ namespace: 'default', mover: { image: 'unused' } });
  // The server refuses this token, so the pass ends at its first answer.
  const stranger = { ...api, token: 'unknown' };
  const kubeconfig = await image.file(
    'kubeconfig',
    (await readFile(api.kubeconfig, 'utf8')).replace(api.token, 'unknown'),
  );
  const failing = (program, options, complaint) => async () => {
    const usage = await image.usageOf(program, { ...options, reject: false });
    assert.match(usage.log, complaint);
    return usage;
  };
  try {
    const [bare, ...runs] = await mediansBy(
      ({ cpuMs }) => cpuMs,
      15,
      image.bare,
      failing('controller', { api: stranger, env: { KOPIUR_SETTINGS } }, /Unauthorized/),
      failing('controller', { env: { KOPIUR_SETTINGS, KUBECONFIG: kubeconfig } }, /Unauthorized/),
      failing('mover', { args: ['read'] }, /KOPIUR_ORDER is not set/),
    );
    const names = ['a pass in a pod, to its first answer', 'the same with a kubeconfig', 'a mover, to its order'];
    return runs.map(({ cpuMs }, index) => ({
      name: `start: ${names[index]}: CPU`,
      unit: 'ms',
      value: cpuMs,
      baseline: { name: 'node -e 0', value: bare.cpuMs },
    }));
  } finally {
    await image.remove();
  }
}
