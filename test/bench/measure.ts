// measure.ts BENCHMARK OUTPUT: runs one benchmark, and writes its figures as JSON.
import { writeFile } from 'node:fs/promises';
import { startApiServer } from '../cluster/api-server.ts';

const [file, output] = process.argv.slice(2);
const { needs, measure } = await import(file);
const api = needs === 'api' ? await startApiServer() : undefined;
try {
  await writeFile(output, JSON.stringify(await measure({ api })));
} finally {
  await api?.stop();
}
process.exit(0);
