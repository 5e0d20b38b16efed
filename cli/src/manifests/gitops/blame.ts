// From findings about built objects to the lines that a person would edit, each line once.
import { someOf } from '@kopiur/shared/finding';
import { groupBy } from '@kopiur/shared/group';
import { pathSteps } from '@kopiur/shared/path';
import { layerOf } from '@kopiur/shared/validate/admit';
import { offsetAt } from '../input/locate.ts';
import type { Problem } from '../input/problem.ts';
import type { Remark } from './build.ts';
import type { Field, Resource, Spot } from './resource.ts';

/** These are not about the value that a variable gave. */
const ABOUT_THE_TEMPLATE = /unknown-field|retired-field|placeholder-quotes/;
const ABOUT_A_PARTNER = /^(reference-dangling|object-missing|restore-not-populator)$/;

export interface Placed extends Remark {
  spot: Spot;
  cluster: string;
}

function fieldOf({ about, field, code }: Remark): Field | undefined {
  const found = about?.at(...pathSteps(field));
  return code === 'tenancy' && found?.at('name').text ? found.at('name') : found;
}

/** The app's variable if that brought the mistake, and otherwise the line of the Component or of the patch. */
export function spotOf(remark: Remark): Spot | undefined {
  const field = fieldOf(remark);
  if (remark.spot || !field) return remark.spot;
  const { variable } = field;
  // The partners of one Component have the app's name in common, so that name is not what parts them.
  const isOwnName = ABOUT_A_PARTNER.test(remark.code) && variable === field.resource.at('metadata', 'name').variable;
  return (!isOwnName && !ABOUT_THE_TEMPLATE.test(remark.code) && variable?.spot) || field.origin;
}

/** `clusters` is how many there are. */
export function mergeByLine(remarks: readonly Placed[], clusters: number): Problem[] {
  const located = remarks.map((remark) => {
    const { spot, code, field, severity } = remark;
    const offset = remark.offset ?? offsetAt(spot.document, spot.steps, code);
    // One bad value fails in each field that takes it.
    const isValue = severity === 'error' && spot === fieldOf(remark)?.variable?.spot;
    const isShared = isValue || code === 'duplicate-object' || code === 'variable-unset';
    const subject = code === 'variable-unset' ? remark.message.split(' ', 1) : '';
    const key = JSON.stringify([
      spot.document.source.name,
      spot.document.line,
      offset,
      subject,
      isShared ? severity : [code, field],
    ]);
    return { remark, offset, key };
  });
  return [...groupBy(located, ({ key }) => key).values()].flatMap((group) => {
    const first = group.find(({ remark }) => remark.severity === 'error') ?? group[0];
    if (!first) return [];
    const { severity, code, field, message, about, spot } = first.remark;
    const others = new Set(group.flatMap(({ remark }) => (remark.about ? ownerOf(remark.about) : [])));
    if (about) others.delete(ownerOf(about));
    const where = [...new Set(group.map(({ remark }) => remark.cluster))];
    const notes = [
      others.size > 0 ? ` The same goes for ${someOf([...others])}.` : '',
      clusters > 1 ? ` In ${someOf(where)}.` : '',
    ];
    const layer = /^(yaml|input|gitops|variable|placeholder)-/.test(code) ? 'schema' : layerOf({ code });
    const finding = { severity, code, field, message: message + notes.join('') };
    return [{ ...finding, layer, document: spot.document, manifest: about, offset: first.offset }];
  });
}

function ownerOf(resource: Resource): string {
  const { namespace, name } = resource.app ?? resource;
  return namespace ? `${namespace}/${name}` : name;
}
