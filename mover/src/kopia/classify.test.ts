import { expect, it } from 'vitest';
import { diagnose, lastError } from './classify.ts';

const OPEN = 'open repository: cannot open storage: error retrieving storage config from bucket "b": ';

it.each([
  'no healthy upstream',
  'no available server',
  'Server not initialized yet, please try again.',
  'We encountered an internal error. Please try again.',
  'words that no server has said yet',
])('takes "%s" from the storage for an outage', (words) => {
  expect(diagnose(OPEN + words).errorClass).toBe('RepositoryUnavailable');
});

it.each([
  [['<html>', '<head><title>502 Bad Gateway</title></head>', '<body>…</body>', '</html>'], '502 Bad Gateway'],
  [['<html><body><h1>503</h1>', 'No server is available.', '</body></html>'], '503 No server is available.'],
  [['<!DOCTYPE html>', '<title>Down</title>', '<style>', 'body { colo...'], 'Down'],
])('quotes the page %j by its words', ([first, ...rest], words) => {
  expect(lastError(['an earlier line', OPEN + first, ...rest])).toBe(OPEN + words);
});

it('does not blame a page that came before the error', () => {
  expect(lastError([`${OPEN}<html>`, '</html>', 'invalid repository password'])).toBe('invalid repository password');
});
