import { expect, it } from 'vitest';
import { parseInput } from '../api/parse.ts';
import { checkStored } from './stored.ts';
import { findingsOf, policy } from './testing/manifests.ts';

const REFUSED = ['success-expr spec.verification.successExpr'];

function verified(tiers, successExpr) {
  const schedules = tiers.map((tier) => [tier, { schedule: { cron: 'H 3 * * *' } }]);
  return policy({ verification: { ...Object.fromEntries(schedules), successExpr } });
}

it.each([
  [['quick'], "tier == 'quick'"],
  [['deep'], 'restored.files > 0'],
  [['quick', 'deep'], "tier == 'quick' || restored.checksumMatches"],
  [['quick', 'deep'], '!has(restored.files) || restored.files > 0'],
  [['quick'], 'stats.bytes / (stats.files - 1) > 0'],
])('accepts for %j runs the successExpr %s', async (tiers, successExpr) => {
  expect(await findingsOf(verified(tiers, successExpr))).toEqual([]);
});

it.each([
  [['quick'], 'restored.files > 0'],
  [['quick', 'deep'], 'restored.checksumMatches'],
  [['deep'], 'stats.filse > 0'],
  [['deep'], "tier == 'quick' || restorde.files > 0"],
  [['quick', 'deep'], "tier == 'deep' ? size(restorde) > 0 : true"],
])('refuses for %j runs the successExpr %s, which one of them could not evaluate', async (tiers, successExpr) => {
  expect(await findingsOf(verified(tiers, successExpr))).toEqual(REFUSED);
});

it('lets a stored policy with such a successExpr run and be edited, but not gain a tier that lacks a variable', async () => {
  const stored = verified(['quick'], 'restored.files > 0');
  expect(await checkStored(parseInput(stored).object)).toEqual([]);
  expect(await findingsOf({ ...stored, spec: { ...stored.spec, suspend: true } }, { old: stored })).toEqual([]);
  expect(await findingsOf(stored, { old: verified(['deep'], 'restored.files > 0') })).toEqual(REFUSED);
});

const checking = (expr, last = expr) =>
  policy({
    preflight: { checks: Array.from({ length: 50 }, (_, n) => ({ name: `c${n}`, expr: n < 49 ? expr : last })) },
  });

it('admits 50 preflight checks of a usual size', async () => {
  const expr = Array(5).fill('(!repository.sizeBytesKnown || repository.sizeBytes < 1000)').join(' && ');
  expect(await findingsOf(checking(expr))).toEqual([]);
});

it.each([
  ['to parse', `size([${'1,'.repeat(490)}1]) > 0`],
  ['to run', `${'[1,2,3,4,5,6,7,8,9].all(x,'.repeat(2)}x + x + x > 0))`],
])('stops at preflight checks that together cost too much %s, and lets stored ones be', async (_, expr) => {
  // The last would be an error, if it were reached.
  const costly = checking(expr, 'nonsense +');
  expect(await findingsOf(costly)).toEqual(['preflight spec.preflight.checks']);
  expect([await findingsOf(costly, { old: costly }), await checkStored(parseInput(costly).object)]).toEqual([[], []]);
});
