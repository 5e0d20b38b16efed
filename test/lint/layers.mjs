// Checks that imports point down. Imports of types count. Tests, and the folders called testing, are free.
import { readdirSync, readFileSync } from 'node:fs';
import path from 'node:path/posix';

/**
 * What each folder holds, from the top layer down. A file may import from the layers below its own, and never from a
 * neighbour in its layer. `*` stands for all that is not named. Inside a folder that is not listed, anything goes.
 */
const LAYERS = {
  '.': 'cli > controller mover webhook crds > shared',
  'cli/src':
    'main > program > console > commands > life-cycle > insight browse recover volsync > manifests > cluster report > base',
  'cli/src/console': 'command browser > local hosted > app > pages api > widgets > actions files reports > request',
  'cli/src/manifests': 'gitops provider > review > check > input',
  'controller/src':
    'main entries > planners > notify > metrics > kinds > flows > model > jobs > volumes > pass > kube > settings',
  'controller/src/jobs': 'run > gate > pod',
  'controller/src/kinds': '*',
  'mover/src': 'main > operations > ops > stream > kopia > exec > base',
  'shared/src': 'index > validate mover > domain > api > grammar kube > base',
};

const SPECIFIER = /\b(?:from |import |import\()'((?:\.|@kopiur\/)[^']*)'/g;

function layerOf(folder, name) {
  const layers = LAYERS[folder].split(' > ').map((layer) => layer.split(' '));
  const named = layers.findIndex((layer) => layer.includes(name));
  return named >= 0 ? named : layers.findIndex((layer) => layer.includes('*'));
}

/** Why `file` may not import `specifier`. */
function objection(file, specifier) {
  const isRelative = specifier.startsWith('.');
  const target = isRelative ? path.join(path.dirname(file), specifier) : specifier.replace('@kopiur/', '');
  if (target === 'package.json') return undefined;
  const [from, to] = [file, target].map((each) => each.replace(/\.ts$/, '').split('/'));
  if (isRelative === (from[0] !== to[0])) return 'Import another package by its name, and your own by a path.';
  const fork = from.findIndex((step, index) => step !== to[index]);
  const folder = from.slice(0, fork).join('/') || '.';
  if (!Object.hasOwn(LAYERS, folder)) return undefined;
  const [own, other] = [from[fork], to[fork]];
  const unplaced = [own, other].find((name) => layerOf(folder, name) < 0);
  if (unplaced) return `${path.join(folder, unplaced)} is in no layer. Give it one in test/lint/layers.mjs.`;
  if (layerOf(folder, own) < layerOf(folder, other)) return undefined;
  return `${path.join(folder, own)} is not above ${other}. Move what both need to a lower layer of test/lint/layers.mjs.`;
}

for (const name of LAYERS['.'].match(/\w+/g)) {
  for (const entry of readdirSync(`${name}/src`, { recursive: true })) {
    const file = `${name}/src/${entry}`;
    if (!file.endsWith('.ts') || /\.test\.ts$|\/testing\//.test(file)) continue;
    for (const [, specifier] of readFileSync(file, 'utf8').matchAll(SPECIFIER)) {
      const why = objection(file, specifier);
      if (!why) continue;
      console.error(`${file} imports ${specifier}: ${why}`);
      process.exitCode = 1;
    }
  }
}
