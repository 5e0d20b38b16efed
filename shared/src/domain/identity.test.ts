import { expect, it } from 'vitest';
import { parseInput } from '../api/parse.ts';
import { policy } from '../validate/testing/manifests.ts';
import { formatIdentity, resolveIdentity, sourcePathOf } from './identity.ts';

async function identityOf(spec, defaults) {
  const resolved = await resolveIdentity(parseInput(policy(spec, { labels: { team: 'a b' } })).object, defaults);
  return resolved.problem ?? formatIdentity(resolved.identity);
}

it.each([
  ['main@shop:/pvc/data', {}, undefined],
  ['main@shop.east:/export', { sources: [{ nfs: { server: 'nas', path: '/export' } }] }, { cluster: 'east' }],
  [
    'main@east-shop',
    { sources: [{ pvcSelector: {} }] },
    { cluster: 'east', hostnameExpr: "cluster + '-' + namespace" },
  ],
  ['me@shop:/pvc/data', { identity: { username: 'me' } }, { usernameExpr: 'labels.missing' }],
])('resolves %s', async (identity, spec, defaults) => {
  expect(await identityOf(spec, defaults)).toBe(identity);
});

it.each(['labels.missing', 'labels.team', '1'])('gives a problem and no placeholder for %s', async (usernameExpr) => {
  expect(await identityOf({}, { usernameExpr })).toContain('mend usernameExpr');
});

it('applies sourcePathStrategy to selectors only', () => {
  const [claim, sourcePathStrategy] = [{ namespace: 'shop', name: 'db' }, 'PvcNamespacedName'];
  expect(sourcePathOf({ pvcSelector: {}, sourcePathStrategy }, claim)).toBe('/pvc/shop/db');
  expect(sourcePathOf({ pvc: { name: 'db' }, sourcePathStrategy }, claim)).toBe('/pvc/db');
});
