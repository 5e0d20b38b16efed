// `npm run release`. docs/releasing.md describes it.
import { parseArgs } from 'node:util';
import { build } from './build.mjs';
import { publish } from './publish.mjs';

const USAGE = `Usage: npm run release -- build --tag v1.2.3 --registry HOST/PATH --home URL
           [--out FOLDER] [--base NODE_IMAGE=IMAGE]... [--node-mirror URL]
       npm run release -- publish --key FILE|--keyless [--out FOLDER]`;

const text = { type: 'string' };
const out = { ...text, default: 'out' };
const commands = {
  build: [
    build,
    { tag: text, registry: text, home: text, out, base: { ...text, multiple: true }, 'node-mirror': text },
  ],
  publish: [publish, { key: text, keyless: { type: 'boolean' }, out }],
};

const [name, ...args] = process.argv.slice(2);
try {
  if (!Object.hasOwn(commands, name)) throw new Error(USAGE);
  const [command, options] = commands[name];
  await command(parseArgs({ args, options }).values);
} catch (error) {
  console.error(error.cause ? `${error.message}\n${error.cause.message}` : error.message);
  process.exitCode = 1;
}
