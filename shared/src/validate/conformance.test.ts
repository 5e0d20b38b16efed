import { describe, expect, it } from 'vitest';
import { departures, loadCases } from '../../../test/conformance/cases.ts';
import { parseInput } from '../api/parse.ts';
import { memoryReader } from '../kube/reader.ts';
import { admit } from './admit.ts';
import { checkStored } from './stored.ts';

const cases = loadCases();

describe('conformance, through the library', () => {
  it.each(cases.map((each) => [each.topic, each.name, each]))('%s: %s', async (_topic, _name, each) => {
    const { allowed, findings } = await admit(each, memoryReader(each.existing));
    const fields = findings.map(({ field }) => field);
    expect(departures(each, { allowed, fields, warnings: allowed ? findings.length : 0 })).toEqual([]);
  });

  it('lets the controller run whatever admission allows', async () => {
    const allowed = cases.filter((each) => each.expect.allowed && !each.object.metadata.deletionTimestamp);
    expect(allowed.length).toBeGreaterThan(50);
    for (const { name, object } of allowed) expect(await checkStored(parseInput(object).object), name).toEqual([]);
  });
});
