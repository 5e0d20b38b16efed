import { expect, it } from 'vitest';
import { redactor } from './redact.ts';

it('blanks a secret however it is quoted, and the values in a config file', () => {
  const redact = redactor(['p@ss "word"\n', '[remote]\ntype = s3\nsecret_access_key = hush\n']);
  expect(redact('p@ss "word", p@ss \\"word\\", p%40ss%20%22word%22')).toBe('***, ***, ***');
  expect(redact('s3 refused hush at ?sv=1&sig=abc%3D&sp=r')).toBe('s3 refused *** at ?sv=1&sig=***&sp=r');
});
