import { describe, expect, it } from 'vitest';
import { validate } from '../../cli/src/testing/manifests.ts';
import { departures, loadCases } from './cases.ts';

describe('conformance, through kopiur validate', () => {
  it.each(loadCases().map((each) => [each.topic, each.name, each]))('%s: %s', async (_topic, _name, each) => {
    const cluster = each.old ? [...each.existing, each.old] : each.existing;
    const { exitCode, findings } = await validate([each.object], ['--admission-only'], cluster);
    const fields = findings.filter(({ severity }) => severity === 'error').map(({ field }) => field);
    expect(departures(each, { allowed: exitCode === 0, fields, warnings: findings.length - fields.length })).toEqual(
      [],
    );
    // The checks beyond admission only warn, so the verdict stays.
    expect((await validate([each.object], [], cluster)).exitCode).toBe(exitCode);
  });
});
