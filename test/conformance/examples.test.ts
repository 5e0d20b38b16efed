import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path';
import { inOurGroup } from '@kopiur/shared/api/parse';
import { admit } from '@kopiur/shared/validate/admit';
import { expect, it } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { projectRoot } from '../tools/tools.ts';

const pages = readdirSync(path.join(projectRoot, 'docs')).map((name) => path.join(projectRoot, 'docs', name));

it('every whole manifest in the manual is valid', async () => {
  const blocks = pages.flatMap((page) =>
    [...readFileSync(page, 'utf8').matchAll(/^```yaml\n(.*?)^```/gms)].map(([, text]) => ({ page, text })),
  );
  const manifests = blocks.flatMap(({ page, text }) =>
    parseAllDocuments(text)
      .map((document) => ({ page, object: document.toJS() }))
      .filter(({ object }) => object && inOurGroup(object)),
  );
  expect(manifests.length).toBeGreaterThan(3);
  for (const { page, object } of manifests) {
    const { findings } = await admit({ object });
    // With no cluster to look in, a reference to a ClusterRepository cannot be admitted.
    expect(
      findings.filter(({ code, severity }) => severity === 'error' && code !== 'tenancy'),
      page,
    ).toEqual([]);
  }
});
