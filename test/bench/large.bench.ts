// What a pass costs in a very large cluster. The API server needs some 7 GiB for it.
import { asImage } from './as-image.ts';
import { againstNode, BUDGET_SECONDS, byCpu, withHistory } from './passes.ts';

export const needs = 'nothing';

async function largeCluster(image) {
  const [idle, bare, full] = await withHistory(image, 1000, 50_000, async (passes) => [
    ...(await byCpu(5, passes.idle, image.bare)),
    await passes.full(),
  ]);
  const name = '1,000 policies and 50,000 Snapshots';
  return [
    { name: `${name}, idle: CPU`, ...againstNode(idle, bare), ratioAtMost: 40 },
    { name: `${name}, idle: peak memory`, unit: 'MiB', value: idle.mib, atMost: 128 },
    { name: `${name}, full read: time`, unit: 's', value: full.ms / 1000, atMost: BUDGET_SECONDS },
    { name: `${name}, full read: peak memory`, unit: 'MiB', value: full.mib, atMost: 384 },
  ];
}

export async function measure() {
  const image = await asImage();
  return largeCluster(image).finally(image.remove);
}
