// The names that users and stored objects rely on, as the source has them now.
// Run as a program, it adds the new ones to released.txt. It never removes one.
import { readFileSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import * as shared from '@kopiur/shared';
import { NOTES } from '@kopiur/shared/api/notes';
import { REASONS } from '@kopiur/shared/api/reasons';
import { shapeOf } from '@kopiur/shared/api/shape';
import * as webhook from '@kopiur/webhook';
import { createProgram } from '../../cli/src/program.ts';
import { GAUGES } from '../../controller/src/metrics/families.ts';
import { COUNTERS } from '../../controller/src/pass/counts.ts';
import { SETTINGS_ENV, SettingsSchema } from '../../controller/src/settings.ts';
import { Variables } from '../../webhook/src/node/settings.ts';
import { projectRoot } from '../tools/tools.ts';

const LIST = path.join(projectRoot, 'test/conformance/released.txt');
const HEADER = '# What has been released, and so must keep working. `npm run released` adds new names.';

const read = (file) => readFileSync(path.resolve(projectRoot, file), 'utf8');
const found = (file, pattern) => Array.from(read(file).matchAll(pattern), ([, text]) => text);

/** Types do not exist at run time, so they are read from the source. */
function typesOf(file) {
  return [
    ...found(file, /^export (?:type|interface) (\w+)/gm),
    ...found(file, /^export type \{([^}]*)\}/gm).flatMap((list) => list.match(/\w+(?=\s*(,|$))/g)),
    ...found(file, /^export \{([^}]*)\}/gm).flatMap((list) => list.match(/(?<=type (\w+ as )?)\w+(?=\s*(,|$))/g) ?? []),
    ...found(file, /^export \* from '(.*)'/gm).flatMap((inner) => typesOf(path.join(path.dirname(file), inner))),
  ];
}

function commandLines(command, above = []) {
  const words = [...above, command.name()];
  const flags = command.options.flatMap(({ short, long, argChoices = [] }) =>
    [short, long, ...argChoices.map((choice) => `${long}=${choice}`)].filter(Boolean),
  );
  return [
    ...[command.name(), ...command.aliases()].map((name) => [...above, name].join(' ')),
    ...flags.map((flag) => [...words, flag].join(' ')),
    ...command.commands.flatMap((inner) => commandLines(inner, words)),
  ];
}

function dottedKeys(node, childrenOf) {
  return [...childrenOf(node)].flatMap(([key, child]) => [
    key,
    ...dottedKeys(child, childrenOf).map((rest) => `${key}.${rest}`),
  ]);
}

const fieldsOf = (schema) => dottedKeys(shapeOf(schema), ({ fields = [] }) => fields);

function chartValues() {
  const schema = JSON.parse(read('deploy/chart/values.schema.json'));
  const resolve = (node) =>
    (node.$ref?.split('/').slice(1) ?? []).reduce((inner, key) => inner[key], node.$ref ? schema : node);
  return dottedKeys(schema, (node) => Object.entries(resolve(node.then ?? node).properties ?? {}));
}

/** Each as `sort name`. */
export function surface() {
  const names = {
    'shared-value': [...Object.keys(shared), ...Object.keys(shared.rules).map((name) => `rules.${name}`)],
    'shared-type': typesOf('shared/src/index.ts'),
    'webhook-value': Object.keys(webhook),
    'webhook-type': typesOf('webhook/src/index.ts'),
    command: commandLines(createProgram({})),
    'controller-flag': found('controller/src/main.ts', /([\w-]+)'?: \{ type: '(?:boolean|string)'/g),
    'controller-setting': fieldsOf(SettingsSchema).map((field) => `${SETTINGS_ENV}.${field}`),
    'webhook-variable': fieldsOf(Variables),
    'chart-value': chartValues(),
    metric: [
      ...Object.keys({ ...GAUGES, ...COUNTERS }).map((name) => `kopiur_${name}`),
      ...found('webhook/src/node/metrics.ts', /family\(\s*'(\w+)'/g),
      ...found('cli/src/console/hosted.ts', /name: '(kopiur_\w+)'/g),
    ],
    reason: Object.values(REASONS).flatMap(Object.keys),
    rule: shared.RULE_IDS,
    note: NOTES.map(({ key }) => key),
    label: Object.values(shared.labels),
    annotation: Object.values(shared.annotations),
    finalizer: Object.values(shared.finalizers),
  };
  return Object.entries(names).flatMap(([sort, list]) => list.map((name) => `${sort} ${name}`));
}

export function released() {
  return found(LIST, /^([^#\n].*)$/gm);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const names = [...new Set([...released(), ...surface()])].sort();
  writeFileSync(LIST, `${[HEADER, ...names].join('\n')}\n`);
}
