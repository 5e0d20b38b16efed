// Flux writes each object out again, without comments or needless quotes, replaces placeholders in that text and parses
// the result. Doing the same to each string gives the same object and keeps the file's own positions.

import { error, type Finding, quote, warning } from '@kopiur/shared/finding';
import { isRecord } from '@kopiur/shared/record';
import { substitute, type Variables } from './envsubst.ts';
import { isQuoted, type Manifest, shapeOfManifest } from './manifest.ts';
import { pathOf, type Step, shapeAt, takesText, valueAt } from './steps.ts';
import { tryYaml, YamlError } from './yaml.ts';

const OPT_OUT = 'kustomize.toolkit.fluxcd.io/substitute';
/** Strings that YAML cannot write bare. They keep their quotes, and so stay strings. */
const NEEDS_QUOTES = /^[\s#,[\]{}&*!|>'"%@`]|^[-?:]\s|\s$|:(\s|$)|\s#|[\n\t]/;
const NOT_YAML = Symbol('not YAML');

export function optsOut({ value }: Manifest): boolean {
  return ['labels', 'annotations'].some((where) => valueAt(value, ['metadata', where, OPT_OUT]) === 'disabled');
}

/** Substitutes in place, and records in `manifest.unknown` each field that is left with a placeholder. */
export function substitutePlaceholders(manifest: Manifest, variables: Variables): Finding[] {
  if (optsOut(manifest)) return [];
  const findings: Finding[] = [];
  // Without variables Flux would not run at all, so a script's $$ alone is no reason to touch it.
  const isTemplate = (text: string): boolean => text.includes('${') || (variables.size > 0 && text.includes('$$'));

  function visit(value: unknown, steps: Step[]): unknown {
    if (typeof value === 'string') return isTemplate(value) ? visitString(value, steps) : value;
    if (Array.isArray(value)) return value.map((item, index) => visit(item, [...steps, index]));
    return isRecord(value) ? visitMap(value, steps) : value;
  }

  function visitMap(map: Record<string, unknown>, steps: Step[]): Record<string, unknown> {
    const entries = Object.entries(map).map(([written, each]) => {
      const { text: key, unknown } = isTemplate(written)
        ? substitute(written, variables)
        : { text: written, unknown: [] };
      if (unknown.length > 0) manifest.unknown.push({ steps: [...steps, key], placeholders: unknown, inKey: true });
      return [key, visit(each, [...steps, key])];
    });
    return Object.fromEntries(entries);
  }

  function visitString(template: string, steps: Step[]): unknown {
    const { text, unknown } = substitute(template, variables);
    if (unknown.length > 0) manifest.unknown.push({ steps, placeholders: unknown });
    if (unknown.length > 0 || NEEDS_QUOTES.test(template)) return text;
    const value = reread(text);
    const wantsText = takesText(shapeAt(shapeOfManifest(manifest), steps));
    const lostText = value === NOT_YAML || (wantsText && typeof value !== 'string' && value !== null);
    if (lostText && isQuoted(manifest, steps)) {
      const message = `becomes ${quote(text)}. Flux drops the quotes around a placeholder, and would not read that as a string. ${QUOTE_INSIDE}`;
      findings.push(warning('placeholder-quotes', pathOf(steps), message));
      return text;
    }
    if (value !== NOT_YAML) return value;
    manifest.unknown.push({ steps, placeholders: [] });
    findings.push(
      error('placeholder-yaml', pathOf(steps), `is not valid YAML once it is substituted. ${QUOTE_INSIDE}`),
    );
    return text;
  }

  manifest.value = visitMap(manifest.value, []);
  return findings;
}

const QUOTE_INSIDE = "Make the quotes part of the variable's value or default.";

function reread(text: string): unknown {
  const read = tryYaml(`value: ${text}`);
  const map = read instanceof YamlError ? undefined : read.value;
  return isRecord(map) && Object.keys(map).length === 1 ? map.value : NOT_YAML;
}
