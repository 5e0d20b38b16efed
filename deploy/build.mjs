// Bundles the four programs, the console and the two libraries into dist/. With --no-types it skips the declarations.
import { execFileSync } from 'node:child_process';
import { chmod, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

const programs = {
  webhook: 'webhook/src/node/main.ts',
  controller: 'controller/src/main.ts',
  mover: 'mover/src/main.ts',
  cli: 'cli/src/main.ts',
};
const common = { bundle: true, format: 'esm', splitting: true, target: 'node20', logLevel: 'warning' };

/** client-node does not declare its generated classes free of side effects, so 400 kB of unused ones would stay. */
const shakeClientNode = {
  name: 'shake-client-node',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path: file, resolveDir }) =>
      resolveDir.includes(path.join('@kubernetes', 'client-node', 'dist'))
        ? { path: path.join(resolveDir, file), sideEffects: false }
        : undefined,
    );
  },
};

/** The CLI takes the console from that one's own bundle, and only the version from package.json. */
const keepCliSmall = {
  name: 'keep-cli-small',
  setup(bundler) {
    bundler.onResolve({ filter: /^\.\/local\.ts$/ }, ({ resolveDir }) =>
      path.basename(resolveDir) === 'console' ? { path: './console/local.js', external: true } : undefined,
    );
    bundler.onLoad({ filter: /package\.json$/ }, async ({ path: file }) =>
      file === path.resolve('package.json')
        ? { contents: JSON.stringify(JSON.parse(await readFile(file, 'utf8')), ['version']), loader: 'json' }
        : undefined,
    );
  },
};

const forNode = {
  ...common,
  platform: 'node',
  plugins: [shakeClientNode],
  // client-node's node-fetch loads this fallback for Node's own URL, which is slow and warns about punycode.
  alias: { 'whatwg-url': 'node:url' },
  // Names stay for stack traces. `keepNames` would restore them at a cost for every closure that is created.
  minifyWhitespace: true,
  minifySyntax: true,
  // Bundled CommonJS dependencies still call require() for Node's own modules.
  banner: {
    js: "import { createRequire as __bannerRequire } from 'node:module'; const require = __bannerRequire(import.meta.url);",
  },
};

/** Each program gets chunks of its own, so that what it imports lazily is not even parsed at start. */
async function bundleProgram([name, entry]) {
  await build({
    ...forNode,
    entryPoints: { [name]: entry },
    outdir: 'dist',
    chunkNames: `chunks/${name}-[hash]`,
    plugins: name === 'cli' ? [shakeClientNode, keepCliSmall] : forNode.plugins,
  });
  await chmod(`dist/${name}.js`, 0o755);
}

/** Its two hosts, and beside them what they give to a browser. */
function bundleConsole() {
  const sources = (...files) => ({
    entryPoints: files.map((file) => `cli/src/console/${file}`),
    outdir: 'dist/console',
  });
  return Promise.all([
    // lucide has its ES modules, from which the unused icons can be dropped, only under `module`.
    build({
      ...forNode,
      ...sources('local.ts', 'hosted.ts'),
      alias: { ...forNode.alias, lucide: 'lucide/dist/esm/lucide.mjs' },
    }),
    build({ ...sources('browser/page.ts', 'browser/page.css'), bundle: true, minify: true, logLevel: 'warning' }),
  ]);
}

function bundleLibraries() {
  return build({
    ...common,
    entryPoints: { shared: 'shared/src/index.ts', webhook: 'webhook/src/index.ts' },
    outdir: 'dist/lib',
    platform: 'neutral',
    mainFields: ['module', 'main'],
    // cron-parser requires fs only inside its crontab reader, which nothing here calls.
    external: ['hono', 'valibot', 'fs', 'fs/promises'],
  });
}

/** The workspace name `@kopiur/shared` does not exist in an installed package, so declarations use paths. */
async function emitTypes() {
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
    stdio: 'inherit',
  });
  const { exports } = JSON.parse(await readFile('shared/package.json', 'utf8'));
  const files = await readdir('dist/types', { recursive: true });
  for (const file of files.filter((name) => name.endsWith('.d.ts')).map((name) => path.join('dist/types', name))) {
    const shared = path.posix.relative(path.dirname(file), 'dist/types/shared');
    const text = (await readFile(file, 'utf8'))
      .replace(/(?<=['"])@kopiur\/shared([^'"]*)/g, (_, entry) => path.posix.join(shared, exports[`.${entry}`]))
      .replace(/(['"])(\.[^'"]*)\.ts\1/g, '$1$2.js$1');
    await writeFile(file, text);
  }
}

await rm('dist', { recursive: true, force: true });
await Promise.all([...Object.entries(programs).map(bundleProgram), bundleConsole(), bundleLibraries()]);
if (!process.argv.includes('--no-types')) await emitTypes();
