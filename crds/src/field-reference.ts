// The text of docs/fields.md.
import * as api from '@kopiur/shared/api';
import { type Shape, shapeOf } from '@kopiur/shared/api/shape';
import { API_VERSION, resources } from '@kopiur/shared/resources';
import { catalog, VERSION } from './catalog.ts';
import { describe, isFreeForm } from './json-schema.ts';
import { code, table } from './markdown.ts';

/** These get a section of their own, and are not spelled out where they are used. */
const SHARED_TYPES = [
  'Backend',
  'Cache',
  'Condition',
  'CronSpec',
  'Failure',
  'FailurePolicy',
  'Hook',
  'Receiver',
  'LabelSelector',
  'MaintenanceSchedule',
  'MoverDefaults',
  'MoverSpec',
  'PodSecurityContext',
  'RepositoryRef',
  'ResolvedIdentity',
  'ResourceRequirements',
  'Retention',
  'SecretRef',
  'SecurityContext',
  'StreamExec',
  'Throttle',
] as const;

const { KOPIUR_KINDS, kinds, ...exported } = api;
const sharedTypes = SHARED_TYPES.map((name) => ({ name, shape: shapeOf(exported[name]) }));

const INTRODUCTION = `# Field reference

Every field of the nine kinds of \`${API_VERSION}\`. \`kubectl explain\` shows the same text.

- A field is optional unless it is marked required, which holds whenever its parent is present.
- \`null\` counts as absent. Only server-side apply refuses it, and only in a map, in a key of an "exactly one of" object
  and in an enum that has no stored default.
- The API server stores a value of the Default column if the field's parent is present. A default in a description is
  not stored. Both take effect even if the parent is absent. A boolean with neither is false.
- A duration is a whole number and one unit, \`s\`, \`m\` or \`h\`: \`90s\`, \`720h\`. \`1h30m\` and \`7d\` are refused.
- Times are RFC 3339, and sizes are Kubernetes quantities such as \`10Gi\`.
- Write an object that has no fields as \`{}\`, since a bare key is \`null\`.
- "Names a Secret" and the like mark a reference. \`kopiur validate\` looks for its target, and a \`valueFrom\` there reads
  \`metadata.name\` of that kind unless it says otherwise.

The same description of the API is shipped for other tools:

| Files | For |
| --- | --- |
| \`crds/<plural>.yaml\` | the cluster: \`kubectl apply -f crds/\`. The chart installs and upgrades its own copies |
| \`crds/schemas/<kind>_${VERSION}.json\` | editors and kubeconform. They refuse unknown fields, but do not hold the validation rules |
| \`crds/schemas/unrendered/<kind>_${VERSION}.json\` | the same, for files with Flux placeholders, \`value\` or \`valueFrom\` |`;

export function fieldReference(): string {
  const overview = table(
    ['Kind', 'Scope', 'Short name', 'Purpose'],
    KOPIUR_KINDS.map((kind) => [
      link(kind),
      resources[kind].namespaced ? 'namespace' : 'cluster',
      code(catalog[kind].shortName),
      catalog[kind].description,
    ]),
  );
  const types = sharedTypes.flatMap(({ name, shape }) => [
    `### ${name}`,
    describe(shape),
    fieldTable(rowsOf(shape, '')),
  ]);
  const parts = [INTRODUCTION, overview, ...KOPIUR_KINDS.flatMap(kindSection), '## Shared types', ...types];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

function kindSection(kind: api.KopiurKind): string[] {
  const heading = [`## ${kind}`, catalog[kind].description];
  if (kind !== 'ClusterRepository') return [...heading, fieldTable(kindRows(kind))];
  const inherited = new Set(kindRows('Repository').map(String));
  const own = kindRows(kind).filter((row) => !inherited.has(String(row)));
  return [...heading, `It has every field of a ${link('Repository')}, and these.`, fieldTable(own)];
}

function kindRows(kind: api.KopiurKind): string[][] {
  return [...rowsOf(shapeOf(kinds[kind].spec), 'spec.'), ...rowsOf(shapeOf(kinds[kind].status), 'status.')];
}

function rowsOf(parent: Shape, prefix: string): string[][] {
  return [...(parent.fields ?? [])].flatMap(([key, field]) => {
    const type = `${typeOf(field)}${field.optional ? '' : ', required'}`;
    const stored = field.default === undefined ? '' : code(JSON.stringify(field.default));
    const row = [code(prefix + key), type, stored, escapeCell(describe(field))];
    const inner = field.item ?? field;
    const step = field.type === 'array' ? '[]' : field.item ? '.*' : '';
    return sharedName(inner) ? [row] : [row, ...rowsOf(inner, `${prefix}${key}${step}.`)];
  });
}

function typeOf(shape: Shape): string {
  const shared = sharedName(shape);
  if (shared) return link(shared);
  if (shape.options) return shape.options.map(code).join(' \\| ');
  if (isFreeForm(shape)) return 'object, free-form';
  if (shape.item) return `${shape.type === 'array' ? 'list' : 'map'} of ${typeOf(shape.item)}`;
  if (shape.openApi?.['x-kubernetes-int-or-string']) return 'quantity';
  return shape.type === 'number' ? 'integer' : shape.type;
}

/** A description wraps a schema, but the wrapper still has the very same fields. */
function sharedName({ fields }: Shape): string | undefined {
  const same = (other: Shape['fields']): boolean =>
    fields !== undefined &&
    fields.size === other?.size &&
    [...fields].every(([key, field]) => other.get(key) === field);
  return sharedTypes.find(({ shape }) => same(shape.fields))?.name;
}

function fieldTable(rows: string[][]): string {
  return table(['Field', 'Type', 'Default', 'Description'], rows);
}

function escapeCell(text: string): string {
  return text.replace(/[|*<]/g, '\\$&');
}

function link(heading: string): string {
  return `[${heading}](#${heading.toLowerCase()})`;
}
