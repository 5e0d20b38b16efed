// Bundles the four programs, the console and the two libraries into dist/. With --no-types it skips the declarations.
import { execFileSync } from 'node:child_process';
import { chmod, mkdir, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { build, transform } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

/** These start in pods, again and again. */
const launched = {
  webhook: 'webhook/src/node/main.ts',
  controller: 'controller/src/main.ts',
  mover: 'mover/src/main.ts',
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

/** Modules that would load much that the programs never use. */
const LEAN = {
  'prom-client': ['Counter', 'Gauge', 'Registry']
    .map((name) => `export { default as ${name} } from 'prom-client/lib/${name.toLowerCase()}.js';`)
    .join(''),
  // @hono/node-server asks whether a request came by HTTP/2, which no server here speaks.
  'node:http2': 'export class Http2ServerRequest {} export const constants = {};',
};
const leanModules = {
  name: 'lean-modules',
  setup(bundler) {
    const filter = new RegExp(`^(${Object.keys(LEAN).join('|')})$`);
    bundler.onResolve({ filter }, ({ path: name }) => ({ path: name, namespace: 'lean' }));
    bundler.onLoad({ filter, namespace: 'lean' }, ({ path: name }) => ({ contents: LEAN[name], resolveDir: '.' }));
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
async function bundleCli() {
  await build({
    ...forNode,
    entryPoints: { cli: 'cli/src/main.ts' },
    outdir: 'dist',
    chunkNames: 'chunks/cli-[hash]',
    plugins: [shakeClientNode, keepCliSmall],
  });
  await chmod('dist/cli.js', 0o755);
}

/** esbuild splits only ES modules, and Node takes compiled code only for scripts. So each chunk becomes a function. */
async function bundleLaunched([name, entry]) {
  const { outputFiles } = await build({
    ...forNode,
    entryPoints: { [name]: entry },
    outdir: 'dist/chunks',
    chunkNames: `${name}-[hash]`,
    outExtension: { '.js': '.cjs' },
    plugins: [shakeClientNode, leanModules],
    banner: {},
    write: false,
  });
  for (const { path: file, text } of outputFiles) {
    const { code } = await transform(text.replace(/^#!.*/, ''), {
      format: 'cjs',
      target: common.target,
      supported: { 'dynamic-import': false },
      minifyWhitespace: true,
      logOverride: { 'empty-import-meta': 'error' },
      sourcefile: file,
    });
    await writeFile(file, `(function(module,require){"use strict";${code}\n})`);
  }
  await writeLauncher(name, `launch('${name}');`);
}

async function writeLauncher(name, action) {
  const launcher = (await readFile('deploy/launcher.mjs', 'utf8')).replaceAll(/^export /gm, '');
  await writeFile(`dist/${name}.js`, `#!/usr/bin/env node\n${launcher}\n${action}\n`, { mode: 0o755 });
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
await mkdir('dist/chunks', { recursive: true });
await Promise.all([...Object.entries(launched).map(bundleLaunched), bundleCli(), bundleConsole(), bundleLibraries()]);
await writeLauncher('compile', 'writeCaches();');
if (!process.argv.includes('--no-types')) await emitTypes();
