// Secrets and ConfigMaps, which git may hold as they are, encrypted, or as an order to another controller.
import { quote } from '@kopiur/shared/finding';
import { isSpread, secretMadeBy } from '../check/secret-makers.ts';
import type { Field, Resource, Variable } from './resource.ts';

const MIN_SECRET_LENGTH = 6;

export interface Provided {
  name: Field;
  /** It is copied to other namespaces too. */
  isShared: boolean;
  values: Variable[];
  /** It may have more keys than git tells. */
  isOpen: boolean;
}

/** The Secret or ConfigMap that a resource is, or has made. */
export function providedBy(resource: Resource, kind: string): Provided | undefined {
  const isItself = resource.kind === kind && resource.group === '';
  const named = isItself ? [['metadata', 'name']] : kind === 'Secret' ? secretMadeBy(resource.value) : undefined;
  const name = named?.map((steps) => resource.at(...steps)).find(({ text }) => text);
  return name && { name, isShared: isSpread(resource.value), ...contentOf(resource) };
}

function contentOf(resource: Resource): Pick<Provided, 'values' | 'isOpen'> {
  const { kind } = resource;
  if (kind === 'ExternalSecret') return fetchedBy(resource.at('spec'));
  if (kind === 'ClusterExternalSecret') return fetchedBy(resource.at('spec', 'externalSecretSpec'));
  if (kind === 'SealedSecret') return { values: hidden(keysOf(resource.at('spec', 'encryptedData'))), isOpen: false };
  const values = [
    ...resource.at('data').entries.map((entry) => variableOf(entry, kind === 'Secret')),
    ...resource.at('stringData').entries.map((entry) => variableOf(entry)),
  ];
  // Whatever fills an empty one does so in the cluster.
  return { values, isOpen: values.length === 0 };
}

function fetchedBy(spec: Field): Pick<Provided, 'values' | 'isOpen'> {
  const template = spec.at('target', 'template');
  const templated = keysOf(template.at('data'));
  const onlyTemplated = templated.length > 0 && template.at('mergePolicy').text !== 'Merge';
  const fetched = onlyTemplated ? [] : spec.at('data').items.flatMap((item) => item.at('secretKey').text ?? []);
  return {
    values: hidden([...templated, ...fetched]),
    isOpen: template.at('templateFrom').items.length > 0 || (!onlyTemplated && spec.at('dataFrom').items.length > 0),
  };
}

export function variableOf([name, field]: [string, Field], isEncoded = false): Variable {
  const text = String(field.value ?? '');
  const value = isEncoded ? Buffer.from(text, 'base64').toString() : text;
  const isKnown = !text.startsWith('ENC[') && !field.isUnknown;
  const isSecret = field.resource.kind === 'Secret' || field.variable?.isSecret;
  const spot = field.variable?.spot ?? field.origin;
  return { name, value: isKnown ? value.replaceAll('\n', '') : null, spot, isSecret };
}

/** Findings end up in CI logs. A short value is replaced only where it is quoted, as it may be any word. */
export function withoutSecrets(message: string, about: Resource | undefined): string {
  let text = message;
  for (const { name, value } of about?.secrets ?? []) {
    if (!value) continue;
    const placeholder = (): string => `\${${name}}`;
    text = text.replaceAll(quote(value), placeholder);
    if (value.length >= MIN_SECRET_LENGTH) text = text.replaceAll(value, placeholder);
  }
  return text;
}

const keysOf = (field: Field): string[] => field.entries.map(([key]) => key);
const hidden = (names: string[]): Variable[] => names.map((name) => ({ name, value: null }));
