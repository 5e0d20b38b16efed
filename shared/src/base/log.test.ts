import { expect, it } from 'vitest';
import { createLogger } from './log.ts';

function capture(options) {
  const lines = [];
  return { lines, log: createLogger({ ...options, write: (line) => lines.push(line) }) };
}

it('drops records below the level', () => {
  const { lines, log } = capture({ level: 'warn' });
  log.info('quiet');
  log.warn('loud', { count: 2, absent: undefined });
  expect(lines).toEqual([expect.stringMatching(/ WARN loud count=2$/)]);
});

it.each(['text', 'json'])("keeps users' text on one line as %s", (format) => {
  const { lines, log } = capture({ format });
  log.info('a\nb', { name: '\u001b[31m\u009b' });
  expect(lines[0]).not.toMatch(/\p{Cc}/u);
  if (format === 'json') expect(JSON.parse(lines[0])).toMatchObject({ message: 'a\nb', name: '\u001b[31m\u009b' });
});
