import { describe, expect, it } from 'vitest';
import { identify } from './identity.ts';
import { readSettings } from './settings.ts';

const settings = (auth, env = { KOPIUR_UI_PROXY_TOKEN: 'secret\n' }) =>
  readSettings({ KOPIUR_UI_SETTINGS: JSON.stringify({ namespace: 'system', port: 1, auth }), ...env });

function who(headers, auth = {}) {
  const given = Object.entries({ 'x-kopiur-proxy-token': 'secret', user: 'ann', ...headers });
  const distinct = Object.fromEntries(
    given.map(([name, value]) => [name, value === undefined ? undefined : [value].flat()]),
  );
  try {
    return identify(
      distinct,
      settings({ userHeader: 'User', groupsHeader: 'Groups', emailHeader: 'Email', ...auth }).auth,
    );
  } catch (problem) {
    return problem.type ?? problem;
  }
}

describe('the user', () => {
  it.each([
    [{ 'x-kopiur-proxy-token': undefined }, 'proxy-secret'],
    [{ 'x-kopiur-proxy-token': 'secre' }, 'proxy-secret'],
    [{ user: undefined }, 'no-identity'],
    [{ user: ' ' }, 'no-identity'],
    [{ user: ['ann', 'bob'] }, 'invalid-header-value'],
    [{ user: 'änn' }, 'invalid-header-value'],
    [{ user: 'a'.repeat(513) }, 'invalid-header-value'],
    [{ email: 'a\tb' }, 'invalid-header-value'],
    [{ user: 'system:admin' }, 'forbidden-principal'],
    [{ groups: 'a, system:masters' }, 'forbidden-principal'],
    [{ groups: Array.from({ length: 65 }, (_, index) => `g${index}`) }, 'too-many-groups'],
  ])('is refused with %j', (headers, type) => expect(who(headers)).toBe(type));

  it.each([
    ['delimited', ['a, b c', 'd,,a']],
    ['json', ['["a", " b c"]', '["d"]']],
    ['base64Json', btoa('["a","b c","d"]')],
  ])('has the groups of every copy of a %s header', (groupsFormat, groups) => {
    expect(who({ groups }, { groupsFormat }).groups).toEqual(['a', 'b c', 'd', 'system:authenticated']);
  });

  it('is refused if the groups are not in their format', () => {
    expect(who({ groups: 'a,b' }, { groupsFormat: 'json' })).toBe('invalid-header-value');
  });

  it('loses the groups that are not allowed, and is told which', () => {
    expect(who({ groups: 'a|b' }, { allowedGroups: ['b'], groupsSeparator: '|' })).toMatchObject({
      groups: ['b', 'system:authenticated'],
      droppedGroups: ['a'],
    });
  });

  it('is the anonymous one only where the values say so, and then no header counts', () => {
    const anonymous = { enabled: true, user: 'guest', groups: ['guests'] };
    const guest = { user: 'guest', groups: ['guests', 'system:authenticated'], source: 'anonymous' };
    expect(who({ groups: 'admins' }, { userHeader: '', anonymous })).toMatchObject(guest);
    expect(who({ user: undefined }, { anonymous })).toBe('no-identity');
    expect(who({ user: undefined, groups: 'admins' }, { anonymous: { ...anonymous, fallback: true } })).toMatchObject(
      guest,
    );
  });
});

it('does not start with a proxy secret that is empty or missing', () => {
  expect(() => settings({ userHeader: 'User' }, { KOPIUR_UI_PROXY_TOKEN: '\n' })).toThrow('is empty');
  expect(() => settings({ userHeader: 'User' }, {})).toThrow('ui.auth.proxySecret.existingSecret');
});
