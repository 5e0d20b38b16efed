// Writes the CRDs, the editor schemas and the references. With --check it only reports those that are out of date.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { outdated, PROJECT_ROOT } from './drift.ts';
import { generatedFiles } from './files.ts';

const { values } = parseArgs({ options: { check: { type: 'boolean' } } });
const files = generatedFiles();

for (const path of outdated(files, PROJECT_ROOT)) {
  if (values.check) {
    console.error(`${path} does not match the schemas. Run \`npm run generate\`.`);
    process.exitCode = 1;
  } else {
    const target = join(PROJECT_ROOT, path);
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, files.get(path) ?? '');
    console.log(`wrote ${path}`);
  }
}
