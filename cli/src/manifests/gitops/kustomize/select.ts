// Which resources a patch or a replacement is meant for.
import { isRecord } from '@kopiur/shared/record';
import type { Field, Resource } from '../resource.ts';

/** The fields of a patch's target are regular expressions. Those of a replacement's are plain text. */
export function selects(selector: Field, resource: Resource, { patterns = false } = {}): boolean {
  const fits = (key: string, actual: string): boolean => {
    const wanted = selector.at(key).text;
    return wanted === undefined || wanted === actual || (patterns && matchesWhole(wanted, actual));
  };
  const { ids } = resource;
  return (
    fits('kind', resource.kind) &&
    fits('group', resource.group) &&
    fits('version', resource.at('apiVersion').text?.split('/').at(-1) ?? '') &&
    ids.some(({ name }) => fits('name', name)) &&
    ids.some(({ namespace = 'default' }) => fits('namespace', namespace)) &&
    satisfies(selector.at('labelSelector').text, resource.at('metadata', 'labels').value) &&
    satisfies(selector.at('annotationSelector').text, resource.at('metadata', 'annotations').value)
  );
}

function matchesWhole(pattern: string, text: string): boolean {
  try {
    return new RegExp(`^(?:${pattern})$`).test(text);
  } catch {
    return false;
  }
}

/** A selector as kubectl takes it, such as `tier=gold,app notin (a, b),!old`. */
function satisfies(selector = '', labels: unknown): boolean {
  return (selector.match(/(?:[^,(]|\([^)]*\))+/g) ?? []).every((term) => {
    const [, not, key = '', operator, list = ''] = /^\s*(!?)\s*([^\s=!]+)\s*(!=|==?|notin|in)?(.*)$/s.exec(term) ?? [];
    const value = isRecord(labels) && Object.hasOwn(labels, key) ? String(labels[key]) : undefined;
    if (!operator) return (value === undefined) === (not === '!');
    const listed =
      value !== undefined &&
      list
        .replace(/[\s()]/g, '')
        .split(',')
        .includes(value);
    return listed !== (operator === '!=' || operator === 'notin');
  });
}
