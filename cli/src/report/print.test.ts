import { load } from 'js-yaml';
import { expect, it } from 'vitest';
import { inertData } from './print.ts';

it.each(['json', 'yaml'])('%s keeps a name whole, and lets it drive no terminal', (format) => {
  const value = { path: 'a\x1b[2J\x9b\u202e\n##[error]' };
  const text = inertData(format, value);
  expect(text).toMatch(/^[ -~\n]+$/);
  expect(text).not.toContain('##[');
  expect(load(text)).toEqual(value);
});
