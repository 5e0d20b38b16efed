// Starts a program of the image from V8's compiled code, where `compile.js` has left some. The build copies this file
// into dist/controller.js, webhook.js and mover.js. Node's own compile cache is kept by uid, and pods run as any.

// It runs as a script in the image and as an ES module in the npm package, so it uses the syntax of neither.
const { readdirSync, readFileSync, renameSync, writeFileSync } = process.getBuiltinModule('node:fs');
const { createRequire } = process.getBuiltinModule('node:module');
const path = process.getBuiltinModule('node:path');
const { Script } = process.getBuiltinModule('node:vm');

const setFlags = (flags) => process.getBuiltinModule('node:v8').setFlagsFromString(flags);
const requireOfNode = createRequire(process.argv[1]);
const chunks = path.join(path.dirname(requireOfNode.resolve(process.argv[1])), 'chunks');
const loaded = new Map();

/** A cache begins with the source that it was made from, of which V8 itself compares only the length. */
function cacheOf(file, source) {
  try {
    const cache = readFileSync(`${file}.cache`);
    return source.equals(cache.subarray(0, source.length)) ? cache.subarray(source.length) : undefined;
  } catch {
    return undefined;
  }
}

/** V8 passes over a cache from another version or other flags, and compiles the source. */
function scriptOf(file, source, cachedData) {
  return new Script(source.toString(), { filename: file, cachedData });
}

function load(file) {
  if (!loaded.has(file)) {
    const source = readFileSync(file);
    const cache = cacheOf(file, source);
    const script = scriptOf(file, source, cache);
    if (process.env.NODE_DEBUG?.includes('kopiur')) {
      console.error(`code cache ${cache && !script.cachedDataRejected ? 'used' : 'not used'}: ${file}`);
    }
    const module = { exports: {} };
    const require = (name) => (name.startsWith('.') ? load(path.join(chunks, name)) : requireOfNode(name));
    script.runInThisContext()(module, require);
    loaded.set(file, module.exports);
  }
  return loaded.get(file);
}

/**
 * While the webhook's flag is set, V8 refuses every code cache, even that of Node's own modules, which costs as much
 * as starting Node. In Node 20 the pass's flag does the same. They have sized the heap by now.
 *
 * @public The build appends the call.
 */
export function launch(program) {
  const keepsSmall = process.execArgv.includes('--optimize-for-size');
  const isSized = keepsSmall || process.execArgv.some((flag) => flag.startsWith('--max-semi-space-size='));
  if (isSized) setFlags('--no-optimize-for-size --max-semi-space-size=0');
  load(path.join(chunks, `${program}.cjs`));
  // The garbage collector goes on reading it. By then the server listens, for which Node loads more of its modules.
  if (keepsSmall) setImmediate(setFlags, '--optimize-for-size');
}

/**
 * With every function compiled, where V8 would leave each until its first call.
 *
 * @public The build appends the call.
 */
export function writeCaches() {
  for (const name of readdirSync(chunks).filter((each) => each.endsWith('.cjs'))) {
    const file = path.join(chunks, name);
    const source = readFileSync(file);
    setFlags('--no-lazy');
    const script = scriptOf(file, source);
    setFlags('--lazy');
    writeFileSync(`${file}.part`, Buffer.concat([source, script.createCachedData()]));
    renameSync(`${file}.part`, `${file}.cache`);
  }
}
