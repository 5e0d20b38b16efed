// Flux's `postBuild`: which variables a Kustomization has, and what they make of its objects.

import { error, someOf, warning } from '@kopiur/shared/finding';
import { Path } from '@kopiur/shared/path';
import { remember } from '@kopiur/shared/remember';
import { substitute, type Variables } from '../input/envsubst.ts';
import { isOurs } from '../input/manifest.ts';
import { optsOut, substitutePlaceholders } from '../input/placeholders.ts';
import { pathOf, scalarsOf } from '../input/steps.ts';
import { type Remark, remarkOn } from './build.ts';
import type { Field, Resource, Spot, Variable } from './resource.ts';
import { type Provided, providedBy, variableOf } from './secrets.ts';

export interface Scope {
  variables: Map<string, Variable>;
  /** There may be more, in a place that git does not show. */
  isOpen: boolean;
  /** With no variable at all, Flux leaves even the defaults as they are. */
  substitutes: boolean;
  /** The entries of `substituteFrom` that nothing applied so far provides. */
  absent: Field[];
}

export const INLINE = ['spec', 'postBuild', 'substitute'];

/** For what no Kustomization in sight applies. */
export function openScope(given: ReadonlyMap<string, string>): Scope {
  const variables = new Map([...given].map(([name, value]) => [name, { name, value }]));
  return { variables, isOpen: true, substitutes: true, absent: [] };
}

/** `given` fills in what git does not tell. `isTop` says that whatever applies the app may have patched it unseen. */
export function scopeOf(app: Resource, applied: Settings, given: ReadonlyMap<string, string>, isTop: boolean): Scope {
  const postBuild = app.at('spec', 'postBuild');
  const scope: Scope = { variables: new Map(), isOpen: isTop, substitutes: true, absent: [] };
  const set = (variable: Variable): unknown => scope.variables.set(variable.name, variable);
  // What its parent could not resolve in it, such as a targetNamespace, is passed on to its objects.
  for (const { placeholders } of app.unknown)
    for (const name of placeholders.flatMap(namesIn)) set({ name, value: null });
  for (const reference of postBuild.at('substituteFrom').items) {
    const source = applied.find(reference, app.namespace);
    if (!source) scope.absent.push(reference);
    scope.isOpen ||= source?.isOpen ?? true;
    source?.values.forEach(set);
  }
  for (const entry of app.at(...INLINE).entries) set(variableOf(entry));
  for (const [name, value] of given) {
    const own = scope.variables.get(name);
    if (own ? own.value === null : scope.isOpen) set({ name, value });
  }
  scope.substitutes = scope.isOpen || scope.variables.size > 0 || postBuild.at('substituteStrategy').text === 'Always';
  return scope;
}

/** The ConfigMaps and Secrets that have been applied so far. */
export class Settings {
  readonly #byName = new Map<string, Provided[]>();

  add(resource: Resource): void {
    for (const kind of ['ConfigMap', 'Secret']) {
      const provided = providedBy(resource, kind);
      const key = `${kind}/${provided?.name.text}`;
      if (provided) remember(this.#byName, key, () => []).push(provided);
    }
  }

  find(reference: Field, namespace: string | undefined): Provided | undefined {
    return this.#byName
      .get(`${reference.at('kind').text}/${reference.at('name').text}`)
      ?.find(({ name, isShared }) => isShared || !namespace || name.resource.namespace === namespace);
  }
}

function namesIn(template: string): string[] {
  return Array.from(template.matchAll(/(?<!\$)\$\{#?(\w+)/g), ([, name = '']) => name);
}

export interface Unset {
  name: string;
  field: Field;
  /** The object has no valid name without it. */
  isVital: boolean;
}

/** Substitutes in place. Gives the findings, and the variables that the object needs and the scope lacks. */
export function substituteIn(resource: Resource, scope: Scope): { remarks: Remark[]; unset: Unset[] } {
  const { variables, isOpen, substitutes } = scope;
  const unset: Unset[] = [];
  const emptied: Variables = { size: 1, get: (name) => (variables.has(name) ? variables.get(name)?.value : '') };
  const known: Variables = { size: variables.size, get: (name) => variables.get(name)?.value };
  const strings = optsOut(resource) ? [] : [...scalarsOf(resource.value)];
  const templates = strings.filter(([value, steps]) => `${value}${steps.join()}`.includes('$'));
  if (templates.length === 0) return { remarks: [], unset };
  for (const [value, steps] of templates) {
    const template = String(value);
    const used = namesIn(template).flatMap((name) => variables.get(name) ?? []);
    for (const each of used) if (each.isSecret) resource.secrets.add(each);
    // An empty one is to blame only where no default stands in for it.
    const variable =
      used.find(({ value }) => value) ?? (substitute(template, known).text === '' ? used.at(-1) : undefined);
    if (variable) resource.substitutions.push({ steps, variable });
    const isName = steps.join('.') === 'metadata.name';
    const isVital =
      isName && (!substitutes || !/^\w(.*\w)?$/.test(substitute(template, emptied).text.replace(/\W*\$\{.*\}/, 'x')));
    for (const name of substitute(template, known).unknown.flatMap((each) => namesIn(each).slice(0, 1)))
      if (!variables.has(name) && (substitutes || isVital)) unset.push({ name, field: resource.at(...steps), isVital });
  }
  const findings = substitutes ? substitutePlaceholders(resource, isOpen ? known : emptied) : [];
  return { remarks: isOurs(resource) ? findings.map((finding) => ({ ...finding, about: resource })) : [], unset };
}

/** Where a variable would be added. */
function variablesSpot(app: Resource): Spot {
  const own = app.at(...INLINE).origin;
  return own.document === app.document && app.at('spec', 'postBuild').value
    ? own
    : { document: app.document, steps: [...app.base, 'metadata', 'name'] };
}

/** `neighbours` are the apps that use the same file, and do set the variable. */
export function unsetRemark(
  { name, field, isVital }: Unset,
  app: Resource,
  isOpen: boolean,
  neighbours: string[],
): Remark {
  const { resource } = field;
  const use = `${pathOf(field.steps)} of the ${resource.kind} in ${resource.trail[0]}`;
  const fix = `Add ${name} to spec.postBuild.substitute`;
  const at = { about: app, spot: variablesSpot(app) };
  if (isOpen) {
    const message = `${name} is not set here, as it is for ${someOf(neighbours)}. Unless it comes from outside git, ${use} has no value. ${fix}.`;
    return { ...warning('variable-unset', Path.root, message), ...at };
  }
  if (isVital)
    return { ...error('variable-unset', Path.root, `${name} is not set, so ${use} is not valid. ${fix}.`), ...at };
  const message = `${name} is not set for ${app.name}, so Flux puts nothing in its place. ${fix}, give it a default, or double the $ if it is meant for a shell.`;
  const spot = neighbours.length > 0 ? at.spot : field.origin;
  return { ...remarkOn(field, 'warning', 'variable-unset', message), spot };
}

/** Flux's CRD takes only strings. */
export function checkVariableTypes(app: Resource): Remark[] {
  const message = 'is not a string, so the cluster refuses this Kustomization. Put it in quotes.';
  return app
    .at(...INLINE)
    .entries.filter(([, field]) => field.value !== undefined && typeof field.value !== 'string' && !field.variable)
    .map(([, field]) => remarkOn(field, 'error', 'variable-type', message));
}
